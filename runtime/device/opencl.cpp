// The device interface on OpenCL 1.2. The loader is opened at first use, so programs start without it.
#include "core/failure.h"
#include "device/device.h"
#include "device/library.h"

#include <vector>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

// clang-format off
#define WEFT_OPENCL_FUNCTIONS(X)                                                                                       \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)                                          \
  X(clCreateCommandQueue) X(clCreateBuffer) X(clReleaseMemObject) X(clEnqueueWriteBuffer)                              \
  X(clEnqueueReadBuffer) X(clEnqueueWriteBufferRect) X(clEnqueueReadBufferRect) X(clEnqueueCopyBuffer)                 \
  X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clCreateKernel)                            \
  X(clSetKernelArg) X(clEnqueueNDRangeKernel) X(clFlush) X(clFinish)
// clang-format on

namespace weft {
namespace {

// A driver could otherwise queue a whole time loop, and hold memory for each launch.
constexpr int max_queued_launches = 1024;

struct Api {
#define WEFT_DECLARE(name) decltype(::name)* name; // NOLINT(bugprone-macro-parentheses): it is a declaration.
  WEFT_OPENCL_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE

  bool load() {
    Library library("libOpenCL.so.1");
    // Tools such as Oclgrind preload their own definitions, which a private lookup would pass over.
#define WEFT_BIND(name) library.bind_global_first(name, #name);
    WEFT_OPENCL_FUNCTIONS(WEFT_BIND)
#undef WEFT_BIND
    return library.is_complete();
  }
};

// The two kernel parameters of an array.
struct BufferAndOffset {
  cl_mem buffer;
  cl_long offset;
};

void check(cl_int status, const char* action, const char* subject = "") {
  if (status == CL_SUCCESS)
    return;
  const bool is_memory =
      status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
  fail(std::string("OpenCL failed to ") + action + subject + ": error " + std::to_string(status) +
       (is_memory ? " (out of memory or resources)" : ""));
}

class OpenClDevice final : public Device {
public:
  OpenClDevice(const Api& api, cl_device_id device) : api_(api), device_(device) {
    cl_int status = CL_SUCCESS;
    context_ = api_.clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status);
    check(status, "create a context");
    queue_ = api_.clCreateCommandQueue(context_, device_, 0, &status);
    check(status, "create a queue");
  }

