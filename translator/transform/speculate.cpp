#include "transform/speculate.h"

#include "ir/c_text.h"

namespace weft::transform {
using namespace ir;

namespace {

bool is_costly(const Expr& node) { return node->op == Op::Call && has_vector_version(*node); }

bool may_divide_by_zero(Stmts stmts) {
  bool found = false;
  for_each_node(stmts, [&](const Expr& node) {
    found |= node->op >= Op::Div && node->op <= Op::FloorDiv && !is_real(node->type) && node[1]->op != Op::Constant;
  });
  return found;
}

class Speculation {
public:
  void flatten(const Block& block, const Expr& path) {
    for (const Stmt& stmt : block) {
      if (!has_costly_call(stmt) && stmt.kind != Kind::Declare) {
        emit_if(path, stmt);
      } else if (stmt.kind == Kind::If) {
        const Expr holds = named("holds", both(path, hoisted(stmt.value, path)));
        const Expr fails = stmt.otherwise.empty() ? Expr() : named("fails", both(path, invert(holds)));
        flatten(stmt.body, holds);
        flatten(stmt.otherwise, fails);
      } else {
        Stmt own = stmt;
        own.value = hoisted(stmt.value, path);
        if (stmt.kind == Kind::Declare)
          own.value = guarded(own.value, path);
        emit_if(stmt.kind == Kind::Declare ? boolean(true) : path, own);
      }
    }
  }

  Block result;

private:
  void emit_if(const Expr& path, const Stmt& stmt) {
    result.push_back(is_constant(path, 1) ? stmt : if_then(path, {stmt}));
  }

  Expr named(const std::string& name, const Expr& value) {
    result.push_back(declare(make_var(name, value->type), value));
    return result.back().var;
  }

  // Idle lanes get 1, which no function takes a slow path for.
  static Expr guarded(const Expr& value, const Expr& path) {
    return loads(value) ? select(path, value, number(1, value->type)) : value;
  }

  Expr hoisted(const Expr& expr, const Expr& path) {
    if (!any_node(expr, is_costly))
      return expr;
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      const bool lazy = !operands.empty() && (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or);
      const bool otherwise = operands.size() == 2 || expr->op == Op::Or;
      const Expr value = hoisted(operand, !lazy ? path : both(path, otherwise ? invert(operands[0]) : operands[0]));
      operands.push_back(is_costly(expr) ? select(path, value, number(1, value->type)) : value);
    }
    const Expr result = with_operands(expr, std::move(operands));
    return is_costly(expr) ? named(expr->name + "_value", result) : result;
  }
};

bool calls_conditionally(const Block& body) {
  bool found = any_stmt(body, [](const Stmt& stmt) { return stmt.kind == Kind::If && has_costly_call(stmt); });
  for_each_node(body, [&](const Expr& node) {
    found |= (node->op == Op::Select || node->op == Op::And || node->op == Op::Or) && any_node(node, is_costly);
  });
  return found;
}

} // namespace

bool has_costly_call(Stmts stmts) {
  bool found = false;
  for_each_node(stmts, [&](const Expr& node) { found |= is_costly(node); });
  return found;
}

void speculate_calls(Block& body) {
  if (!calls_conditionally(body) || may_divide_by_zero(body))
    return;
  Speculation speculation;
  speculation.flatten(body, boolean(true));
  body = std::move(speculation.result);
}

} // namespace weft::transform
