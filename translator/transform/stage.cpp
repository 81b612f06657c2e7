#include "transform/stage.h"

#include "analysis/footprints.h"
#include "analysis/polynomial.h"
#include "transform/strips.h"

#include <algorithm>
#include <ranges>

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

constexpr std::int64_t max_row_distance = 8;

class Stager {
public:
  Stager(const Setting& setting, const Stmt& lanes, std::int64_t width)
      : setting_(setting), lanes_(lanes), width_(width), scope_(lanes), model_(setting.affine, lanes, setting.context) {
  }

  Staging stage(Block& body) {
    std::map<Array, std::vector<const Access*>, ById> by_array;
    for (const Access& access : model_.accesses())
      by_array[access.array()].push_back(&access);
    for (const auto& [array, accesses] : by_array)
      stage_array(accesses, body);
    return std::move(staging_);
  }

private:
  // How many rows below the first access's this one lies, if the two differ in nothing else but the column.
  [[nodiscard]] std::optional<std::int64_t> row_of(const Access& access, const Access& first) const {
    const Expr& element = access.element;
    if (!access.affine || !access.certain || access.is_flat() || element->field >= 0 ||
        access.array()->storage == Storage::Local || access.loops.empty() || element->operands.size() < 2 ||
        mentions(element->operands.back(), lanes_.var))
      return std::nullopt;
    std::optional<std::int64_t> row;
    for (std::size_t d = 0; d + 1 < element->operands.size(); ++d) {
      const bool moves = mentions(element[d], lanes_.var);
      const auto distance = (Polynomial(element[d]) - Polynomial(first.element[d])).constant();
      const Expr base = moves ? (Polynomial(element[d]) - Polynomial(lanes_.var)).to_expr() : element[d];
      if (!distance || !scope_.is_invariant(base) || (moves ? row.has_value() : *distance != 0))
        return std::nullopt;
      row = moves ? distance : row;
    }
    return row && std::abs(*row) <= max_row_distance ? row : std::nullopt;
  }

  // The columns that one lane uses, if they are the same for every lane and have no gaps.
  std::optional<isl::set> columns_of(const std::vector<const Access*>& accesses) const {
    Affine& affine = setting_.affine;
    const isl::set lanes = setting_.inside(lanes_).context;
    std::optional<isl::set> all;
    for (const Access* access : accesses) {
      const std::vector<Var> counters = access->counters();
      Scope scope = scope_;
      scope.counters = {counters.begin(), counters.end()};
      const isl::set used = affine.without(
          access->domain.intersect(affine.condition(equal(column_, access->element->operands.back()), scope).may),
          {counters.begin() + 1, counters.end()});
      all = all ? all->unite(used).coalesce() : used;
    }
    if (!all || !affine.without(*all, {lanes_.var}).intersect(lanes).is_subset(*all))
      return std::nullopt;
    const isl::set columns = affine.without(*all, {lanes_.var}).unbind_params(affine.ids_of({column_}));
    return range_of(columns, 0) && box_around(columns).is_subset(columns) ? std::optional(columns) : std::nullopt;
  }

  // It must not depend on the strip, since the copy is allocated once.
  [[nodiscard]] Interval interval_of(const isl::set& all) const {
    Affine& affine = setting_.affine;
    const isl::set columns = affine.without(all, {lanes_.begin->var}), used = columns.params();
    const auto [first, last] = range_of(columns, 0).value();
    const Expr begin = affine.to_expr(first, used);
    const isl::set strips = affine.without(setting_.inside(lanes_).context, {lanes_.var, lanes_.begin->var});
    return {begin, select(affine.to_expr(used, strips), affine.to_expr(last.add_constant(1), used), begin)};
  }

  void stage_array(const std::vector<const Access*>& accesses, Block& body) {
    std::map<std::int64_t, std::vector<const Access*>> by_row;
    for (const Access* access : accesses) {
      const std::optional<std::int64_t> row = row_of(*access, *accesses[0]);
      if (!row)
        return;
      by_row[*row].push_back(access);
    }
    std::vector<const Access*> stores;
    std::ranges::copy_if(accesses, std::back_inserter(stores), &Access::write);
    std::vector<isl::set> columns;
    for (const auto& row : std::views::values(by_row)) {
      const std::optional<isl::set> own = columns_of(row);
      if (!own)
        return;
      columns.push_back(*own);
    }
    const std::optional<isl::set> stored = columns_of(stores);
    if (!stores.empty() && (by_row.size() > 1 || !stored))
      return;
    // Rows with the same columns share a copy. Otherwise its corners might not exist.
    const std::int64_t extra_rows = by_row.rbegin()->first - by_row.begin()->first;
    if (extra_rows + 1 == std::ssize(by_row) &&
        std::ranges::all_of(columns, [&](const isl::set& own) { return own.is_equal(columns[0]); }))
      return copy(by_row, columns[0], stored, body);
    std::size_t position = 0;
    for (const auto& row : by_row)
      copy({row}, columns[position++], stored, body);
  }

  void copy(const std::map<std::int64_t, std::vector<const Access*>>& by_row, const isl::set& used,
            const std::optional<isl::set>& stored, Block& body) {
    const Access& top = *by_row.begin()->second[0];
    const std::int64_t extra_rows = by_row.rbegin()->first - by_row.begin()->first;
    const Interval columns = interval_of(used);
    // Rows of the copy start on whole vectors.
    const Stmt declaration =
        declare_buffer(top.array()->name + "_across", *top.array(),
                       {max(columns.end - columns.begin, integer(1)), integer(width_ + (extra_rows + 7) / 8 * 8)});
    staging_.declarations.push_back(declaration);
    const auto in_copy = [&](const Expr& column, const Expr& row) {
      return element(declaration.array, {(Polynomial(column) - Polynomial(columns.begin)).to_expr(), row});
    };

    const auto transposition = [&](const Interval& range, bool back) {
      const Var row = make_var("row", Type::Index), column = make_var("column", Type::Index);
      std::vector<Expr> subscripts = substitute(top.element, lanes_.var, lanes_.begin + row)->operands;
      subscripts.back() = range.begin + column;
      const Expr own = in_copy(subscripts.back(), row), programs = element(top.array(), subscripts);
      const Stmt rows = for_loop(row, integer(0), lanes_.end - lanes_.begin + extra_rows, {}),
                 across = for_loop(column, integer(0), range.end - range.begin, {});
      return back ? transpose(across, rows, assign(programs, own)) : transpose(rows, across, assign(own, programs));
    };
    if (!stored || !model_.reads_only_own_stores(top.array()))
      staging_.before.push_back(transposition(columns, false));
    if (stored)
      staging_.after.push_back(transposition(interval_of(*stored), true));

    for (const auto& [row, accesses] : by_row)
      for (const Access* access : accesses)
        rewrite(body, [&, below = row - by_row.begin()->first](const Expr& node) {
          return same(node, access->element) ? in_copy(node->operands.back(), Expr(lanes_.var) - lanes_.begin + below)
                                             : node;
        });
  }

  const Setting& setting_;
  const Stmt& lanes_;
  std::int64_t width_;
  Scope scope_;
  Model model_;
  Var column_ = make_var("column", Type::Index);
  Staging staging_;
};

} // namespace

Staging stage_rows(const Setting& setting, Stmt& lanes, std::int64_t width) {
  const Stmt original = lanes;
  return Stager(setting, original, width).stage(lanes.body);
}

} // namespace weft::transform
