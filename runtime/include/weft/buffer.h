// Memory that a CPU kernel keeps for one call: packed operands, and transposed copies.
#pragma once

#include "box.h"

namespace weft {

// Aligned to a cache line. It ends the program if there is no room.
void* allocate_buffer(Index bytes);
void release_buffer(void* memory);

template <class T> class Buffer {
public:
  explicit Buffer(Index elements) : data_(static_cast<T*>(allocate_buffer(elements * Index{sizeof(T)}))) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release_buffer(data_); }

  [[nodiscard]] T* data() const { return static_cast<T*>(__builtin_assume_aligned(data_, 64)); }

private:
  T* data_;
};

} // namespace weft
