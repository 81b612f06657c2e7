#include "transform/indirect.h"

#include "analysis/cost.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;

bool can_measure(const ArraySet& arrays, const Stretch& stretch) {
  const ArraySet swapped = effects_of(stretch.body).swapped;
  return !arrays.empty() && std::ranges::all_of(arrays, [&](const Array& array) {
    return array->storage == Storage::Program && !swapped.contains(array);
  });
}

Interval measure(const Array& array, Stretch& stretch) {
  Interval& span = stretch.measured[array];
  if (!span.begin)
    span = {make_var(array->name + "_begin", Type::Index), make_var(array->name + "_end", Type::Index)};
  return span;
}

Expr can_shadow(const Interval& span) { return less(span.end - span.begin, integer(std::int64_t{1} << 31)); }

Expr is_wanted(const Expr& pays) { return either(builtin("scalars.weft_ignores_costs", Type::Bool), pays); }

Expr estimate(Stmts stmts, const Stretch& stretch) {
  VarSet unknown = defined_in(stretch.body);
  unknown.merge(defined_in(stmts));
  return analysis::work_of(stmts, unknown, false);
}

Stmt launch(Stmt loop, std::string pattern, std::vector<Reduction> reductions, ArraySet accumulated) {
  Kernel kernel;
  kernel.loop = std::move(loop);
  kernel.pattern = std::move(pattern);
  kernel.reductions = std::move(reductions);
  kernel.accumulated = std::move(accumulated);
  return ir::launch(std::move(kernel));
}

} // namespace weft::transform
