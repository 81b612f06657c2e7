#include "ir/walk.h"

#include "ir/kernel.h"

#include <algorithm>

namespace weft::ir {

void for_each_node(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  for (const Expr& operand : expr->operands)
    for_each_node(operand, visit);
}

void for_each_stmt(Stmts stmts, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& stmt : stmts) {
    visit(stmt);
    for_each_stmt(stmt.body, visit);
    for_each_stmt(stmt.otherwise, visit);
  }
}

void for_each_node(Stmts stmts, const std::function<void(const Expr&)>& visit) {
  for_each_stmt(stmts, [&](const Stmt& stmt) {
    for (const Expr* expr : {&stmt.target, &stmt.value, &stmt.begin, &stmt.end, &stmt.step})
      if (*expr)
        for_each_node(*expr, visit);
  });
}

bool any_node(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  return test(expr) || std::ranges::any_of(expr->operands, [&](const Expr& e) { return any_node(e, test); });
}

bool any_stmt(Stmts stmts, const std::function<bool(const Stmt&)>& test) {
  return std::ranges::any_of(stmts, [&](const Stmt& stmt) {
    return test(stmt) || any_stmt(stmt.body, test) || any_stmt(stmt.otherwise, test);
  });
}

std::vector<Expr> inputs_of(const Stmt& stmt) {
  std::vector<Expr> inputs = stmt.target ? stmt.target->operands : std::vector<Expr>{};
  for (const Expr* expr : {&stmt.value, &stmt.begin, &stmt.end, &stmt.step})
    if (*expr)
      inputs.push_back(*expr);
  return inputs;
}

Expr rewrite(const Expr& expr, const Rewrite& change) {
  std::vector<Expr> operands;
  bool changed = false;
  for (const Expr& operand : expr->operands) {
    operands.push_back(rewrite(operand, change));
    changed |= &*operands.back() != &*operand;
  }
  if (!changed)
    return change(expr);
  // A builder may fold the node into an operand, which has been through `change` already.
  Expr rebuilt = with_operands(expr, std::move(operands));
  return rebuilt->op == expr->op ? change(rebuilt) : rebuilt;
}

void rewrite(Stmt& stmt, const Rewrite& change) {
  for (Expr* expr : {&stmt.target, &stmt.value, &stmt.begin, &stmt.end, &stmt.step})
    if (*expr)
      *expr = rewrite(*expr, change);
  rewrite(stmt.body, change);
  rewrite(stmt.otherwise, change);
}

void rewrite(Block& block, const Rewrite& change) {
  for (Stmt& stmt : block)
    rewrite(stmt, change);
}

void expand(Block& block, const std::function<Block(Stmt)>& change) {
  Block result;
  for (Stmt& stmt : block) {
    expand(stmt.body, change);
    expand(stmt.otherwise, change);
    append(result, change(std::move(stmt)));
  }
  block = std::move(result);
}

Rewrite substituting(Substitution values) {
  return [values = std::move(values)](const Expr& expr) {
    const auto found = expr->var ? values.find(expr->var) : values.end();
    return found != values.end() ? found->second : expr;
  };
}

Expr substitute(const Expr& expr, const Var& var, const Expr& value) {
  return rewrite(expr, substituting({{var, value}}));
}

void substitute(Block& block, const Var& var, const Expr& value) { rewrite(block, substituting({{var, value}})); }

bool Effects::changes(const Expr& expr) const {
  return any_node(expr, [&](const Expr& node) {
    return (node->var && assigned.contains(node->var)) ||
           (node->array && (stored.contains(node->array) || swapped.contains(node->array)));
  });
}

namespace {

void gather(Stmts stmts, Effects& effects, VarSet& own_vars, ArraySet& own_arrays) {
  for_each_stmt(stmts, [&](const Stmt& stmt) {
    for (const Expr& input : inputs_of(stmt))
      for_each_node(input, [&](const Expr& node) {
        if (node->var)
          effects.read.insert(node->var);
        if (node->array)
          effects.loaded.insert(node->array);
      });
    if (stmt.target && stmt.target->var)
      effects.assigned.insert(stmt.target->var);
    if (stmt.target && stmt.target->array)
      effects.stored.insert(stmt.target->array);
    if (stmt.var)
      own_vars.insert(stmt.var);
    if (stmt.kind == Kind::DeclareArray)
      own_arrays.insert(stmt.array);
    if (stmt.kind == Kind::Swap)
      effects.swapped.insert({stmt.array, stmt.other});
    if (stmt.kernel)
      gather(stmt.kernel->loop, effects, own_vars, own_arrays);
  });
}

} // namespace

