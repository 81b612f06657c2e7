// The device interface on the CUDA runtime, in its default stream. With WEFT_PCUDA, AdaptiveCpp stands in for it.
#include "core/failure.h"
#include "device/device.h"
#include "device/library.h"

#include <cuda_runtime.h>

namespace weft {
namespace {

void check(cudaError_t status, const char* action, const char* subject = "") {
  if (status != cudaSuccess)
    fail(std::string("CUDA failed to ") + action + subject + ": " + cudaGetErrorString(status));
}

#ifdef WEFT_PCUDA
constexpr int cublas_version = 0; // No such library exists.
constexpr Index max_pitch = 0;
#else
constexpr int cublas_version = CUDART_VERSION / 1000;
constexpr Index max_pitch = (1L << 31) - 1;
#endif

void copy_rows(char* to, Index to_pitch, const char* from, Index from_pitch, const Copy& copy, cudaMemcpyKind kind,
               const char* action) {
  if (copy.height > 1 && to_pitch <= max_pitch && from_pitch <= max_pitch) {
#ifndef WEFT_PCUDA
    check(cudaMemcpy2D(to, to_pitch, from, from_pitch, copy.width, copy.height, kind), action);
#endif
    return;
  }
  for (Index row = 0; row < copy.height; row++)
    check(cudaMemcpy(to + row * to_pitch, from + row * from_pitch, copy.width, kind), action);
}

// Its types are declared here, so that the runtime builds without cuBLAS's headers.
class CuBlas {
public:
  bool load() {
    Library library(("libcublas.so." + std::to_string(cublas_version)).c_str());
    int (*create)(void**) = nullptr;
    int (*set_math_mode)(void*, int) = nullptr;
    library.bind(create, "cublasCreate_v2");
    library.bind(set_math_mode, "cublasSetMathMode");
    library.bind(sgemm_, "cublasSgemm_v2");
    library.bind(dgemm_, "cublasDgemm_v2");
    if (!library.is_complete())
      return false;
    constexpr int default_math = 0; // It keeps the full precision: no TF32.
    check_status(create(&handle_), "start");
    check_status(set_math_mode(handle_, default_math), "start");
    return true;
  }

  void run(const Gemm& gemm) const {
    if (gemm.type == Type::f32)
      call<float>(sgemm_, gemm);
    else
      call<double>(dgemm_, gemm);
  }

private:
  template <class T>
  using Function = int(void*, int, int, int, int, int, const T*, const void*, int, const void*, int, const T*, void*,
                       int);

  static void check_status(int status, const char* action) {
    if (status != 0)
      fail(std::string("cuBLAS failed to ") + action + ": status " + std::to_string(status));
  }

  template <class T> void call(Function<T>* function, const Gemm& gemm) const {
    const T alpha = static_cast<T>(gemm.alpha), beta = 1;
    check_status(function(handle_, gemm.a.transposed ? 1 : 0, gemm.b.transposed ? 1 : 0, gemm.m, gemm.n, gemm.k, &alpha,
                          gemm.a.data, gemm.a.leading_dimension, gemm.b.data, gemm.b.leading_dimension, &beta,
                          gemm.c.data, gemm.c.leading_dimension),
                 "multiply");
  }

  void* handle_ = nullptr;
  Function<float>* sgemm_ = nullptr;
  Function<double>* dgemm_ = nullptr;
};

class CudaDevice final : public Device {
public:
  explicit CudaDevice(int number) : number_(number) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, number), "describe the device");
    memory_bytes_ = static_cast<Index>(properties.totalGlobalMem);
  }

  // The current device belongs to the thread, and the program may have chosen another.
  void lock() override {
    Device::lock();
    check(cudaGetDevice(&programs_number_), "find the current device");
    check(cudaSetDevice(number_), "select the device");
  }

  void unlock() override {
    // Device 0 is also what a thread has that never chose one, and selecting it would create a context there.
    if (programs_number_ != number_ && programs_number_ != 0)
      check(cudaSetDevice(programs_number_), "select the program's device");
    Device::unlock();
  }

  [[nodiscard]] bool is_gpu() const override { return cublas_version != 0; }
  [[nodiscard]] Index memory_bytes() const override { return memory_bytes_; }

  void upload(const Copy& copy) override {
    copy_rows(static_cast<char*>(copy.buffer) + copy.offset, copy.pitch, copy.host, copy.host_pitch, copy,
              cudaMemcpyHostToDevice, "run a kernel or copy to the device");
  }

  void download(const Copy& copy) override {
    copy_rows(copy.host, copy.host_pitch, static_cast<char*>(copy.buffer) + copy.offset, copy.pitch, copy,
              cudaMemcpyDeviceToHost, "run a kernel or copy from the device");
  }

  void copy(void* destination, Index destination_offset, void* source, Index bytes) override {
    check(cudaMemcpy(static_cast<char*>(destination) + destination_offset, source, bytes, cudaMemcpyDeviceToDevice),
          "copy on the device");
  }

  [[nodiscard]] Argument array_argument(void* buffer, Index first, Index element_size) const override {
    return Argument::of(Argument::Kind::pointer, static_cast<char*>(buffer) - first * element_size);
  }

  void launch(const Stretch& /*stretch*/, const Kernel& kernel, const Launch& launch, int /*argument_count*/) override {
    kernel.cuda(launch);
    check(cudaGetLastError(), "launch ", kernel.name);
  }

  bool has_blas() override {
    if (!has_blas_)
      has_blas_ = blas_.load();
    return *has_blas_;
  }

  void multiply(const Gemm& gemm) override { blas_.run(gemm); }

  void wait() override { check(cudaDeviceSynchronize(), "run a kernel"); }

private:
  void* allocate(Index bytes) override {
    void* buffer = nullptr;
    const cudaError_t status = cudaMalloc(&buffer, bytes);
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError()); // Or the next launch would report it.
      return nullptr;
    }
    check(status, "allocate device memory");
    return buffer;
  }

  void release(void* buffer) override { check(cudaFree(buffer), "free device memory"); }

  int number_;
  int programs_number_ = 0;
  Index memory_bytes_ = 0;
  std::optional<bool> has_blas_;
  CuBlas blas_;
};

} // namespace

Device* open_cuda_device(int rank_on_node, const char*& reason) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0)
    return new CudaDevice(rank_on_node % count);
  reason = status == cudaSuccess ? "no CUDA device was found" : cudaGetErrorString(status);
  return nullptr;
}

} // namespace weft
