// Interval arithmetic, for expressions that are not affine: i * n + j, (i + k) % n.
#pragma once

#include "analysis/model.h"

namespace weft::analysis {

struct Bounds {
  ir::Expr least, greatest;
  bool reached = false; // Both are values that the expression really takes, if the site is certain.
};

// Valid wherever the site is reached at all. Empty if the expression depends on data.
std::optional<Bounds> bounds_of(Affine& affine, const ir::Expr& index, const Site& site, const Scope& scope);

} // namespace weft::analysis
