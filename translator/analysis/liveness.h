// Which scalars hold a value that may still be read.
#pragma once

#include "ir/stretch.h"
#include "ir/walk.h"

namespace weft::analysis {

// Turns the variables live after the statements into those live before them.
void step_back(ir::Stmts stmts, ir::VarSet& live);
// The variables that the statements may read before assigning them.
ir::VarSet exposed_in(ir::Stmts stmts);
// Those live at the end of a loop's or branch's body, given those live after the statement.
ir::VarSet live_after_body(const ir::Stmt& stmt, ir::VarSet live_after);
ir::VarSet live_after(const ir::Stretch& stretch);
bool always_assigns(ir::Stmts stmts, const ir::Var& var);

} // namespace weft::analysis
