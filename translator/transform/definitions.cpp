#include "transform/definitions.h"

namespace weft::transform {

using namespace ir;

namespace {

void forget(Definitions& known, const Stmt& stmt) {
  const Effects effects = effects_of(stmt);
  if (!effects.assigned.empty() || !effects.stored.empty() || !effects.swapped.empty())
    std::erase_if(known, [&](const auto& entry) {
      return effects.assigned.contains(entry.first) || effects.changes(entry.second.value);
    });
}

} // namespace

void DefinitionWalk::walk(Block& block, Definitions known) {
  Block result;
  for (Stmt& stmt : block) {
    if (is_loop(stmt)) // A For's bounds too, since the body must not change what they use.
      forget(known, stmt);
    append(result, visit(stmt, known));
    const Var defined = stmt.kind == Kind::Declare ? stmt.var : stmt.target ? stmt.target->var : nullptr;
    const Expr value = defined ? remember(defined, stmt, known) : Expr();
    loop_depth_ += is_loop(stmt) ? 1 : 0;
    for (Block* inner : {&stmt.body, &stmt.otherwise})
      if (!inner->empty())
        walk(*inner, known);
    loop_depth_ -= is_loop(stmt) ? 1 : 0;
    if (stmt.kind != Kind::Declare && !is_loop(stmt))
      forget(known, stmt);
    if (value && !mentions(value, defined))
      known[defined] = {value, loop_depth_};
    result.push_back(std::move(stmt));
  }
  block = std::move(result);
}

} // namespace weft::transform
