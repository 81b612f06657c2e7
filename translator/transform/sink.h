// Outer-loop vectorisation: a parallel loop moves inside the loops of its body, and its iterations become SIMD lanes.
#pragma once

#include "analysis/parallelism.h"

#include <functional>

namespace weft::transform {

// Whether the lanes would pass all the loops around the deepest statements.
bool can_sink(const ir::Stmt& loop);

struct Sunk {
  ir::Block code;
  int cost;        // Of the lanes' accesses, after staging.
  bool transposes; // It works on transposed copies.
};
// `as_lanes` finishes each loop over lanes.
Sunk sink(const analysis::Setting& setting, const ir::Stmt& loop, const std::function<ir::Stmt(ir::Stmt)>& as_lanes);

} // namespace weft::transform
