#include "transform/products.h"

#include "analysis/contractions.h"
#include "analysis/polynomial.h"
#include "analysis/reductions.h"
#include "transform/accumulators.h"
#include "transform/distribute.h"

#include <algorithm>

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

constexpr int max_inlined_nodes = 80;

// alpha * a * b
struct Term {
  Expr alpha;
  std::vector<Expr> elements;
};

bool gather_terms(const Expr& sum, const Expr& sign, const Scope& scope, std::vector<Term>& terms) {
  if (sum->op == Op::Add || sum->op == Op::Sub)
    return gather_terms(sum[0], sign, scope, terms) &&
           gather_terms(sum[1], sum->op == Op::Sub ? negate(sign) : sign, scope, terms);
  Term& term = terms.emplace_back(Term{sign, {}});
  for (const Expr& factor : factors_of(sum)) {
    if (factor->op == Op::Element)
      term.elements.push_back(factor);
    else if (scope.is_invariant(factor))
      term.alpha = term.alpha->op == Op::Constant && term.alpha->real == 1 ? factor : term.alpha * factor;
    else
      return false;
  }
  return term.elements.size() == 2;
}

// The floating-point products that a statement adds to its target, if that is all that it does.
std::vector<Term> terms_of(const Stmt& stmt, const Scope& scope) {
  std::vector<Term> terms;
  const bool has_blas = stmt.kind == Kind::Assign && (stmt.target->type == Type::F32 || stmt.target->type == Type::F64);
  const Expr sum = has_blas ? added_to(stmt.target, stmt.value) : Expr();
  return sum && sum->type == stmt.target->type && gather_terms(sum, real(1, sum->type), scope, terms)
             ? terms
             : std::vector<Term>{};
}

// One nest for each product in the sum of a perfect nest.
Block by_terms(const Stmt& nest, const Scope& scope) {
  Block nests;
  if (nest.body.size() == 1 && nest.otherwise.empty()) {
    for (Stmt& inner : by_terms(nest.body[0], scope))
      nests.push_back(with_body(nest, {std::move(inner)}));
    return nests;
  }
  for (const auto& [alpha, elements] : terms_of(nest, scope)) {
    const bool unscaled = alpha->op == Op::Constant && alpha->real == 1;
    nests.push_back(
        assign(nest.target, nest.target + (unscaled ? elements[0] : alpha * elements[0]) * elements[1], nest.location));
  }
  return nests.size() > 1 ? nests : Block{nest};
}

std::optional<Matrix> as_matrix(const Expr& element, const Axis& rows, const Axis& columns, const Scope& scope) {
  const Storage storage = element->array->storage;
  Expr offset = linear_subscript(element);
  const auto down = stride_of(offset, rows.counter), across = stride_of(offset, columns.counter);
  if (element->field >= 0 || (storage != Storage::Program && storage != Storage::Temporary) || !down || !across ||
      down->is_zero() || across->is_zero())
    return std::nullopt;
  offset = rewrite(offset, substituting({{rows.counter, integer(0)}, {columns.counter, integer(0)}}));
  const Matrix matrix{element->array, offset, down->to_expr(), across->to_expr()};
  return scope.is_invariant(offset + matrix.row_stride + matrix.column_stride) ? std::optional(matrix) : std::nullopt;
}

std::optional<Product> for_library(const Match& match, const Scope& scope) {
  const Contraction& nest = match.contraction;
  const std::vector<Term> terms = terms_of(match.update, scope);
  if (terms.size() != 1 || nest.meets)
    return std::nullopt;
  const std::size_t left = mentions(terms[0].elements[0], nest.rows.counter) ? 0 : 1;
  const auto c = as_matrix(nest.target, nest.rows, nest.columns, scope),
             a = as_matrix(terms[0].elements[left], nest.rows, nest.depth, scope),
             b = as_matrix(terms[0].elements[1 - left], nest.depth, nest.columns, scope);
  if (!a || !b || !c)
    return std::nullopt;
  return Product{*c, *a, *b, nest.columns.range, nest.depth.range, terms[0].alpha};
}

// The kernel's loops run over rows, columns and depth, in that order.
Stmt as_launch(const Match& match, const Stmt& nest) {
  const Contraction& c = match.contraction;
  const auto loop = [&](const Axis& axis, const Interval& range, Stmt body) {
    return for_loop(axis.counter, range.begin, range.end, {std::move(body)}, nest.location);
  };
  Kernel kernel;
  kernel.loop = loop(c.rows, c.rows.range,
                     loop(c.columns, c.meets ? match.row_columns : c.columns.range,
                          loop(c.depth, c.meets ? match.element_depth : c.depth.range, match.update)));
  kernel.window.emplace().sides[1] = {c.columns.range, integer(0)};
  kernel.product = for_library(match, Scope(nest));
  kernel.pattern = terms_of(match.update, Scope(nest)).empty() ? "a contraction"
                   : c.meets                                   ? "a triangular matrix product"
                                                               : "a matrix product";
  Stmt result = launch(std::move(kernel));
  if (match.any && !is_constant(match.any, 1))
    result = if_then(match.any, {std::move(result)});
  result.location = nest.location;
  return result;
}

