// Joins neighbouring parallel loops that use the same arrays, so that those pass through the cache once.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

struct Fused {
  ir::Block declarations; // They stood between the loops.
  analysis::Verdict verdict;
  std::size_t statements; // How many it replaces.
  bool suits_devices;     // A GPU maps threads to whole nests, so there only single loops gain.
};

// Starts with the first statement. Empty unless at least two loops join.
std::optional<Fused> fuse_loops(const analysis::Setting& setting, ir::Stmts statements);

} // namespace weft::transform
