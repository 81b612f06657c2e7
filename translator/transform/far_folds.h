// In a dynamic programme such as Nussinov's, each element folds a whole row and column. Within one tile of elements,
// most of that uses only other tiles, and is a contraction that can run first.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

// `outer` and the loop inside it run over the elements. Returns the code for those in a tile of at most `side` by
// `side`, or nothing if they have no such fold.
std::optional<ir::Block> with_far_folds_first(const analysis::Setting& setting, const ir::Stmt& outer,
                                              const ir::Expr& first_row, const ir::Expr& first_column,
                                              std::int64_t side);

} // namespace weft::transform
