#include "analysis/liveness.h"
#include "transform/passes.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;

namespace {

// Every variable that the entry function or the driver may evaluate.
VarSet variables_used(const Stretch& stretch, const Effects& effects) {
  VarSet used = effects.read;
  used.insert(effects.assigned.begin(), effects.assigned.end());
  used.merge(effects_of(stretch.inspector).read);
  std::vector<Expr> exprs = {stretch.total_work, stretch.launches};
  if (stretch.loop_work)
    exprs.insert(exprs.end(), {stretch.loop_work, stretch.inspector_work});
  for (const auto& kernel : kernels_of(stretch.body))
    exprs.insert(exprs.end(), kernel->scalars.begin(), kernel->scalars.end());
  for (const Check& check : stretch.checks)
    exprs.push_back(check.condition);
  for (const auto& [array, spans] : stretch.spans) {
    exprs.insert(exprs.end(), array->extents.begin(), array->extents.end());
    for (const Span& span : spans) {
      exprs.push_back(span.condition);
      exprs.insert(exprs.end(), span.first.begin(), span.first.end());
      exprs.insert(exprs.end(), span.last.begin(), span.last.end());
    }
  }
  for (const auto& [array, columns] : stretch.columns)
    exprs.insert(exprs.end(), {columns.begin, columns.end});
  for (const auto& [array, rows] : stretch.whole_rows)
    if (rows.begin)
      exprs.insert(exprs.end(), {rows.begin, rows.end});
  for (const ArrayBinding& binding : stretch.arrays)
    exprs.push_back(binding.origin);
  for (const Expr& expr : exprs)
    used.merge(variables_of(expr));
  return used;
}

} // namespace

void bind_interface(Stretch& stretch) {
  const Effects effects = effects_of(stretch.body);
  const auto is_unused = [&](const Array& array) {
    return !effects.loaded.contains(array) && !effects.stored.contains(array) && !effects.swapped.contains(array);
  };
  std::erase_if(stretch.spans, [&](const auto& entry) { return is_unused(entry.first); });
  const VarSet used = variables_used(stretch, effects);
  std::erase_if(stretch.arrays, [&](const ArrayBinding& binding) {
    return is_unused(binding.array) && !(binding.row_size && used.contains(binding.row_size));
  });
  std::ranges::set_intersection(effects.assigned, analysis::live_after(stretch),
                                std::inserter(stretch.results, stretch.results.end()), ById{});
  std::erase_if(stretch.scalars, [&](const ScalarBinding& scalar) { return !used.contains(scalar.var); });

  std::vector<Argument> arguments;
  std::map<std::size_t, std::size_t> positions;
  const auto keep = [&](Source& source) -> Argument& {
    const auto [entry, is_new] = positions.try_emplace(source.argument, arguments.size());
    if (is_new)
      arguments.push_back(stretch.arguments[source.argument]);
    source.argument = entry->second;
    return arguments[source.argument];
  };
  for (ScalarBinding& scalar : stretch.scalars) {
    Argument& argument = keep(scalar.source);
    if (argument.passing == Argument::Passing::Copy && stretch.results.contains(scalar.var))
      scalar.source.offsets = {0};
    else if (argument.passing == Argument::Passing::Copy)
      argument.passing = Argument::Passing::Number;
  }
  for (ArrayBinding& binding : stretch.arrays)
    keep(binding.source);
  stretch.arguments = std::move(arguments);
}

} // namespace weft::transform
