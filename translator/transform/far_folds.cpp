#include "transform/far_folds.h"

#include "analysis/footprints.h"
#include "analysis/reductions.h"
#include "transform/products.h"

#include <algorithm>

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

// The iterations of `fold` that every element of the box has, and that read nothing that the box stores.
std::optional<Interval> far_range(const Setting& setting, const Stmt& nest, const Stmt& fold, const Expr& in_box) {
  Affine& affine = setting.affine;
  const Stmt& inner = nest.body[0];
  const std::vector<Var> elements = {nest.var, inner.var};
  Scope scope(nest);
  scope.counters = {nest.var, inner.var, fold.var};
  const Truth box = affine.condition(in_box, scope), columns = affine.iterations(inner, scope),
              depth = affine.iterations(fold, scope);
  if (!box.exact || !columns.exact || !depth.exact)
    return std::nullopt;
  isl::set near = box.may.subtract(columns.may.intersect(depth.may));
  const Model model(affine, nest, setting.context);
  for (const Access& read : model.accesses())
    for (const Access& store : model.accesses())
      if (read.path.back() == fold.body.data() && !same(read.element, fold.body[0].target) && store.write &&
          store.array() == read.array())
        near = near.unite(same_element(read, store)
                              .intersect_range(box.may.unbind_params(affine.ids_of(store.counters())))
                              .domain()
                              .bind(affine.ids_of(read.counters()))
                              .intersect(box.may));
  const isl::set context = setting.context.intersect(affine.without(box.may, elements));
  const isl::set far =
      context.subtract(affine.without(near, elements)).coalesce().unbind_params(affine.ids_of({fold.var}));
  const auto range = range_of(far, 0);
  if (!range || far.is_empty() || !box_around(far).is_subset(far))
    return std::nullopt;
  const Expr any = affine.to_expr(far.params(), context);
  return Interval{select(any, affine.to_expr(range->first, far.params()), integer(0)),
                  select(any, affine.to_expr(range->second.add_constant(1), far.params()), integer(0))};
}

} // namespace

std::optional<Block> with_far_folds_first(const Setting& setting, const Stmt& outer, const Expr& first_row,
                                          const Expr& first_column, std::int64_t side) {
  Stmt nest = outer;
  expose_updates(nest);
  Stmt& inner = nest.body[0];
  const auto fold = std::ranges::find(inner.body, Kind::For, &Stmt::kind);
  if (fold == inner.body.end() || fold->body.size() != 1 || fold->body[0].kind != Kind::Assign ||
      mentions(fold->body[0].target, fold->var))
    return std::nullopt;
  const Expr target = fold->body[0].target;
  const Var total = make_var("far", target->type);
  Block folding = fold->body;
  rewrite(folding, [&](const Expr& node) { return same(node, target) ? Expr(total) : node; });
  const std::optional<Reduction> reduction = recognise_reduction(folding, total, setting.options.exact);
  VarSet own = defined_in(inner.body);
  own.erase(fold->var);
  if (!reduction || reduction->simd_operator.empty() || mentions(folding[0].value, own))
    return std::nullopt;

  const Scope scope(nest);
  Stmt rows = with_body(nest, {}), columns = with_body(inner, {});
  rows.begin = max(nest.begin, first_row);
  rows.end = min(nest.end, first_row + side);
  columns.begin = scope.is_invariant(inner.begin) ? max(inner.begin, first_column) : first_column;
  columns.end = scope.is_invariant(inner.end) ? min(inner.end, first_column + side) : first_column + side;
  const auto within = [](const Stmt& loop) { return both(at_most(loop.begin, loop.var), less(loop.var, loop.end)); };
  const std::optional<Interval> range = far_range(setting, nest, *fold, both(within(rows), within(columns)));
  if (!range)
    return std::nullopt;

  const Array tile = make_array("far", Storage::Scratch, target->type, integer(side));
  tile->extents = {integer(side)};
  const Expr slot = element(tile, {Expr(rows.var) - first_row, Expr(columns.var) - first_column});
  const Var begin = make_var("far_begin", Type::Index), end = make_var("far_end", Type::Index);
  substitute(folding, total, slot);
  const auto for_each_element = [&](Stmt stmt) { return with_body(rows, {with_body(columns, {std::move(stmt)})}); };
  Block result = {declare(tile), declare(begin, range->begin), declare(end, range->end),
                  for_each_element(assign(slot, reduction->identity[0])),
                  for_each_element(for_loop(fold->var, begin, end, folding, fold->location))};

  Block near = {*fold};
  near[0].end = min(fold->end, begin);
  append(near, reduction->combine);
  rewrite(near, substituting({{total, target}, {reduction->incoming[0], slot}}));
  near.emplace_back(*fold).begin = max(fold->begin, end);
  inner.body.insert(inner.body.erase(fold), near.begin(), near.end());
  inner.begin = max(inner.begin, first_column);
  inner.end = min(inner.end, first_column + side);
  result.push_back(with_body(rows, {inner}));
  return result;
}

} // namespace weft::transform
