// Takes matrix products out of a nest, whatever the loops' order, and whatever else the nest does.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

// The nest as launches of products and loops with the rest. Empty if it has no product. With `any_kind`, contractions
// other than floating-point sums of products count too.
std::optional<ir::Block> extract_products(const analysis::Setting& setting, const ir::Stmt& nest, ir::Stretch& stretch,
                                          bool any_kind);

// Puts a nest's updates in the form that the matcher takes: named values are replaced by their definitions, and
// `if (x < c) c = x` is an assignment.
void expose_updates(ir::Stmt& nest);

} // namespace weft::transform