  [[nodiscard]] bool is_gpu() const override {
    return (bits_of(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0 && bits_of(CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  }

  [[nodiscard]] Index memory_bytes() const override { return static_cast<Index>(bits_of(CL_DEVICE_GLOBAL_MEM_SIZE)); }

  void upload(const Copy& copy) override {
    transfer(api_.clEnqueueWriteBuffer, api_.clEnqueueWriteBufferRect, copy, "copy to the device");
  }

  void download(const Copy& copy) override {
    transfer(api_.clEnqueueReadBuffer, api_.clEnqueueReadBufferRect, copy, "run a kernel or copy from the device");
  }

  void copy(void* destination, Index destination_offset, void* source, Index bytes) override {
    check(api_.clEnqueueCopyBuffer(queue_, static_cast<cl_mem>(source), static_cast<cl_mem>(destination), 0,
                                   destination_offset, bytes, 0, nullptr, nullptr),
          "copy on the device");
  }

  [[nodiscard]] Argument array_argument(void* buffer, Index first, Index /*element_size*/) const override {
    return Argument::of(Argument::Kind::array, BufferAndOffset{static_cast<cl_mem>(buffer), -first});
  }

  void launch(const Stretch& stretch, const Kernel& kernel, const Launch& launch, int argument_count) override {
    cl_kernel compiled = kernel_for(stretch.opencl_source, kernel, launch.wide);
    cl_uint position = 0;
    const auto pass = [&](const void* value, std::size_t size) {
      check(api_.clSetKernelArg(compiled, position++, size, value), "pass an argument to ", kernel.name);
    };
    for (const Argument& argument : std::span(launch.arguments, argument_count)) {
      if (argument.kind == Argument::Kind::array) {
        const auto array = argument.as<BufferAndOffset>();
        pass(static_cast<const void*>(&array.buffer), sizeof(cl_mem));
        pass(&array.offset, sizeof array.offset);
      } else if (argument.kind == Argument::Kind::index && !launch.wide) {
        const auto narrow = static_cast<cl_int>(argument.as<Index>());
        pass(&narrow, sizeof narrow);
      } else {
        pass(argument.bytes, argument.size);
      }
    }
    std::size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
      local[axis] = launch.block[axis];
      global[axis] = local[axis] * launch.grid[axis];
    }
    check(api_.clEnqueueNDRangeKernel(queue_, compiled, 3, nullptr, global, local, 0, nullptr, nullptr), "launch ",
          kernel.name);
    check(api_.clFlush(queue_), "launch ", kernel.name);
    if (++queued_launches_ == max_queued_launches)
      wait();
  }

  void wait() override {
    check(api_.clFinish(queue_), "run a kernel");
    queued_launches_ = 0;
  }

private:
  void* allocate(Index bytes) override {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = api_.clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE)
      return nullptr;
    check(status, "allocate device memory");
    return buffer;
  }

  void release(void* buffer) override { check(api_.clReleaseMemObject(static_cast<cl_mem>(buffer)), "free a buffer"); }

  [[nodiscard]] cl_bitfield bits_of(cl_device_info property) const {
    cl_bitfield bits = 0;
    check(api_.clGetDeviceInfo(device_, property, sizeof bits, &bits, nullptr), "describe the device");
    return bits;
  }

  template <class Linear, class Rectangular>
  void transfer(Linear linear, Rectangular rectangular, const Copy& copy, const char* action) {
    auto* buffer = static_cast<cl_mem>(copy.buffer);
    if (copy.height == 1 || (copy.pitch == copy.width && copy.host_pitch == copy.width)) {
      check(linear(queue_, buffer, CL_TRUE, copy.offset, copy.width * copy.height, copy.host, 0, nullptr, nullptr),
            action);
      return;
    }
    const std::size_t origin[3] = {static_cast<std::size_t>(copy.offset % copy.pitch),
                                   static_cast<std::size_t>(copy.offset / copy.pitch), 0};
    const std::size_t host_origin[3] = {};
    const std::size_t size[3] = {static_cast<std::size_t>(copy.width), static_cast<std::size_t>(copy.height), 1};
    check(rectangular(queue_, buffer, CL_TRUE, origin, host_origin, size, copy.pitch, 0, copy.host_pitch, 0, copy.host,
                      0, nullptr, nullptr),
          action);
  }

  cl_program build(const char* source, bool wide) {
    cl_int status = CL_SUCCESS;
    cl_program program = api_.clCreateProgramWithSource(context_, 1, &source, nullptr, &status);
    check(status, "load the kernels");
    std::string options = wide ? "-w -DIndex=long" : "-w -DIndex=int";
    if (bits_of(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
      options += " -cl-fp32-correctly-rounded-divide-sqrt";
    status = api_.clBuildProgram(program, 1, &device_, options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE)
      fail("OpenCL failed to compile the kernels:\n" + build_log(program));
    check(status, "compile the kernels");
    return program;
  }

  std::string build_log(cl_program program) const {
    std::size_t size = 0;
    check(api_.clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size), "compile the kernels");
    std::string log(size, '\0');
    check(api_.clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr),
          "compile the kernels");
    return log;
  }

  cl_kernel kernel_for(const char* source, const Kernel& kernel, bool wide) {
    Program& program = programs_[{source, wide}];
    if (!program.handle)
      program.handle = build(source, wide);
    cl_kernel& compiled = program.kernels[kernel.name];
    if (!compiled) {
      cl_int status = CL_SUCCESS;
      compiled = api_.clCreateKernel(program.handle, kernel.name, &status);
      check(status, "find the kernel ", kernel.name);
    }
    return compiled;
  }

  struct Program {
    cl_program handle = nullptr;
    std::map<const char*, cl_kernel> kernels; // By the address of the name.
  };

  Api api_;
  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
  std::map<std::pair<const char*, bool>, Program> programs_; // By source and width.
  int queued_launches_ = 0;
};

// A platform that cannot list its devices has none to offer.
std::vector<cl_device_id> list_devices(const Api& api, cl_device_type type) {
  cl_uint count = 0;
  if (api.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0)
    return {};
  std::vector<cl_platform_id> platforms(count);
  check(api.clGetPlatformIDs(count, platforms.data(), nullptr), "list its platforms");
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (api.clGetDeviceIDs(platform, type, 0, nullptr, &count) != CL_SUCCESS || count == 0)
      continue;
    devices.resize(devices.size() + count);
    check(api.clGetDeviceIDs(platform, type, count, &devices[devices.size() - count], nullptr), "list its devices");
  }
  return devices;
}

} // namespace

Device* open_opencl_device(int rank_on_node, const char*& reason) {
  Api api{};
  if (!api.load()) {
    reason = "cannot load libOpenCL.so.1";
    return nullptr;
  }
  std::vector<cl_device_id> devices = list_devices(api, CL_DEVICE_TYPE_GPU);
  if (devices.empty())
    devices = list_devices(api, CL_DEVICE_TYPE_ALL);
  if (devices.empty()) {
    reason = "no OpenCL device was found";
    return nullptr;
  }
  return new OpenClDevice(api, devices[rank_on_node % devices.size()]);
}

} // namespace weft