Effects effects_of(Stmts stmts) {
  Effects effects;
  VarSet own_vars;
  ArraySet own_arrays;
  gather(stmts, effects, own_vars, own_arrays);
  for (const Var& var : own_vars) {
    effects.read.erase(var);
    effects.assigned.erase(var);
  }
  for (const Array& array : own_arrays) {
    effects.loaded.erase(array);
    effects.stored.erase(array);
  }
  return effects;
}

VarSet defined_in(Stmts stmts) {
  VarSet defined;
  for_each_stmt(stmts, [&](const Stmt& stmt) {
    if (stmt.var)
      defined.insert(stmt.var);
    if (stmt.target && stmt.target->var)
      defined.insert(stmt.target->var);
    if (stmt.kernel)
      defined.merge(defined_in(stmt.kernel->loop));
  });
  return defined;
}

VarSet variables_of(const Expr& expr) {
  VarSet vars;
  for_each_node(expr, [&](const Expr& node) {
    if (node->var)
      vars.insert(node->var);
  });
  return vars;
}

bool mentions(const Expr& expr, const Var& var) {
  return expr->var == var || std::ranges::any_of(expr->operands, [&](const Expr& e) { return mentions(e, var); });
}

bool mentions(const Expr& expr, const VarSet& vars) {
  return any_node(expr, [&](const Expr& node) { return node->var && vars.contains(node->var); });
}

bool mentions(Stmts stmts, const Var& var) {
  return any_stmt(stmts, [&](const Stmt& stmt) {
    for (const Expr* expr : {&stmt.target, &stmt.value, &stmt.begin, &stmt.end, &stmt.step})
      if (*expr && mentions(*expr, var))
        return true;
    return stmt.kernel && mentions(stmt.kernel->loop, var);
  });
}

int node_count(const Expr& expr) {
  int count = 0;
  for_each_node(expr, [&](const Expr&) { ++count; });
  return count;
}

bool loads(const Expr& expr) {
  return any_node(expr, [](const Expr& node) { return node->op == Op::Element; });
}

bool may_trap(const Expr& expr) {
  return any_node(expr, [](const Expr& node) {
    const bool divides = node->op == Op::Div || node->op == Op::Mod || node->op == Op::FloorDiv;
    const auto is_positive = [](const Expr& e) {
      return e->op == Op::Max && e[1]->op == Op::Constant && e[1]->integer > 0;
    };
    return node->op == Op::Element ||
           (divides && !is_real(node->type) && node[1]->op != Op::Constant && !is_positive(node[1]));
  });
}

bool contains(Stmts stmts, Kind kind) {
  return any_stmt(stmts, [&](const Stmt& stmt) { return stmt.kind == kind; });
}

int loop_depth(Stmts stmts) {
  int depth = 0;
  for (const Stmt& stmt : stmts)
    depth = std::max({depth, loop_depth(stmt.body) + (is_loop(stmt) ? 1 : 0), loop_depth(stmt.otherwise),
                      stmt.kernel ? loop_depth(stmt.kernel->loop) : 0});
  return depth;
}

ArraySet swap_group(Stmts stmts, const Array& array) {
  ArraySet group = {array};
  for (std::size_t before = 0; before != group.size();) {
    before = group.size();
    for_each_stmt(stmts, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Swap && (group.contains(stmt.array) || group.contains(stmt.other)))
        group.insert({stmt.array, stmt.other});
    });
  }
  return group;
}

bool assigns(const Stmt& stmt, const Var& var) { return stmt.target && is_variable(stmt.target, var); }

std::vector<Expr> conjuncts_of(const Expr& condition) {
  if (condition->op != Op::And)
    return {condition};
  std::vector<Expr> all = conjuncts_of(condition[0]);
  std::ranges::copy(conjuncts_of(condition[1]), std::back_inserter(all));
  return all;
}

const Stmt* early_exit_of(const Stmt& loop) {
  if (loop.kind != Kind::For || loop.body.size() != 1)
    return nullptr;
  const Stmt& branch = loop.body[0];
  const bool exits = branch.kind == Kind::If && branch.otherwise.empty() && !mentions(branch.value, loop.var) &&
                     effects_of(branch.body).changes(branch.value);
  return exits ? &branch : nullptr;
}

std::optional<std::int64_t> constant_trips(const Stmt& loop) {
  if (loop.kind != Kind::For || loop.begin->op != Op::Constant || loop.end->op != Op::Constant)
    return std::nullopt;
  return std::max<std::int64_t>(loop.end->integer - loop.begin->integer, 0);
}

} // namespace weft::ir
