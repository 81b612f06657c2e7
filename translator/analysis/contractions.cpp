#include "analysis/contractions.h"

#include "analysis/footprints.h"
#include "analysis/polynomial.h"
#include "analysis/reductions.h"

#include <algorithm>
#include <ranges>

namespace weft::analysis {
using namespace ir;

namespace {

// The compiler unrolls shorter loops, and a register tile would be mostly padding.
constexpr std::int64_t least_rows = 4, least_columns = 8, least_depth = 4;

bool uses(const Expr& expr, const Expr& part) {
  return any_node(expr, [&](const Expr& node) { return same(node, part); });
}

// The same value from operators that vectors have.
Expr in_operators(const Expr& node) {
  if (node->op == Op::Min || node->op == Op::Max)
    return select(node->op == Op::Min ? less(node[1], node[0]) : less(node[0], node[1]), node[1], node[0]);
  if (node->op == Op::Call && (node->name == "fmin" || node->name == "fmax")) {
    const Expr second_wins = node->name == "fmin" ? less(node[1], node[0]) : less(node[0], node[1]);
    return select(either(second_wins, unequal(node[0], node[0])), node[1], node[0]);
  }
  if (node->op == Op::Call && node->name == "fabs") {
    const Expr zero = number(0, node->type);
    return select(at_most(node[0], zero), zero - node[0], node[0]);
  }
  return node;
}

class Matcher {
public:
  Matcher(const Setting& setting, const Stmt& nest) : setting_(setting), nest_(nest), scope_(nest) {}

  std::optional<Match> match(const Var& axis) {
    const Stmt* stmt = &nest_;
    for (; stmt->body.size() == 1 && stmt->otherwise.empty() && stmt->kind != Kind::While; stmt = stmt->body.data())
      headers_.push_back(stmt);
    if (stmt->kind != Kind::Assign || !stmt->target->array || !suits_vectors(*stmt))
      return std::nullopt;
    match_.update = *stmt;
    c_.target = stmt->target;
    std::vector<const Stmt*> outputs;
    for (const Stmt* header : headers_)
      if (header->kind == Kind::For)
        (mentions(c_.target, header->var) ? outputs : depth_).push_back(header);
    if (outputs.size() < 2 || depth_.empty())
      return std::nullopt;

    const auto contiguous = std::ranges::find_if(outputs, [&](const Stmt* loop) {
      const std::optional<Polynomial> stride = stride_of(linear_subscript(c_.target), loop->var);
      return stride && stride->constant() == 1;
    });
    columns_ = contiguous != outputs.end() ? *contiguous : outputs.back();
    // The kernel takes a tile's row for contiguous if its first two elements are.
    const bool is_even = std::ranges::all_of(c_.target->operands,
                                             [&](const Expr& e) { return stride_of(e, columns_->var).has_value(); });
    if (!is_even || (c_.target->array->storage == Storage::Rows && mentions(c_.target[0], columns_->var)))
      return std::nullopt;
    std::erase(outputs, columns_);
    const auto rows = std::find_if(outputs.rbegin(), outputs.rend(), [&](const Stmt* loop) {
      rows_ = loop;
      return (!axis || axis == loop->var || axis == columns_->var) && find_operands(stmt->value);
    });
    if (rows == outputs.rend() || is_too_small() || !only_folds())
      return std::nullopt;
    std::erase(outputs, rows_);
    for (const Stmt* loop : outputs)
      match_.batch.push_back(with_body(*loop, {}));
    const bool is_box = std::ranges::all_of(headers_, [&](const Stmt* header) {
      return header->kind == Kind::For && scope_.is_invariant(header->begin) && scope_.is_invariant(header->end);
    });
    if (is_box)
      take_box();
    return is_box || (outputs.empty() && depth_.size() == 1 && take_convex_set()) ? std::optional(match_)
                                                                                  : std::nullopt;
  }

private:
  [[nodiscard]] bool suits_vectors(const Stmt& stmt) const {
    const Type type = stmt.target->type;
    const bool has_local_array =
        any_node(stmt.value, [](const Expr& node) { return node->array && node->array->storage == Storage::Local; });
    return (size_of(type) == 4 || size_of(type) == 8) && type != Type::Index && !has_local_array &&
           !(is_real(type) && setting_.options.exact);
  }

  [[nodiscard]] bool is_too_small() const {
    std::int64_t depth = 1;
    for (const Stmt* loop : depth_)
      depth *= std::min(constant_trips(*loop).value_or(least_depth), least_depth);
    return constant_trips(*rows_).value_or(least_rows) < least_rows ||
           constant_trips(*columns_).value_or(least_columns) < least_columns || depth < least_depth;
  }

