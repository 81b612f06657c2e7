#include "analysis/intervals.h"

#include "analysis/footprints.h"

namespace weft::analysis {

using namespace ir;

namespace {

using Ranges = std::map<Var, Bounds, ById>;

std::optional<Bounds> evaluate(const Expr& expr, const Ranges& counters, const Scope& scope) {
  if (scope.is_invariant(expr) && !may_trap(expr))
    return Bounds{expr, expr, true};
  if (expr->var && counters.contains(expr->var))
    return counters.at(expr->var);
  if (expr->op == Op::Neg && expr->type == Type::Index) {
    const auto a = evaluate(expr[0], counters, scope);
    return a ? std::optional(Bounds{negate(a->greatest), negate(a->least), a->reached}) : std::nullopt;
  }
  // (i * a) * b is i * (a * b), which needs one test of a sign.
  if (expr->op == Op::Mul && expr->type == Type::Index && expr[0]->op == Op::Mul && scope.is_invariant(expr[1]) &&
      scope.is_invariant(expr[0][1]))
    return evaluate(expr[0][0] * (expr[0][1] * expr[1]), counters, scope);
  if (expr->type != Type::Index || expr->operands.size() < 2 || expr->op == Op::Element)
    return std::nullopt;
  const Expr &left = expr[expr->operands.size() - 2], &right = expr->operands.back();
  const auto a = evaluate(left, counters, scope), b = evaluate(right, counters, scope);
  if (!a || !b)
    return std::nullopt;
  VarSet shared = variables_of(left);
  std::erase_if(shared, [&](const Var& var) { return !counters.contains(var) || !mentions(right, var); });
  const bool reached = a->reached && b->reached && shared.empty();
  switch (expr->op) {
  case Op::Add:
  case Op::Min:
  case Op::Max:
    return Bounds{binary(expr->op, a->least, b->least), binary(expr->op, a->greatest, b->greatest), reached};
  case Op::Select: return Bounds{min(a->least, b->least), max(a->greatest, b->greatest), false};
  case Op::Sub: return Bounds{a->least - b->greatest, a->greatest - b->least, reached};
  case Op::Mul: {
    const Expr p = a->least * b->least, q = a->least * b->greatest, r = a->greatest * b->least,
               s = a->greatest * b->greatest;
    return Bounds{min(min(p, q), min(r, s)), max(max(p, q), max(r, s)), reached};
  }
  case Op::Mod: {
    const Expr size = max(max(b->greatest, negate(b->least)), integer(1)) - 1;
    return Bounds{select(less(a->least, integer(0)), negate(size), integer(0)), size, false};
  }
  case Op::Div:
  case Op::FloorDiv:
    if (right->op == Op::Constant && right->integer > 0)
      return Bounds{binary(expr->op, a->least, right), binary(expr->op, a->greatest, right), reached};
    return std::nullopt;
  default: return std::nullopt;
  }
}

} // namespace

std::optional<Bounds> bounds_of(Affine& affine, const Expr& index, const Site& site, const Scope& scope) {
  if (loads(index))
    return std::nullopt;
  std::vector<Var> used, unused;
  for (const Var& counter : site.counters())
    (mentions(index, counter) ? used : unused).push_back(counter);
  const isl::set iterations = affine.without(site.domain, unused).unbind_params(affine.ids_of(used));
  const bool is_box = box_around(iterations).is_subset(iterations);
  Ranges counters;
  for (unsigned d = 0; d < used.size(); ++d)
    if (const auto range = range_of(iterations, d))
      counters[used[d]] = {affine.to_expr(range->first, iterations.params()),
                           affine.to_expr(range->second, iterations.params()), is_box};
  return evaluate(index, counters, scope);
}

} // namespace weft::analysis
