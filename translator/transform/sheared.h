// SIMD for an in-place sweep. A tile is copied so that each of its diagonals, whose points are independent, lies in a
// row.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

// The points (i, j) with i from `first_row`, and skew * i + j from `first_diagonal`.
struct ShearedTile {
  ir::Expr first_row, first_diagonal;
  std::int64_t rows, diagonals, skew;
};

// A branch that runs the tile if it lies well inside the nest, and has no `otherwise` yet. Empty unless the nest uses
// the arrays that it stores as a stencil does.
std::optional<ir::Stmt> on_sheared_copies(const analysis::Setting& setting, const ir::Stmt& outer,
                                          const ShearedTile& tile);

} // namespace weft::transform
