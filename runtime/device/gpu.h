// One call's use of a device: its arrays there, and its launches.
#pragma once

#include "core/stats.h"
#include "core/storage.h"
#include "device/device.h"
#include "device/task.h"

namespace weft {

class Gpu {
public:
  // `is_shared` says that other ranks take part, so that this one will need only a part of each array.
  Gpu(Device& device, const Stretch& stretch, std::span<const Storage> arrays, bool is_shared, Tally& tally);

  // Makes room for these elements, and keeps those that are there.
  void reserve(Array array, Range elements);

  // The host's side is addressed like the array, or packed.
  void upload(Array array, const Region& region, const Storage& host);
  void upload(Array array, const Region& region, char* packed);
  void download(Array array, const Region& region, const Storage& host);
  void download(Array array, const Region& region, char* packed);

  // Waits for the kernel only if it has partial results.
  void launch(const Task& task, const Index (&spread)[3]);
  // False if the device's library cannot compute it.
  bool multiply(const Product& product, Range rows);

  // Waits for all kernels, and returns the buffers to the pool.
  void finish();

private:
  // The consecutive elements of an array that have room on the device.
  struct Window {
    Device::Buffer buffer;
    Range elements;
  };

  template <class Visit>
  void for_each_copy(Array array, const Region& region, const Storage* host, char* packed, Visit visit);
  Device::Buffer take(Index bytes);
  void give_back(Device::Buffer buffer);
  Argument argument_for(Array array);
  [[nodiscard]] bool is_narrow(const Argument& argument) const;

  Device& device_;
  std::lock_guard<Device> lock_;
  const Stretch& stretch_;
  std::span<const Storage> arrays_;
  bool is_shared_;
  Tally& tally_;
  std::vector<Window> windows_;
  Index held_bytes_ = 0;
};

} // namespace weft
