// What a chunk of a kernel reads and writes, as boxes. All communication and all copies follow from these.
#pragma once

#include "analysis/parallelism.h"

namespace weft::analysis {

// The kernel's chunk bounds must be set.
std::vector<ir::Footprint> footprints_of(const Setting& setting, const ir::Kernel& kernel);

// The smallest box around a set, with the same parameters. An unbounded dimension stays so.
isl::set box_around(const isl::set& set);

} // namespace weft::analysis
