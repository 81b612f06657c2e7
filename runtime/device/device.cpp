#include "device/device.h"

#include "core/failure.h"
#include "core/registry.h"
#include "core/settings.h"
#include "core/storage.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <pthread.h>

namespace weft {
namespace {

// When no spare buffer fits, this much of them may stay. The program may want the device's memory too.
constexpr Index max_unfit_spare_bytes = 256L << 20;

// Sixteen sizes for each power of two, so that a similar request finds the same buffer.
Index size_class(Index bytes) {
  const auto power = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(bytes)));
  return round_up(std::max<Index>(bytes, 1), std::max<Index>(power / 16, 256));
}

struct Slot {
  std::once_flag opened;
  Device* device = nullptr;
  const char* reason = "the program was built without CUDA";
};

constinit Slot cuda_slot, opencl_slot;
constinit std::atomic<bool> drivers_are_gone = false;

Slot& slot_of(Backend backend) { return backend == Backend::cuda ? cuda_slot : opencl_slot; }

} // namespace

Device::Buffer Device::take_buffer(Index bytes) {
  bytes = size_class(bytes);
  if (const auto spare = spare_buffers_.extract(bytes)) {
    spare_bytes_ -= bytes;
    return {spare.mapped(), bytes};
  }
  void* handle = spare_bytes_ <= max_unfit_spare_bytes ? allocate(bytes) : nullptr;
  if (!handle) {
    release_spare_buffers();
    handle = allocate(bytes);
  }
  if (!handle)
    fail("cannot allocate " + std::to_string(bytes) + " bytes of device memory");
  return {handle, bytes};
}

void Device::give_back(Buffer buffer) {
  spare_buffers_.emplace(buffer.bytes, buffer.handle);
  spare_bytes_ += buffer.bytes;
}

void Device::release_spare_buffers() {
  wait();
  for (const auto& [bytes, handle] : spare_buffers_)
    release(handle);
  spare_buffers_.clear();
  spare_bytes_ = 0;
}

bool has_kernels_for(Backend backend, const Stretch& stretch) {
  return backend == Backend::cuda ? stretch.open_cuda != nullptr : stretch.opencl_source != nullptr;
}

Device* find_device(Backend backend, const Stretch& stretch) {
  const auto open_cuda = stretch.open_cuda ? stretch.open_cuda : any_cuda_opener();
  const auto open = backend == Backend::cuda ? open_cuda : open_opencl_device;
  if (!open || drivers_are_gone)
    return nullptr;
  Slot& slot = slot_of(backend);
  std::call_once(slot.opened, [&] {
    slot.device = open(machine().rank_on_node, slot.reason);
    if (!slot.device)
      return;
    const auto give_up = [] { drivers_are_gone = true; };
    std::atexit(give_up);
    pthread_atfork(nullptr, nullptr, give_up);
  });
  return slot.device;
}

Device* require_device(Backend backend, const Stretch& stretch) {
  Device* device = find_device(backend, stretch);
  // A program without any kernel for a device does not show whether it was built with CUDA.
  const bool is_unknown =
      backend == Backend::cuda && !stretch.open_cuda && !stretch.opencl_source && !any_cuda_opener();
  if (!device && !drivers_are_gone && !is_unknown)
    fail(std::string("the ") + name_of(backend) + " backend is not available: " + slot_of(backend).reason);
  return device;
}

} // namespace weft
