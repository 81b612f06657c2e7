#include "analysis/affine.h"

#include <algorithm>
#include <isl/ast.h>
#include <isl/local_space.h>
#include <isl/options.h>
#include <limits>

namespace weft::analysis {

using namespace ir;

namespace {

// About a second of work.
constexpr unsigned long operation_budget = 12'000'000;

bool is_integer_constant(const Expr& expr) { return expr->op == Op::Constant; }

// An invariant may be evaluated before the test that kept its divisor from being zero.
Expr safe_anywhere(const Expr& symbol) {
  return rewrite(symbol, [](const Expr& node) {
    if ((node->op != Op::Div && node->op != Op::Mod) || is_real(node->type) || !may_trap(node))
      return node;
    return select(equal(node[1], number(0, node->type)), number(0, node->type), node);
  });
}

} // namespace

Affine::Affine() : ctx_(isl_ctx_alloc(), isl_ctx_free) {
  isl_options_set_on_error(ctx_.get(), ISL_ON_ERROR_CONTINUE);
  isl_options_set_ast_build_detect_min_max(ctx_.get(), 1);
  isl_ctx_set_max_operations(ctx_.get(), operation_budget);
}

void Affine::renew_budget() {
  isl_ctx_reset_error(ctx_.get());
  isl_ctx_reset_operations(ctx_.get());
}

isl::set Affine::anything() const { return isl::set::universe(isl::space::unit(ctx())); }

isl::id Affine::id_of(const Expr& symbol) {
  std::size_t position = symbols_.size();
  if (symbol->var)
    position = variables_.try_emplace(symbol->var, position).first->second;
  else
    position =
        std::ranges::find_if(symbols_, [&](const Expr& known) { return same(known, symbol); }) - symbols_.begin();
  if (position == symbols_.size())
    symbols_.push_back(symbol);
  return isl::manage(isl_id_alloc(ctx_.get(), ("p" + std::to_string(position)).c_str(), nullptr));
}

isl::multi_id Affine::ids_of(const std::vector<Var>& vars, const std::string& tuple) {
  isl::id_list ids(ctx(), static_cast<int>(vars.size()));
  for (const Var& var : vars)
    ids = ids.add(id_of(var));
  const isl::space unit = isl::space::unit(ctx());
  return isl::multi_id(tuple.empty() ? unit.add_unnamed_tuple(vars.size()) : unit.add_named_tuple(tuple, vars.size()),
                       ids);
}

isl::pw_aff Affine::symbol(const Expr& symbol) { return isl::pw_aff::param_on_domain(anything(), id_of(symbol)); }

isl::pw_aff Affine::constant(std::int64_t value) const { return anything().pw_aff_on_domain(isl::val(ctx(), value)); }

std::optional<isl::pw_aff> Affine::convert(const Expr& index, const Scope& scope) {
  if (index->op == Op::Constant)
    return constant(index->integer);
  if (index->var && scope.counters.contains(index->var))
    return symbol(index);
  const auto structural = [&]() -> std::optional<isl::pw_aff> {
    if (index->op == Op::Select) {
      const Truth test = condition(index[0], scope);
      const auto then = convert(index[1], scope), otherwise = convert(index[2], scope);
      if (!test.exact || !then || !otherwise)
        return std::nullopt;
      return then->intersect_params(test.may).union_add(otherwise->intersect_params(test.may.complement()));
    }
    const bool binary =
        (index->op >= Op::Add && index->op <= Op::FloorDiv) || index->op == Op::Min || index->op == Op::Max;
    const auto a = binary || index->op == Op::Neg ? convert(index[0], scope) : std::nullopt;
    const auto b = binary && a ? convert(index[1], scope) : a;
    if (!a || !b)
      return std::nullopt;
    const bool by_constant = binary && is_integer_constant(index[1]) && index[1]->integer > 0;
    switch (index->op) {
    case Op::Neg: return a->neg();
    case Op::Add: return a->add(*b);
    case Op::Sub: return a->sub(*b);
    case Op::Min: return a->min(*b);
    case Op::Max: return a->max(*b);
    case Op::Mul:
      return is_integer_constant(index[0]) || is_integer_constant(index[1]) ? std::optional(a->mul(*b)) : std::nullopt;
    case Op::Div: return by_constant ? std::optional(a->tdiv_q(*b)) : std::nullopt;
    case Op::Mod: return by_constant ? std::optional(a->tdiv_r(*b)) : std::nullopt;
    default: return by_constant ? std::optional(a->div(*b).floor()) : std::nullopt;
    }
  };
  if (auto value = structural())
    return value;
  return scope.is_invariant(index) ? std::optional(symbol(index)) : std::nullopt;
}

Truth Affine::compare(Op op, const Expr& a, const Expr& b, const Scope& scope) {
  // a < min(x, y) is two constraints: the set stays convex, and one of them may be all that is known.
  const bool below = op == Op::Lt || op == Op::Le;
  if (below && b->op == Op::Min)
    return condition(both(binary(op, a, b[0]), binary(op, a, b[1])), scope);
  if (below && a->op == Op::Max)
    return condition(both(binary(op, a[0], b), binary(op, a[1], b)), scope);
  const auto x = convert(a, scope), y = convert(b, scope);
  if (!x || !y)
    return {anything(), anything().complement(), false};
  const isl::set holds = op == Op::Lt   ? x->lt_set(*y)
                         : op == Op::Le ? x->le_set(*y)
                         : op == Op::Gt ? x->gt_set(*y)
                         : op == Op::Ge ? x->ge_set(*y)
                         : op == Op::Eq ? x->eq_set(*y)
                                        : x->ne_set(*y);
  return {holds, holds};
}

Truth Affine::condition(const Expr& test, const Scope& scope) {
  if (test->op == Op::Not) {
    const Truth inner = condition(test[0], scope);
    return {inner.must.complement(), inner.may.complement(), inner.exact};
  }
  if (test->op == Op::And || test->op == Op::Or) {
    const Truth a = condition(test[0], scope), b = condition(test[1], scope);
    const auto join = [&](const isl::set& x, const isl::set& y) {
      return test->op == Op::And ? x.intersect(y) : x.unite(y).coalesce();
    };
    return {join(a.may, b.may), join(a.must, b.must), a.exact && b.exact};
  }
  if (is_comparison(test->op) && test[0]->type == Type::Index)
    return compare(test->op, test[0], test[1], scope);
  return compare(Op::Gt, cast(Type::Index, test), integer(0), scope);
}

Truth Affine::iterations(const Stmt& loop, const Scope& scope) {
  return condition(both(at_most(loop.begin, loop.var), less(loop.var, loop.end)), scope);
}

isl::set Affine::inside(const Stmt& stmt, const isl::set& context, bool otherwise) {
  Scope scope(stmt);
  if (stmt.kind == Kind::If)
    return context.intersect(condition(otherwise ? invert(stmt.value) : stmt.value, scope).may);
  if (stmt.kind != Kind::For)
    return context;
  scope.counters.insert(stmt.var);
  return context.intersect(iterations(stmt, scope).may);
}

isl::set Affine::without(isl::set set, const std::vector<Var>& counters) {
  for (const Var& counter : counters)
    set = set.project_out_param(id_of(counter));
  return set;
}

isl::set Affine::only_invariants(isl::set set, const Scope& scope) const {
  for (int k = isl_set_dim(set.get(), isl_dim_param) - 1; k >= 0; --k)
    if (!scope.is_invariant(symbols_.at(std::stoul(isl_set_get_dim_name(set.get(), isl_dim_param, k) + 1))))
      set = isl::manage(isl_set_project_out(set.release(), isl_dim_param, k, 1));
  return set;
}

Expr Affine::simplified(const Expr& expr, const isl::set& context) {
  const Scope outside(Block{});
  Expr result = expr;
  if (expr->type == Type::Bool) {
    if (const Truth truth = condition(expr, outside); truth.exact)
      result = to_expr(truth.may, context);
  } else if (const auto value = convert(expr, outside)) {
    result = to_expr(*value, context);
  }
  return node_count(result) < node_count(expr) ? result : expr;
}

Expr Affine::to_expr(const isl::pw_aff& value, const isl::set& context) {
  const isl::pw_aff simple = value.intersect_params(context).coalesce().gist_params(context).coalesce();
  if (simple.n_piece() == 0)
    return integer(0);
  return to_expr(isl::ast_build::from_context(isl::set::universe(simple.domain().space())).expr_from(simple));
}

Expr Affine::to_expr(const isl::set& condition, const isl::set& context) {
  if (condition.is_disjoint(context) || context.is_subset(condition))
    return boolean(!condition.is_disjoint(context));
  const isl::set simple = isl::manage(isl_set_compute_divs(condition.copy())).coalesce().gist(context).coalesce();
  return cast(Type::Bool, to_expr(isl::ast_build::from_context(isl::set::universe(simple.space())).expr_from(simple)));
}

Expr Affine::to_expr(const isl::ast_expr& expr) {
  if (expr.isa<isl::ast_expr_id>())
    return safe_anywhere(symbols_.at(std::stoul(expr.as<isl::ast_expr_id>().id().name().substr(1))));
  if (expr.isa<isl::ast_expr_int>()) {
    const isl::val value = expr.as<isl::ast_expr_int>().val();
    if (value.abs().gt(std::numeric_limits<long>::max()))
      throw isl::exception("a constant does not fit 64 bits");
    return integer(value.num_si());
  }
  const auto operation = expr.as<isl::ast_expr_op>();
  std::vector<Expr> operands;
  for (unsigned k = 0; k < operation.n_arg(); ++k)
    operands.push_back(to_expr(operation.arg(static_cast<int>(k))));
  const auto fold = [&](Op op) {
    const Type type = op == Op::And || op == Op::Or ? Type::Bool : Type::Index;
    Expr result = cast(type, operands[0]);
    for (std::size_t k = 1; k < operands.size(); ++k)
      result = binary(op, result, cast(type, operands[k]));
    return result;
  };
  switch (isl_ast_expr_op_get_type(expr.get())) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then: return fold(Op::And);
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else: return fold(Op::Or);
  case isl_ast_expr_op_max: return fold(Op::Max);
  case isl_ast_expr_op_min: return fold(Op::Min);
  case isl_ast_expr_op_minus: return negate(operands[0]);
  case isl_ast_expr_op_add: return fold(Op::Add);
  case isl_ast_expr_op_sub: return fold(Op::Sub);
  case isl_ast_expr_op_mul: return fold(Op::Mul);
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_pdiv_q: return fold(Op::Div);
  case isl_ast_expr_op_fdiv_q: return fold(Op::FloorDiv);
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r: return fold(Op::Mod);
  case isl_ast_expr_op_cond:
  case isl_ast_expr_op_select: return select(cast(Type::Bool, operands[0]), operands[1], operands[2]);
  case isl_ast_expr_op_eq: return fold(Op::Eq);
  case isl_ast_expr_op_le: return fold(Op::Le);
  case isl_ast_expr_op_lt: return fold(Op::Lt);
  case isl_ast_expr_op_ge: return fold(Op::Ge);
  case isl_ast_expr_op_gt: return fold(Op::Gt);
  default: throw isl::exception("an unexpected operation");
  }
}

isl::set relaxed(const isl::set& set) { return isl::manage(isl_set_remove_divs(set.copy())).coalesce(); }

std::optional<std::pair<isl::pw_aff, isl::pw_aff>> range_of(const isl::set& set, unsigned dimension) {
  isl_set* line = isl_set_project_out(set.copy(), isl_dim_set, dimension + 1, set.tuple_dim() - dimension - 1);
  const isl::set values = relaxed(isl::manage(isl_set_project_out(line, isl_dim_set, 0, dimension)));
  if (isl_set_is_bounded(values.get()) != isl_bool_true)
    return std::nullopt;
  return std::pair(isl::manage(isl_set_dim_min(values.copy(), 0)), isl::manage(isl_set_dim_max(values.copy(), 0)));
}

isl::pw_aff dimension_of(const isl::set& set, unsigned dimension) {
  return isl::manage(
      isl_pw_aff_var_on_domain(isl_local_space_from_space(set.space().release()), isl_dim_set, dimension));
}

isl::pw_aff on_space_of(const isl::set& set, const isl::pw_aff& value) { return value.insert_domain(set.space()); }

} // namespace weft::analysis
