// Loops that store at subscripts which depend on data. Each gets a parallel form, which the driver runs where that is
// right and pays, with temporaries that are as large as the span of the array that is stored into.
#pragma once

#include "analysis/parallelism.h"
#include "ir/stretch.h"

namespace weft::transform {

struct Attempt {
  ir::Block preparation;
  ir::Expr applies; // After the preparation: whether `parallel` may stand in for the loop.
  ir::Block parallel;
  ir::Expr may_pay; // Whether it can gain on a CPU at all, in terms of the stretch's inputs.
};

// `hi[bin[i]] = max(hi[bin[i]], x[i])`, with any reduction: each block of iterations folds into bins of its own, and
// the blocks' bins are combined in order.
std::optional<Attempt> as_bins(const analysis::Setting& setting, const ir::Stmt& loop, const analysis::Verdict& verdict,
                               ir::Stretch& stretch);

// `out[index[i]] = f(i)`: kernels count the uses of each element, and the loop is parallel if none has two.
std::optional<Attempt> as_scatter(const analysis::Setting& setting, const ir::Stmt& loop,
                                  const analysis::Verdict& verdict, ir::Stretch& stretch);

// Whether the entry can tell the driver the span of each array.
bool can_measure(const ir::ArraySet& arrays, const ir::Stretch& stretch);
// The first element of the array's span, and the one after its last.
ir::Interval measure(const ir::Array& array, ir::Stretch& stretch);
// Whether a temporary as large as this span can be had.
ir::Expr can_shadow(const ir::Interval& span);
// The driver's test for whether to take a parallel form: on a CPU under `auto`, only if `pays` holds.
ir::Expr is_wanted(const ir::Expr& pays);
// The operations of the statements, in terms of the stretch's inputs.
ir::Expr estimate(ir::Stmts stmts, const ir::Stretch& stretch);

ir::Stmt launch(ir::Stmt loop, std::string pattern, std::vector<ir::Reduction> reductions = {},
                ir::ArraySet accumulated = {});

} // namespace weft::transform
