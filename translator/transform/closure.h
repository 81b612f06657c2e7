// Floyd-Warshall and its kin, for k, i, j: c[i][j] = f(c[i][j], c[i][k], c[k][j]), in blocks of k.
#pragma once

#include "analysis/parallelism.h"
#include "ir/stretch.h"

namespace weft::transform {

// The usual blocked form holds only for some f and some data. This one keeps each pivot's row and column as the other
// elements would have seen them, so it is exact for all, and most of it is a contraction.
std::optional<ir::Stmt> as_blocked_closure(const analysis::Setting& setting, const ir::Stmt& nest, std::int64_t size,
                                           ir::Stretch& stretch);

} // namespace weft::transform