std::optional<Block> as_launches(const Setting& setting, const Stmt& piece, bool any_kind) {
  const Block nests = by_terms(piece, Scope(piece));
  Block launches;
  for (const Stmt& nest : nests) {
    const std::optional<Match> match = match_contraction(setting, nest);
    if (!match || !match->batch.empty() || (!any_kind && terms_of(match->update, Scope(nest)).empty()))
      return std::nullopt;
    launches.push_back(as_launch(*match, nest));
  }
  return launches;
}

bool is_one_assignment(const Stmt& stmt) {
  return stmt.kind == Kind::Assign ||
         (stmt.kind == Kind::If && stmt.body.size() == 1 && stmt.otherwise.empty() && is_one_assignment(stmt.body[0]));
}

// `const double aik = a[i][k];` only names an element.
void inline_named_values(Stmt& loop, const Effects& nest) {
  for (std::size_t k = 0; k < loop.body.size(); ++k) {
    const Stmt stmt = loop.body[k];
    const Effects inner = effects_of(std::span<const Stmt>(loop.body).subspan(k + 1));
    const bool serves_one = k + 2 == loop.body.size() && is_one_assignment(loop.body.back());
    // Elsewhere a value that is more than an element would be computed again and again.
    const bool is_stable = stmt.kind == Kind::Declare && k + 1 < loop.body.size() && !inner.changes(stmt.value) &&
                           !nest.changes(stmt.value) &&
                           (k + 2 == loop.body.size() || loop.body[k + 1].kind == Kind::Declare || stmt.value->array);
    if (stmt.kind == Kind::Declare && !inner.assigned.contains(stmt.var) &&
        node_count(stmt.value) < max_inlined_nodes && (serves_one || is_stable)) {
      loop.body.erase(loop.body.begin() + static_cast<std::ptrdiff_t>(k--));
      substitute(loop.body, stmt.var, stmt.value);
    } else if (stmt.kind == Kind::For) {
      inline_named_values(loop.body[k], nest);
    }
  }
}

// The test has read the target and all that the new value needs, so storing either way touches nothing new.
Block as_selection(Stmt stmt) {
  const Stmt* update = stmt.kind == Kind::If && stmt.otherwise.empty() && stmt.body.size() == 1 &&
                               stmt.body[0].kind == Kind::Assign && is_comparison(stmt.value->op)
                           ? stmt.body.data()
                           : nullptr;
  for (const std::size_t side : {0, 1})
    if (update != nullptr && same(stmt.value[side], update->target) && same(stmt.value[1 - side], update->value))
      return {assign(update->target, select(stmt.value, update->value, update->target), update->location)};
  return {std::move(stmt)};
}

} // namespace

void expose_updates(Stmt& nest) {
  inline_named_values(nest, effects_of(nest));
  expand(nest.body, as_selection);
}

std::optional<Block> extract_products(const Setting& setting, const Stmt& nest, Stretch& stretch, bool any_kind) {
  if (nest.kind != Kind::For || loop_depth(nest) != 3 || !may_contract(nest))
    return std::nullopt;
  Stmt prepared = nest;
  expose_updates(prepared);
  const auto has_product = [&, scope = Scope(prepared)](const Stmt& loop) {
    return any_stmt(loop, [&](const Stmt& stmt) {
      return any_kind ? stmt.target && loads(stmt.value) : !terms_of(stmt, scope).empty();
    });
  };
  if (!has_product(prepared))
    return std::nullopt;
  accumulate_in_memory(
      setting, prepared, [&](const Setting& inside, const std::vector<const Stmt*>& loops, const Var& sum) {
        return loops.size() == 2 && !any_kind
                   ? make_temporary(inside, {loops[0]->var, loops[1]->var}, sum->name, sum->type, stretch)
                   : Expr();
      });
  Block result;
  for (Stmt& piece : distribute_nest(setting, prepared, has_product)) {
    if (std::optional<Block> launches = as_launches(setting, piece, any_kind))
      append(result, std::move(*launches));
    else if (!result.empty() && result.back().kind == Kind::For)
      append(result.back().body, std::move(piece.body));
    else
      result.push_back(std::move(piece));
  }
  return contains(result, Kind::Launch) ? std::optional(result) : std::nullopt;
}

} // namespace weft::transform
