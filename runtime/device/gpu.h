// One call's use of a device: its arrays there, and its launches.
#pragma once

#include "core/stats.h"
#include "core/storage.h"
#include "device/device.h"
#include "device/task.h"

#include <utility>

namespace weft {

class Gpu {
public:
  // The consecutive elements of an array that have room on the device.
  struct Window {
    const Layout* layout;
    Device::Buffer buffer = {};
    Range elements = {};
  };

  // `windows` is indexed by the arrays' ids. `held_bytes` counts the buffers of this call and of earlier ones.
  // `is_shared` says that other ranks take part, so that this one will need only a part of each array.
  Gpu(Device& device, const Stretch& stretch, std::vector<Window*> windows, Index& held_bytes, bool is_shared,
      Tally& tally);

  // Makes room for these elements, and keeps those that are there.
  void reserve(Window& window, Range elements);
  // Returns the buffer to the pool.
  void release(Window& window) { give_back(std::exchange(window.buffer, {})); }

  // The host's side is addressed like the array, or packed.
  void upload(const Window& window, const Region& region, const Storage& host);
  void upload(const Window& window, const Region& region, char* packed);
  void download(const Window& window, const Region& region, const Storage& host);
  void download(const Window& window, const Region& region, char* packed);

  // Waits for the kernel only if it has partial results.
  void launch(const Task& task, const Index (&spread)[3]);
  // False if the device's library cannot compute it.
  bool multiply(const Product& product, Range rows);

  void wait() { device_.wait(); }

private:
  template <class Visit>
  void for_each_copy(const Window& window, const Region& region, const Storage* host, char* packed, Visit visit);
  Device::Buffer take(Index bytes);
  void give_back(Device::Buffer buffer);
  Argument argument_for(Array array);
  [[nodiscard]] bool is_narrow(const Argument& argument) const;

  Device& device_;
  std::lock_guard<Device> lock_;
  const Stretch& stretch_;
  std::vector<Window*> windows_;
  Index& held_bytes_;
  bool is_shared_;
  Tally& tally_;
};

} // namespace weft
