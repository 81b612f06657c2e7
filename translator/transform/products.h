// Finds matrix products by their subscripts, whatever the loops' order, and whatever else the nest does.
#pragma once

#include "analysis/parallelism.h"
#include "ir/stretch.h"

namespace weft::transform {

// The nest as launches of products and loops with the rest. Empty if it has no product.
std::optional<ir::Block> extract_products(const analysis::Setting& setting, const ir::Stmt& nest, ir::Stretch& stretch);

} // namespace weft::transform
