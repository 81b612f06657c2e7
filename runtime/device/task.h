// One rank's part of a step.
#pragma once

#include <span>
#include <weft/kernel.h>

namespace weft {

struct Task {
  const Kernel& kernel;
  std::span<Argument> arguments; // The driver's. There is room for the trailing ones after them.
  Range chunk;                   // Not empty.
  double work;
  void* total; // Receives the combined partial results. Null if the kernel has none.
  const Window& window;
};

// In place: copying an Argument that was just written in pieces stalls the processor for longer than a small launch.
template <class T> void assign(Argument& argument, Argument::Kind kind, T value) {
  static_assert(sizeof value <= sizeof argument.bytes);
  std::memcpy(argument.bytes, &value, sizeof value);
  argument.kind = kind;
  argument.size = sizeof value;
}

// Writes the arguments that follow the driver's, and returns their end.
inline Argument* append_chunk(Argument* next, const Kernel& kernel, void* partials, Range chunk) {
  if (kernel.partial_size > 0)
    assign(*next++, Argument::Kind::pointer, partials);
  assign(*next++, Argument::Kind::index, chunk.begin);
  assign(*next++, Argument::Kind::index, chunk.end);
  return next;
}

inline constexpr int window_arguments = 4;
inline void set_window(Argument* next, Range rows, Range columns) {
  for (const Index bound : {rows.begin, rows.end, columns.begin, columns.end})
    assign(*next++, Argument::Kind::index, bound);
}

inline void combine_partials(const Kernel& kernel, const char* partials, Index count, Index stride, void* total) {
  std::memcpy(total, partials, kernel.partial_size);
  for (Index next = 1; next < count; next++)
    kernel.combine(total, partials + next * stride);
}

} // namespace weft
