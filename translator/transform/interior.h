// Clamped, mirrored and periodic edges keep a loop from SIMD code, although they matter in only a few iterations.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

// Cuts each innermost loop that has such tests into its two edges and an interior without them. `whole` has the same
// loops with all their iterations, where the block's may be narrowed to a chunk or a window.
void separate_interiors(const analysis::Setting& setting, ir::Block& block, const ir::Stmt& whole);

} // namespace weft::transform