  // x + alpha * a * w * b is x + (alpha * a * w) * b, whose first factor is packed once.
  [[nodiscard]] Expr regrouped(const Expr& value) const {
    const Expr added = added_to(c_.target, value);
    if (!added || added->type != value->type || factors_of(added).size() < 3)
      return value;
    Expr sides[2];
    for (const Expr& factor : factors_of(added)) {
      Expr& side = sides[mentions(factor, columns_->var) ? 1 : 0];
      side = side ? side * factor : factor;
    }
    // Another grouping of signed integers might overflow.
    return sides[0] && sides[1] && (is_real(value->type) || !is_signed(value->type)) ? c_.target + sides[0] * sides[1]
                                                                                     : value;
  }

  bool find_operands(const Expr& value) {
    c_.left = c_.right = {};
    c_.sum = make_var("sum", value->type);
    c_.a = make_var("a", value->type);
    c_.b = make_var("b", value->type);
    c_.update = abstracted(regrouped(value));
    const auto has_depth = [&](const Expr& operand) {
      return std::ranges::any_of(depth_, [&](const Stmt* loop) { return mentions(operand, loop->var); });
    };
    return c_.update && c_.left && c_.right && mentions(c_.update, c_.sum) && mentions(c_.left, rows_->var) &&
           has_depth(c_.left) && has_depth(c_.right);
  }

  // The value in terms of the target and the two operands. Null unless vectors can compute that.
  Expr abstracted(const Expr& expr) {
    const Type type = c_.target->type;
    if (same(expr, c_.target))
      return c_.sum;
    const bool by_column = mentions(expr, columns_->var);
    if (!uses(expr, c_.target) && !(by_column && mentions(expr, rows_->var))) {
      if (expr->type != type || (scope_.is_invariant(expr) && !may_trap(expr)))
        return expr->type == type ? expr : Expr();
      Expr& operand = by_column ? c_.right : c_.left;
      operand = operand ? operand : expr;
      return same(operand, expr) ? Expr(by_column ? c_.b : c_.a) : Expr();
    }
    const Expr node = in_operators(expr);
    const bool is_arithmetic = node->op == Op::Neg || (node->op >= Op::Add && node->op <= Op::Mul) ||
                               (node->op == Op::Div && is_real(type)) ||
                               (node->op >= Op::BitAnd && node->op <= Op::BitXor) || node->op == Op::Select;
    const bool is_test = is_comparison(node->op) || node->op == Op::And || node->op == Op::Or;
    if (!(is_arithmetic && node->type == type) && !is_test)
      return {};
    std::vector<Expr> operands;
    for (const Expr& operand : node->operands)
      if (!operands.emplace_back(abstracted(operand)))
        return {};
    const VarSet vectors = {c_.sum, c_.a, c_.b};
    if (node->op == Op::Select && !(mentions(operands[1], vectors) && mentions(operands[2], vectors)))
      return {};
    return with_operands(node, std::move(operands));
  }

  // Whether the only dependences are those of each element's own fold.
  [[nodiscard]] bool only_folds() const {
    const Model model(setting_.affine, nest_, setting_.context);
    return std::ranges::all_of(model.dependences(), [&](const Dependence& dependence) {
      isl::map own = dependence.iterations;
      if (!same(dependence.from->element, c_.target) || !same(dependence.to->element, c_.target))
        return false;
      for (std::size_t d = 0; d < dependence.from->loops.size(); ++d)
        own = mentions(c_.target, dependence.from->loops[d]->var) ? with_equal(own, d, d) : own;
      return own.is_equal(dependence.iterations);
    });
  }

  // Several loops of depth become one, which counts through them in their order.
  void take_box() {
    c_.rows = {rows_->var, {rows_->begin, rows_->end}};
    c_.columns = {columns_->var, {columns_->begin, columns_->end}};
    c_.depth = {depth_[0]->var, {depth_[0]->begin, depth_[0]->end}};
    if (depth_.size() == 1)
      return;
    const Var flat = make_var("k", Type::Index);
    Substitution counters;
    Expr size = integer(1);
    for (const Stmt* loop : std::views::reverse(depth_)) {
      const Expr trips = max(loop->end - loop->begin, integer(0));
      counters[loop->var] = loop->begin + (loop == depth_[0] ? flat / size : binary(Op::Mod, flat / size, trips));
      size = size * trips;
    }
    c_.depth = {flat, {integer(0), size}};
    c_.left = rewrite(c_.left, substituting(counters));
    c_.right = rewrite(c_.right, substituting(counters));
  }

  std::optional<Interval> interval_of(const Var& counter, const isl::set& points, const isl::set& context) {
    const isl::set values = points.unbind_params(setting_.affine.ids_of({counter}));
    const auto range = range_of(values, 0);
    if (!range)
      return std::nullopt;
    const isl::set known = context.intersect(values.params());
    return Interval{setting_.affine.to_expr(range->first, known),
                    setting_.affine.to_expr(range->second.add_constant(1), known)};
  }

