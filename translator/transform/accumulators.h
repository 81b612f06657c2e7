// Moves running sums between scalars and array elements. Elements let loops be split and reordered; scalars make
// reductions, and stay in registers.
#pragma once

#include "analysis/parallelism.h"
#include "ir/stretch.h"

namespace weft::transform {

// Keeps each element that the loop updates throughout in a scalar. Empty if there is none. Other threads add to the
// `accumulated` arrays too, so there the scalar starts at zero and is added in the end.
std::optional<ir::Block> promote_elements(const analysis::Setting& setting, const ir::Stmt& loop,
                                          const ir::ArraySet& accumulated = {});

// `s = a[i - 1]; a[i] = f(s)` becomes a loop that carries `s`. Empty unless it has that form.
std::optional<ir::Block> carry_in_scalar(const analysis::Setting& setting, const ir::Stmt& loop);

// An element to hold a sum that is declared inside these loops, or null. The setting is that of the innermost body.
using Spare =
    std::function<ir::Expr(const analysis::Setting&, const std::vector<const ir::Stmt*>& loops, const ir::Var&)>;
// `sum = x; for (...) sum += y; c[i][j] = f(sum);` works on c[i][j] itself, or where that is in use on a spare element.
void accumulate_in_memory(const analysis::Setting& setting, ir::Stmt& nest, const Spare& spare);

// An array with an element for each iteration of the nested loops. Returns the element, or null if its size is not
// known when the stretch starts. `inside` is the setting of the innermost body.
ir::Expr make_temporary(const analysis::Setting& inside, const std::vector<ir::Var>& counters, const std::string& name,
                        ir::Type type, ir::Stretch& stretch);

} // namespace weft::transform
