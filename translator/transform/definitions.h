// A forward walk that knows, at each statement, which scalars still equal the expression that defined them.
#pragma once

#include "ir/walk.h"

namespace weft::transform {

struct Definition {
  ir::Expr value;
  int loop_depth;
};
using Definitions = std::map<ir::Var, Definition, ir::ById>;

class DefinitionWalk {
public:
  virtual ~DefinitionWalk() = default;
  void walk(ir::Block& block, Definitions known = {});

protected:
  // May change the statement's own expressions, and returns statements to put before it.
  virtual ir::Block visit(ir::Stmt& stmt, const Definitions& known) = 0;
  // The expression to remember for a variable that a statement has just defined, or null.
  virtual ir::Expr remember(const ir::Var& var, const ir::Stmt& stmt, const Definitions& known) = 0;

  int loop_depth_ = 0;
};

} // namespace weft::transform
