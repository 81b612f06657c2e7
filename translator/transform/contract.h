// Hands the contractions inside a CPU kernel to the packed, register-blocked kernel.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

struct Contracted {
  ir::Block code;
  bool cuts_columns = false; // All of the loop is one contraction, and only the columns in `band` run.
};

// Empty unless some parallel loop in `loop`, or itself, runs over the rows or the columns of a contraction. What else
// that loop does runs before and after the contraction, on strips that stay in the cache.
std::optional<Contracted> with_contractions(const analysis::Setting& setting, const ir::Stmt& loop,
                                            const ir::Interval& band);

} // namespace weft::transform
