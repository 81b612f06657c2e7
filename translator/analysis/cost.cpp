#include "analysis/cost.h"

#include "analysis/polynomial.h"
#include "analysis/reductions.h"
#include "ir/kernel.h"

#include <ranges>

namespace weft::analysis {

using namespace ir;

namespace {

constexpr int unknown_trips = 16;

Expr amount(long double value) { return real(value, Type::F64); }

Expr plus(const Expr& a, const Expr& b) {
  if (a->op == Op::Constant && b->op == Op::Constant)
    return amount(a->real + b->real);
  return a->op == Op::Constant && a->real == 0 ? b : b->op == Op::Constant && b->real == 0 ? a : a + b;
}

Expr times(const Expr& a, const Expr& b) {
  if (a->op == Op::Constant && b->op == Op::Constant)
    return amount(a->real * b->real);
  return b->op == Op::Constant && b->real == 0 ? b : b->op == Op::Constant && b->real == 1 ? a : a * b;
}

using Weight = std::function<int(const Stmt& stmt, const Stmt* loop)>;

// Counters stand at the middle of their ranges, which is exact for triangles.
class Estimator {
public:
  Estimator(const VarSet& unknown, Weight weight) : unknown_(unknown), weight_(std::move(weight)) {}

  Expr enter(const Stmt& loop) {
    if (loop.kind != Kind::For)
      return integer(unknown_trips);
    const Expr begin = rewrite(loop.begin, substituting(middles_)), end = rewrite(loop.end, substituting(middles_));
    const auto is_known = [&](const Expr& bound) { return !may_trap(bound) && !mentions(bound, unknown_); };
    const Expr trips = Polynomial(end - begin).to_expr();
    middles_.erase(loop.var);
    if (is_known(begin) && is_known(end))
      middles_[loop.var] = begin + trips / integer(2);
    return is_known(trips) ? max(trips, integer(0)) : integer(unknown_trips);
  }

  Expr total(Stmts stmts, const Stmt* loop = nullptr) {
    Expr sum = amount(0);
    for (const Stmt& stmt : stmts) {
      if (is_loop(stmt)) {
        const Expr trips = cast(Type::F64, enter(stmt));
        sum = plus(sum, times(trips, total(stmt.body, &stmt)));
      } else if (stmt.kind == Kind::If) {
        const bool on_cpu = same(stmt.value, on_device());
        sum = plus(sum, plus(on_cpu ? amount(0) : total(stmt.body, loop), total(stmt.otherwise, loop)));
      } else {
        sum = plus(sum, amount(weight_(stmt, loop)));
      }
    }
    return sum;
  }

private:
  const VarSet& unknown_;
  Weight weight_;
  Substitution middles_;
};

void visit_at_depth(Stmts stmts, int depth, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& stmt : stmts) {
    if (depth == 0 && stmt.body.empty())
      visit(stmt);
    visit_at_depth(stmt.body, depth - (is_loop(stmt) ? 1 : 0), visit);
    visit_at_depth(stmt.otherwise, depth, visit);
  }
}

} // namespace

int operations_in(const Expr& expr) {
  if (expr->op == Op::Element)
    return 1;
  int count = expr->op == Op::Call                         ? (expr->name == "fabs"   ? 1
                                                              : expr->name == "sqrt" ? 12
                                                                                     : 100)
              : expr->op == Op::Div || expr->op == Op::Mod ? 12
              : expr->op > Op::Cast                        ? 1
                                                           : 0;
  for (const Expr& operand : expr->operands)
    count += operations_in(operand);
  return count;
}

Expr work_of(Stmts stmts, const VarSet& unknown, bool as_written) {
  return Estimator(unknown,
                   [&](const Stmt& stmt, const Stmt* loop) {
                     // A plain loop waits for each addition of a floating-point sum, and gains that much more.
                     const bool waits = as_written && loop != nullptr && stmt.target &&
                                        !(loop->var && mentions(stmt.target, loop->var)) &&
                                        is_real(stmt.target->type) && added_to(stmt.target, stmt.value);
                     return stmt.kind == Kind::Assume || !stmt.value ? 0 : operations_in(stmt.value) + (waits ? 60 : 1);
                   })
      .total(stmts);
}

Expr launches_of(Stmts driver, const VarSet& unknown) {
  return Estimator(unknown,
                   [](const Stmt& stmt, const Stmt*) { return stmt.kernel && !stmt.kernel->sequential ? 1 : 0; })
      .total(driver);
}

Expr typical_trips(const std::vector<const Stmt*>& nest, const VarSet& unknown) {
  Estimator estimator(unknown, nullptr);
  Expr trips;
  for (const Stmt* loop : nest)
    trips = estimator.enter(*loop);
  return trips;
}

Stride stride_along(const Expr& element, const Var& counter) {
  if (!mentions(element, counter))
    return Stride::None;
  // Away from its edges, a clamped or periodic subscript follows the counter.
  const Expr inside = rewrite(linear_subscript(element), [&](const Expr& node) {
    if (node->type != Type::Index ||
        (node->op != Op::Select && node->op != Op::Min && node->op != Op::Max && node->op != Op::Mod))
      return node;
    const auto follows = std::find_if(node->operands.begin() + (node->op == Op::Select ? 1 : 0), node->operands.end(),
                                      [&](const Expr& operand) { return mentions(operand, counter); });
    return follows != node->operands.end() ? *follows : node;
  });
  const std::optional<Polynomial> stride = stride_of(inside, counter);
  const std::int64_t elements = stride ? std::abs(stride->constant().value_or(1000)) : 1000;
  return elements <= 2 ? Stride::Unit : Stride::Far;
}

void for_each_deepest(Stmts stmts, const std::function<void(const Stmt&)>& visit) {
  visit_at_depth(stmts, loop_depth(stmts), visit);
}

int lane_cost(Stmts stmts, const Var& counter) {
  int cost = 0;
  for_each_deepest(stmts, [&](const Stmt& stmt) {
    for_each_node(stmt, [&](const Expr& node) {
      if (node->op == Op::Element && stride_along(node, counter) == Stride::Far)
        ++cost;
    });
  });
  return cost;
}

} // namespace weft::analysis
