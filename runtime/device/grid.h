// A product's result, cut into blocks for threads.
#pragma once

#include "core/region.h"

namespace weft {

// Each block packs its own rows of one operand and columns of the other, so blocks are as square as they can be.
class Grid {
public:
  Grid(Range rows, Range columns, int blocks) : rows_(rows), columns_(columns), down_(blocks) {
    const auto packed = [&](int down) { return rows.size() / down + columns.size() / (blocks / down); };
    for (int down = blocks - 1; down >= 1; down--)
      if (blocks % down == 0 && packed(down) < packed(down_))
        down_ = down;
    across_ = blocks / down_;
  }

  [[nodiscard]] Range rows_of(int block) const { return aligned_part(rows_, block / across_, down_, 8); }
  [[nodiscard]] Range columns_of(int block) const { return aligned_part(columns_, block % across_, across_, 16); }

private:
  // In whole register tiles, where there are enough of them.
  static Range aligned_part(Range range, int number, int parts, Index tile) {
    const Index unit = range.size() >= 4 * tile * parts ? tile : 1;
    const Range units = part_of({0, (range.size() + unit - 1) / unit}, number, parts);
    return intersection(range, {range.begin + units.begin * unit, range.begin + units.end * unit});
  }

  Range rows_, columns_;
  int down_, across_;
};

} // namespace weft
