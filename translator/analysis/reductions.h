// Recognises the scalars that a loop only folds: sums, products, extremes with their positions, and last values.
#pragma once

#include "ir/kernel.h"

namespace weft::analysis {

// What `value` adds to `target`, if it is `target` plus terms that do not use it: a - b for x + a - b.
ir::Expr added_to(const ir::Expr& target, const ir::Expr& value);

// Recognises `var`, with the variables that go with it, and makes the body set the reduction's flags.
std::optional<ir::Reduction> recognise_reduction(ir::Block& body, const ir::Var& var, bool exact);

// Whether it would be one, were the region not exact.
bool needs_reassociation(const ir::Block& body, const ir::Var& var);

} // namespace weft::analysis
