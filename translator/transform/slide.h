// A stencil's neighbours along a row lie across two cache lines each. Shifting whole lines in registers is cheaper.
#pragma once

#include "ir/walk.h"

namespace weft::transform {

// Runs the SIMD loop's iterations from `begin` to `end`, in whole vectors of `lanes`. It reads a vector more on either
// side, so the loop must have those iterations too. Empty unless every iteration loads neighbours within some row.
std::optional<ir::Block> with_sliding_rows(const ir::Stmt& loop, const ir::Expr& begin, const ir::Expr& end,
                                           std::int64_t lanes);

} // namespace weft::transform
