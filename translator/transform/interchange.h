// Puts a perfect nest of independent loops into the order of its memory, however it was typed.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

// Empty unless that gives the innermost loop fewer far strides.
std::optional<ir::Stmt> in_memory_order(const analysis::Setting& setting, const ir::Stmt& nest);

} // namespace weft::transform