  bool take_convex_set() {
    Affine& affine = setting_.affine;
    const Var i = rows_->var, j = columns_->var, k = depth_[0]->var;
    scope_.counters = {i, j, k};
    isl::set written = affine.anything();
    for (const Stmt* header : headers_) {
      const Truth truth =
          header->kind == Kind::For ? affine.iterations(*header, scope_) : affine.condition(header->value, scope_);
      if (!truth.exact)
        return false;
      written = written.intersect(truth.may);
    }
    const isl::set& context = setting_.context;
    const isl::set points(relaxed(written.intersect(context)).polyhedral_hull());
    if (points.is_empty() || !points.intersect(context).is_subset(written))
      return false;
    const auto rows = interval_of(i, affine.without(points, {j, k}), context),
               columns = interval_of(j, affine.without(points, {i, k}), context),
               depth = interval_of(k, affine.without(points, {i, j}), context),
               row_columns = interval_of(j, affine.without(points, {k}), context),
               element_depth = interval_of(k, points, context);
    if (!rows || !columns || !depth || !row_columns || !element_depth)
      return false;
    // Slopes other than 1 leave rows or elements without iterations, where these intervals would mean nothing.
    const isl::set elements = affine.without(points, {k}), any = affine.without(points, {i, j, k});
    for (const isl::set& shadow : {elements, affine.without(elements, {j})})
      if (!relaxed(shadow).is_subset(shadow))
        return false;

    c_.rows = {i, *rows};
    c_.columns = {j, *columns};
    c_.depth = {k, *depth};
    match_.any = affine.to_expr(any, context);
    match_.row_columns = *row_columns;
    match_.element_depth = *element_depth;
    const isl::set box =
        box_around(points.unbind_params(affine.ids_of({i, j, k}))).bind(affine.ids_of({i, j, k})).intersect(context);
    if (!box.is_subset(points))
      describe_shape(points, box);
    return true;
  }

  void describe_shape(const isl::set& points, const isl::set& box) {
    Affine& affine = setting_.affine;
    const std::vector<Var> counters = {c_.rows.counter, c_.columns.counter, c_.depth.counter};
    const auto wherever_used = [&](const Var& other) {
      return affine.to_expr(affine.without(points, {other}), affine.without(box, {other}));
    };
    c_.left = select(wherever_used(counters[1]), c_.left, number(0, c_.left->type));
    c_.right = select(wherever_used(counters[0]), c_.right, number(0, c_.right->type));
    const auto& [first, end] = match_.element_depth;
    c_.own_depth = {first, select(wherever_used(counters[2]), end, first)};

    Expr within = boolean(true);
    for (std::size_t side = 0; side < counters.size(); ++side) {
      const Var& counter = counters[side];
      const Interval& range = c_.tile.at(side) = {make_var(counter->name + "_first", Type::Index),
                                                  make_var(counter->name + "_past", Type::Index)};
      within = both(within, both(at_most(range.begin, counter), less(counter, range.end)));
    }
    const isl::set tile = affine.condition(within, scope_).may;
    c_.meets = affine.to_expr(relaxed(affine.without(points.intersect(tile), counters)),
                              relaxed(affine.without(box.intersect(tile), counters)));
  }

  const Setting& setting_;
  const Stmt& nest_;
  Scope scope_;
  std::vector<const Stmt*> headers_, depth_;
  const Stmt *rows_ = nullptr, *columns_ = nullptr;
  Match match_;
  Contraction& c_ = match_.contraction;
};

} // namespace

std::optional<Match> match_contraction(const Setting& setting, const Stmt& nest, const Var& axis) {
  return loop_depth(nest) >= 3 ? Matcher(setting, nest).match(axis) : std::nullopt;
}

bool may_contract(Stmts stmts) {
  return any_stmt(stmts, [](const Stmt& loop) {
    return loop.kind == Kind::For && any_stmt(loop.body, [&](const Stmt& stmt) {
             return stmt.target && !mentions(stmt.target, loop.var) &&
                    (uses(stmt.value, stmt.target) || contains(loop.body, Kind::If)) && effects_of(loop).uses_memory();
           });
  });
}

std::vector<Expr> factors_of(const Expr& product) {
  if (product->op != Op::Mul && product->op != Op::Neg)
    return {product};
  std::vector<Expr> factors = factors_of(product[0]);
  std::ranges::copy(product->op == Op::Neg ? std::vector{number(-1, product->type)} : factors_of(product[1]),
                    std::back_inserter(factors));
  return factors;
}

} // namespace weft::analysis
