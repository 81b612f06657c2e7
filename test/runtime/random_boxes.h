// Random boxes in a small grid, and the plain sets of cells that regions are checked against.
#pragma once

#include "core/region.h"

#include <bitset>
#include <random>

namespace weft::test {

inline constexpr Index side = 6;
using Bitmap = std::bitset<side * side * side>;

inline Index between(std::mt19937& random, Index low, Index high) {
  return std::uniform_int_distribution<Index>(low, high)(random);
}

// Some are empty.
inline Box random_box(std::mt19937& random, int dimensions) {
  Box box;
  while (box.dimensions < dimensions) {
    const Index begin = between(random, 0, side - 1);
    box.ranges[box.dimensions++] = {begin, between(random, begin + (random() % 16 == 0 ? 0 : 1), side)};
  }
  return box;
}

inline Bitmap bitmap_of(const Box& box) {
  Bitmap bitmap;
  for (std::size_t cell = 0; cell < bitmap.size(); cell++) {
    auto rest = static_cast<Index>(cell);
    bool inside = true;
    for (int dimension = box.dimensions - 1; dimension >= 0; dimension--, rest /= side)
      inside &= box.ranges[dimension].begin <= rest % side && rest % side < box.ranges[dimension].end;
    bitmap[cell] = inside && rest == 0;
  }
  return bitmap;
}

inline Bitmap bitmap_of(const Region& region) {
  Bitmap bitmap;
  region.for_each_box([&](const Box& box) { bitmap |= bitmap_of(box); });
  return bitmap;
}

} // namespace weft::test
