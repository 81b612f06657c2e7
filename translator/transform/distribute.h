// Splitting one loop into several.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

// `before[a][b]` says that a must precede b. Returns the cycles, and the other nodes alone, in an order that keeps
// that.
using Graph = std::vector<std::vector<bool>>;
std::vector<std::vector<std::size_t>> ordered_cycles(Graph before);

// One loop for each cycle of dependences among the body's statements, in an order that keeps the others.
ir::Block distribute(const analysis::Setting& setting, const ir::Stmt& loop);
// The same, after distributing the inner loops that `descend` accepts, innermost first.
ir::Block distribute_nest(const analysis::Setting& setting, const ir::Stmt& loop,
                          const std::function<bool(const ir::Stmt&)>& descend);

// Where all dependences involve one iteration, as row k's do in Floyd-Warshall: the iterations before it, that one, and
// those after it. The two loops are parallel.
std::optional<ir::Block> split_at_pivot(const analysis::Setting& setting, const ir::Stmt& loop);

} // namespace weft::transform
