#include "ir/verify.h"

#include "ir/walk.h"

#include <stdexcept>

namespace weft::ir {
namespace {

void require(bool holds, const std::string& what) {
  if (!holds)
    throw std::logic_error(what);
}

void verify_node(const Expr& node, const VarSet& visible) {
  if (node->var)
    require(visible.contains(node->var), "'" + node->var->name + "' is used outside its scope");
  if (node->op == Op::Element) {
    const std::size_t count = node->subscripts().size();
    require(count == 1 || count == node->array->dimensions(), "'" + node->array->name + "' has the wrong subscripts");
    for (const Expr& subscript : node->operands)
      require(subscript->type == Type::Index, "a subscript of '" + node->array->name + "' is not an Index");
  }
  if (node->op >= Op::Add && node->op <= Op::Or && node->op != Op::Shl && node->op != Op::Shr)
    require(node[0]->type == node[1]->type, "operands differ in type");
  if (node->op == Op::Select)
    require(node[0]->type == Type::Bool && node[1]->type == node[2]->type, "a selection is ill-typed");
}

void verify_block(Stmts block, VarSet visible) {
  for (const Stmt& stmt : block) {
    for (const Expr* expr : {&stmt.target, &stmt.value, &stmt.begin, &stmt.end, &stmt.step})
      if (*expr)
        for_each_node(*expr, [&](const Expr& node) { verify_node(node, visible); });
    if (stmt.value) {
      const Type wanted = stmt.target  ? stmt.target->type
                          : stmt.var   ? stmt.var->type
                          : stmt.array ? Type::Index
                                       : Type::Bool;
      require(stmt.value->type == wanted, "a statement's value has the wrong type");
    }
    if (stmt.kind == Kind::For)
      require(stmt.begin->type == Type::Index && stmt.end->type == Type::Index, "a loop's bound is not an Index");
    if (stmt.var)
      visible.insert(stmt.var);
    for (const Block* inner : {&stmt.body, &stmt.otherwise})
      if (!inner->empty())
        verify_block(*inner, visible);
    if (stmt.kind == Kind::For)
      visible.erase(stmt.var);
    if (stmt.kernel) {
      VarSet inside = visible;
      for (const Reduction& reduction : stmt.kernel->reductions)
        inside.insert(reduction.state.begin(), reduction.state.end());
      verify_block(stmt.kernel->loop, inside);
    }
  }
}

} // namespace

void verify(const Stretch& stretch) {
  VarSet visible;
  for (const ScalarBinding& scalar : stretch.scalars)
    visible.insert(scalar.var);
  for (const ArrayBinding& array : stretch.arrays)
    if (array.row_size)
      visible.insert(array.row_size);
  for (const auto& [array, span] : stretch.measured)
    visible.insert({span.begin->var, span.end->var});
  verify_block(stretch.body, visible);
  for (const auto& [array, span] : stretch.inspected)
    visible.insert({span.first[0]->var, span.last[0]->var});
  if (stretch.inspector_part)
    visible.insert({stretch.inspector_part, stretch.inspector_parts});
  verify_block(stretch.inspector, visible);
}

} // namespace weft::ir
