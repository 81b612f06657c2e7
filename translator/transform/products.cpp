#include "transform/products.h"

#include "analysis/footprints.h"
#include "analysis/polynomial.h"
#include "analysis/reductions.h"
#include "transform/accumulators.h"
#include "transform/distribute.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

// alpha * a * b
struct Term {
  Expr alpha;
  std::vector<Expr> elements;
};

bool gather_factors(const Expr& expr, const Scope& scope, Term& term) {
  if (scope.is_invariant(expr))
    term.alpha = term.alpha->op == Op::Constant && term.alpha->real == 1 ? expr : term.alpha * expr;
  else if (expr->op == Op::Element)
    term.elements.push_back(expr);
  else if (expr->op == Op::Neg)
    term.alpha = negate(term.alpha);
  else if (expr->op != Op::Mul)
    return false;
  return scope.is_invariant(expr) || expr->op == Op::Element ||
         std::ranges::all_of(expr->operands, [&](const Expr& factor) { return gather_factors(factor, scope, term); });
}

bool gather_terms(const Expr& sum, const Expr& sign, const Scope& scope, std::vector<Term>& terms) {
  if (sum->op == Op::Add || sum->op == Op::Sub)
    return gather_terms(sum[0], sign, scope, terms) &&
           gather_terms(sum[1], sum->op == Op::Sub ? negate(sign) : sign, scope, terms);
  terms.push_back({sign, {}});
  return gather_factors(sum, scope, terms.back()) && terms.back().elements.size() == 2;
}

// The products that a statement adds to its target, if that is all that it does.
std::vector<Term> terms_of(const Stmt& stmt, const Scope& scope) {
  std::vector<Term> terms;
  const bool has_blas = stmt.kind == Kind::Assign && (stmt.target->type == Type::F32 || stmt.target->type == Type::F64);
  const Expr sum = has_blas ? added_to(stmt.target, stmt.value) : Expr();
  return sum && gather_terms(sum, real(1, sum->type), scope, terms) ? terms : std::vector<Term>{};
}

// `const double aik = a[i][k];` only names an element.
void inline_named_values(Stmt& loop, const Effects& nest) {
  for (std::size_t k = 0; k < loop.body.size(); ++k) {
    const Stmt stmt = loop.body[k];
    const Effects inner = effects_of(std::span<const Stmt>(loop.body).subspan(k + 1));
    if (stmt.kind == Kind::Declare && !inner.assigned.contains(stmt.var) && !inner.changes(stmt.value) &&
        !nest.changes(stmt.value) && node_count(stmt.value) < 40) {
      loop.body.erase(loop.body.begin() + static_cast<std::ptrdiff_t>(k--));
      substitute(loop.body, stmt.var, stmt.value);
    } else if (stmt.kind == Kind::For) {
      inline_named_values(loop.body[k], nest);
    }
  }
}

class Matcher {
public:
  Matcher(const Setting& setting, const Stmt& nest) : setting_(setting), nest_(nest), scope_(nest) {}

  std::optional<Block> match() {
    const Stmt* stmt = &nest_;
    for (; stmt->kind == Kind::For && stmt->body.size() == 1; stmt = stmt->body.data())
      loops_.push_back(stmt);
    const std::vector<Term> terms = loops_.size() == 3 ? terms_of(*stmt, scope_) : std::vector<Term>{};
    if (terms.empty() || !stmt->target->array || !name_loops(stmt->target) || !only_adds(stmt->target) ||
        !find_ranges())
      return std::nullopt;
    Block launches;
    for (const Term& term : terms) {
      const std::size_t left = mentions(term.elements[0], loops_[0]->var) ? 0 : 1;
      const auto c = as_matrix(stmt->target, 0, 1), a = as_matrix(term.elements[left], 0, 2),
                 b = as_matrix(term.elements[1 - left], 2, 1);
      if (!a || !b || !c)
        return std::nullopt;
      const Expr product = term.elements[left] * term.elements[1 - left];
      const bool unscaled = term.alpha->op == Op::Constant && term.alpha->real == 1;
      const Stmt update =
          assign(stmt->target, stmt->target + (unscaled ? product : term.alpha * product), stmt->location);
      const Expr row = loops_[0]->var;
      Stmt columns = for_loop(loops_[1]->var, columns_.begin, columns_.end, {with_body(*loops_[2], {update})},
                              loops_[1]->location);
      if (diagonals_.begin) {
        const isl::set context =
            setting_.affine.inside(for_loop(row->var, rows_.begin, rows_.end, {}), setting_.context);
        columns.begin = setting_.affine.simplified(max(columns.begin, row + diagonals_.begin), context);
        columns.end = setting_.affine.simplified(min(columns.end, row + diagonals_.end), context);
      }
      Kernel kernel;
      kernel.loop = for_loop(row->var, rows_.begin, rows_.end, {columns}, nest_.location);
      kernel.product = {*c, *a, *b, columns_, {loops_[2]->begin, loops_[2]->end}, diagonals_, term.alpha};
      kernel.pattern = diagonals_.begin ? "a triangular matrix product" : "a matrix product";
      launches.push_back(launch(std::move(kernel)));
    }
    return launches;
  }

private:
  // Puts the loops in the order rows, columns, depth.
  bool name_loops(const Expr& target) {
    std::ranges::stable_sort(loops_, {}, [&](const Stmt* loop) {
      const std::optional<Polynomial> stride = stride_of(linear_subscript(target), loop->var);
      return !mentions(target, loop->var) ? 2 : stride && stride->constant() == 1 ? 1 : 0;
    });
    return mentions(target, loops_[1]->var) && !mentions(target, loops_[2]->var);
  }

