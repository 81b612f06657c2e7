// A loop nest that the runtime's packed kernel runs: for rows, columns, depth: target = update(target, left, right).
#pragma once

#include "ir/kernel.h"

namespace weft::ir {

struct Axis {
  Var counter;
  Interval range;
};

struct Contraction {
  Axis rows, columns, depth; // A box around the iterations.
  Expr target, left,
      right; // `left` does not use the column, nor `right` the row. Both may be evaluated in all the box.
  Var sum, a, b;
  Expr update; // Of these three, which stand for the three above.

  // Unless the iterations fill the box: one element's range of depth, and whether `tile` has any iteration.
  Interval own_depth;
  std::array<Interval, 3> tile;
  Expr meets;
};

// Its body is the same nest in plain statements, from which its effects follow.
Stmt contract(Contraction contraction, Location location);

} // namespace weft::ir
