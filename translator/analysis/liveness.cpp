#include "analysis/liveness.h"

#include <algorithm>
#include <ranges>

namespace weft::analysis {

using namespace ir;

void step_back(Stmts stmts, VarSet& live) {
  for (const Stmt& stmt : std::views::reverse(std::span<const Stmt>(stmts))) {
    if (stmt.kind == Kind::If) {
      VarSet otherwise = live;
      step_back(stmt.body, live);
      step_back(stmt.otherwise, otherwise);
      live.merge(otherwise);
    } else if (is_loop(stmt)) {
      live.merge(exposed_in(stmt.body));
    } else if (stmt.kernel) {
      live.merge(exposed_in(stmt.kernel->loop));
    }
    if (stmt.var)
      live.erase(stmt.var);
    if (stmt.target && stmt.target->var)
      live.erase(stmt.target->var);
    for (const Expr& input : inputs_of(stmt))
      live.merge(variables_of(input));
  }
}

VarSet exposed_in(Stmts stmts) {
  VarSet live;
  step_back(stmts, live);
  return live;
}

VarSet live_after_body(const Stmt& stmt, VarSet live_after) {
  if (is_loop(stmt))
    live_after.merge(exposed_in(stmt.body));
  if (stmt.kind == Kind::While)
    live_after.merge(variables_of(stmt.value));
  return live_after;
}

VarSet live_after(const Stretch& stretch) {
  const VarSet exposed = exposed_in(stretch.body);
  VarSet live;
  for (const ScalarBinding& scalar : stretch.scalars)
    if (scalar.read_later || (scalar.read_on_reentry && exposed.contains(scalar.var)))
      live.insert(scalar.var);
  return live;
}

bool always_assigns(Stmts stmts, const Var& var) {
  return std::ranges::any_of(stmts, [&](const Stmt& stmt) {
    return stmt.kind == Kind::If ? always_assigns(stmt.body, var) && always_assigns(stmt.otherwise, var)
                                 : assigns(stmt, var);
  });
}

} // namespace weft::analysis
