// Runs a loop that reads a running sum, count, extreme or last value in three steps: each block of iterations folds its
// own part, a short sequential loop finds what reaches each block, and the blocks then run the whole body.
#pragma once

#include "analysis/parallelism.h"
#include "ir/stretch.h"

namespace weft::transform {

std::optional<ir::Block> as_scan(const analysis::Setting& setting, const ir::Stmt& loop,
                                 const analysis::Verdict& verdict, ir::Stretch& stretch);

} // namespace weft::transform
