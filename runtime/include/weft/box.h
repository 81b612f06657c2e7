// Indices, and the ranges and boxes that footprints are made of.
#pragma once

#include <initializer_list>

namespace weft {

// Loop counters and subscripts. Users' 64-bit integers are `long long` in generated code, so overloads tell them apart.
using Index = long;
static_assert(sizeof(Index) == 8, "Weft needs an LP64 platform");

inline constexpr int max_dimensions = 6;

// Half-open: begin <= i < end.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr Index size() const { return empty() ? 0 : end - begin; }
  constexpr bool operator==(const Range& other) const { return begin == other.begin && end == other.end; }
};

// Stands for a subscript that depends on data. The runtime clips every footprint to the array's span.
inline constexpr Range anywhere{-(1L << 62), 1L << 62};

// One range for each dimension, outermost first. A box without dimensions is empty, and a single range
// in an array of several dimensions counts elements from element 0.
struct Box {
  int dimensions = 0;
  Range ranges[max_dimensions];

  constexpr Box() = default;
  constexpr Box(std::initializer_list<Range> list) {
    for (const Range& range : list)
      ranges[dimensions++] = range;
  }
};

} // namespace weft
