// What CUDA and OpenCL have in common. Commands run in order, and every failure ends the program.
#pragma once

#include "device/gemm.h"

#include <map>
#include <mutex>
#include <span>

namespace weft {

// A two-dimensional copy between a buffer and the host, in bytes.
struct Copy {
  void* buffer;
  Index offset, pitch;
  char* host;
  Index host_pitch;
  Index width, height;
};

class Device {
public:
  // One call at a time has the device, and with it the members below.
  virtual void lock() { mutex_.lock(); }
  virtual void unlock() { mutex_.unlock(); }

  // Whether `auto` may choose it.
  [[nodiscard]] virtual bool is_gpu() const = 0;
  [[nodiscard]] virtual Index memory_bytes() const = 0;

  // A pool of buffers: allocating costs more than most kernels, and freeing waits for them all.
  struct Buffer {
    void* handle = nullptr;
    Index bytes = 0;
  };
  Buffer take_buffer(Index bytes);
  // Commands that are under way may still use it.
  void give_back(Buffer buffer);

  // The host's memory is free again, or filled, when these two return.
  virtual void upload(const Copy& copy) = 0;
  virtual void download(const Copy& copy) = 0;
  virtual void copy(void* destination, Index destination_offset, void* source, Index bytes) = 0;

  // The argument for an array whose element `first` lies at the start of the buffer.
  [[nodiscard]] virtual Argument array_argument(void* buffer, Index first, Index element_size) const = 0;
  virtual void launch(const Stretch& stretch, const Kernel& kernel, const Launch& launch, int argument_count) = 0;
  // Only a device whose arrays are plain pointers has a library.
  virtual bool has_blas() { return false; }
  virtual void multiply(const Gemm&) {}
  virtual void wait() = 0;

protected:
  ~Device() = default; // Devices stay open until the process ends.

  // Null if there is no room.
  virtual void* allocate(Index bytes) = 0;
  virtual void release(void* buffer) = 0;

private:
  void release_spare_buffers();

  std::mutex mutex_;
  std::multimap<Index, void*> spare_buffers_; // By size.
  Index spare_bytes_ = 0;
};

// Null, with a reason, if there is no device. It prefers GPUs.
Device* open_opencl_device(int rank_on_node, const char*& reason);

bool has_kernels_for(Backend backend, const Stretch& stretch);

// This rank's device, opened at the first call. Null if it is absent, or cannot be used any more: drivers do not
// survive a fork, and shut down before the program's older atexit handlers and destructors run.
Device* find_device(Backend backend, const Stretch& stretch);

// The same, but an absent backend is a failure.
Device* require_device(Backend backend, const Stretch& stretch);

} // namespace weft