  // Whether the only dependences are those of each element's own sum.
  [[nodiscard]] bool only_adds(const Expr& target) const {
    const Model model(setting_.affine, nest_, setting_.context);
    return std::ranges::all_of(model.dependences(), [&](const Dependence& dependence) {
      isl::map own = dependence.iterations;
      for (std::size_t d = 0; d < dependence.from->loops.size(); ++d)
        own = dependence.from->loops[d] == loops_[2] ? own : with_equal(own, d, d);
      return same(dependence.from->element, target) && same(dependence.to->element, target) &&
             own.is_equal(dependence.iterations);
    });
  }

  // The rows and columns must fill a rectangle, or a band of its diagonals.
  bool find_ranges() {
    const auto is_fixed = [&](const Stmt* loop) {
      return scope_.is_invariant(loop->end - loop->begin) && scope_.is_invariant(loop->begin);
    };
    rows_ = {loops_[0]->begin, loops_[0]->end};
    columns_ = {loops_[1]->begin, loops_[1]->end};
    if (!is_fixed(loops_[2]) || (is_fixed(loops_[0]) && is_fixed(loops_[1])))
      return is_fixed(loops_[2]);
    Affine& affine = setting_.affine;
    const std::vector<Var> counters = {loops_[0]->var, loops_[1]->var, make_var("diagonal", Type::Index)};
    scope_.counters = {counters.begin(), counters.end()};
    const Truth rows = affine.iterations(*loops_[0], scope_), columns = affine.iterations(*loops_[1], scope_);
    const isl::set on_diagonal =
        affine.condition(equal(counters[2], Expr(counters[1]) - counters[0]), scope_).may.intersect(setting_.context);
    const isl::set points =
        rows.may.intersect(columns.may).intersect(on_diagonal).unbind_params(affine.ids_of(counters));
    if (!rows.exact || !columns.exact ||
        !box_around(points).intersect(on_diagonal.unbind_params(affine.ids_of(counters))).is_subset(points))
      return false;
    const Expr any = affine.to_expr(points.params(), setting_.context);
    unsigned d = 0;
    for (Interval* interval : {&rows_, &columns_, &diagonals_}) {
      const auto range = range_of(points, d++);
      if (!range)
        return false;
      *interval = {affine.to_expr(range->first, points.params()),
                   affine.to_expr(range->second.add_constant(1), points.params())};
    }
    rows_.end = affine.simplified(select(any, rows_.end, rows_.begin), setting_.context);
    return true;
  }

  [[nodiscard]] std::optional<Matrix> as_matrix(const Expr& element, std::size_t row, std::size_t column) const {
    const Storage storage = element->array->storage;
    Expr offset = linear_subscript(element);
    const auto rows = stride_of(offset, loops_[row]->var), columns = stride_of(offset, loops_[column]->var);
    if (element->field >= 0 || (storage != Storage::Program && storage != Storage::Temporary) || !rows || !columns ||
        rows->is_zero() || columns->is_zero())
      return std::nullopt;
    offset = rewrite(offset, substituting({{loops_[row]->var, integer(0)}, {loops_[column]->var, integer(0)}}));
    const Matrix matrix{element->array, offset, rows->to_expr(), columns->to_expr()};
    return scope_.is_invariant(offset + matrix.row_stride + matrix.column_stride) ? std::optional(matrix)
                                                                                  : std::nullopt;
  }

  const Setting& setting_;
  const Stmt& nest_;
  Scope scope_;
  std::vector<const Stmt*> loops_;
  Interval rows_, columns_, diagonals_;
};

} // namespace

std::optional<Block> extract_products(const Setting& setting, const Stmt& nest, Stretch& stretch) {
  if (setting.options.exact || nest.kind != Kind::For || loop_depth(nest) != 3)
    return std::nullopt;
  Stmt prepared = nest;
  inline_named_values(prepared, effects_of(nest));
  const auto has_product = [scope = Scope(prepared)](const Stmt& loop) {
    return any_stmt(loop, [&](const Stmt& stmt) { return !terms_of(stmt, scope).empty(); });
  };
  // BLAS gains nothing on a product with a side of a few elements.
  if (!has_product(prepared) ||
      any_stmt(nest, [&](const Stmt& loop) { return constant_trips(loop).value_or(8) < 8 && has_product(loop); }))
    return std::nullopt;
  accumulate_in_memory(setting, prepared, &stretch);

  Block result;
  for (Stmt& piece : distribute_nest(setting, prepared, has_product)) {
    if (std::optional<Block> launches = Matcher(setting, piece).match())
      append(result, std::move(*launches));
    else if (!result.empty() && result.back().kind == Kind::For)
      append(result.back().body, std::move(piece.body));
    else
      result.push_back(std::move(piece));
  }
  return contains(result, Kind::Launch) ? std::optional(result) : std::nullopt;
}

} // namespace weft::transform
