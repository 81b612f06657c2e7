// Reordering::blocked: factorisations and triangular solves, in blocks of their pivots.
#include "analysis/polynomial.h"
#include "transform/distribute.h"
#include "transform/reorder.h"

#include <algorithm>
#include <utility>

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

constexpr int max_choices = 3;
constexpr std::size_t max_cuts = 2, max_pieces = 24;

} // namespace

class Reordering::Blocker {
public:
  Blocker(const Reordering& nest, const Choice& choice)
      : nest_(nest), choice_(choice), affine_(nest.setting_.affine), scope_(nest.loop_),
        stored_(effects_of(nest.loop_).stored) {
    for (const Unit& unit : nest.units_)
      for (const Stmt* loop : unit.loops)
        scope_.counters.insert(loop->var);
  }

  std::optional<Blocked> block(std::int64_t size) {
    find_pivot_dimensions(nest_.deepest_unit()); // Where units differ in their offsets, its own count.
    for (std::size_t u = 0; u < nest_.units_.size(); ++u)
      find_pivot_dimensions(u);
    if (cuts_of(nest_.deepest_unit()).empty())
      return std::nullopt;
    const Var pivot = make_var("pivot", Type::Index);
    isl::set pivots = affine_.anything().complement();
    for (std::size_t u = 0; u < nest_.units_.size(); ++u)
      pivots = pivots.unite(affine_.without(nest_.units_[u].domain.intersect(holds(equal(pivot, pivot_of(u)))),
                                            counters_of(nest_.units_[u])));
    const isl::set hull(relaxed(pivots).polyhedral_hull());
    const isl::set values = hull.unbind_params(affine_.ids_of({pivot}));
    const auto range = range_of(values, 0);
    if (!range)
      return std::nullopt;
    const Expr first = affine_.to_expr(range->first, values.params()),
               count = affine_.to_expr(range->second.sub(range->first).add_constant(1), values.params());
    if (count->op == Op::Constant && count->integer <= size)
      return std::nullopt;
    const Var number = make_var(pivot_of(nest_.deepest_unit())->name + "_block", Type::Index);
    Blocked result{
        for_loop(number, integer(0), binary(Op::FloorDiv, count + (size - 1), integer(size)), {}, nest_.loop_.location),
        {}};
    const isl::set context = nest_.setting_.inside(result.blocks).context;
    cut(context, first + Expr(number) * size, first + Expr(number) * size + size);
    if (pieces_.size() > max_pieces)
      return std::nullopt;

    const auto cycles = ordered_cycles(dependences());
    if (cycles.size() < 2)
      return std::nullopt;
    for (const std::vector<std::size_t>& cycle : cycles) {
      std::vector<isl::set> domains(nest_.units_.size(), affine_.anything().complement());
      bool is_bulk = false;
      for (const std::size_t member : cycle) {
        const Piece& piece = pieces_[member];
        domains[piece.unit] = domains[piece.unit].unite(piece.domain).coalesce();
        is_bulk |= piece.is_outside && depth_of(piece.unit) == depth_of(nest_.deepest_unit());
      }
      result.parts.push_back({nest_.generate(choice_, domains, context), is_bulk});
    }
    return result;
  }

private:
  struct Piece {
    std::size_t unit;
    isl::set domain;
    bool is_outside;
  };
  // Some subscript in this dimension is offset + direction * pivot.
  struct PivotDimension {
    Array array;
    std::size_t dimension;
    Polynomial offset, direction;
  };

  static std::vector<Var> counters_of(const Unit& unit) { return Site{{}, unit.loops, {}}.counters(); }
  [[nodiscard]] Var pivot_of(std::size_t unit) const { return nest_.units_[unit].loops[choice_[unit]]->var; }
  [[nodiscard]] std::size_t depth_of(std::size_t unit) const {
    return nest_.units_[unit].loops.size() + loop_depth(nest_.units_[unit].statements);
  }
  isl::set holds(const Expr& condition) { return affine_.condition(condition, scope_).may; }

  void find_pivot_dimensions(std::size_t unit) {
    for_each_node(nest_.units_[unit].statements, [&](const Expr& node) {
      for (std::size_t d = 0; node->array && stored_.contains(node->array) && d < node->subscripts().size(); ++d) {
        const std::optional<Polynomial> direction = stride_of(node[d], pivot_of(unit));
        const Expr offset = substitute(node[d], pivot_of(unit), integer(0));
        if (direction && std::abs(direction->constant().value_or(0)) == 1 && scope_.is_invariant(offset))
          dimensions_.push_back({node->array, d, Polynomial(offset), *direction});
      }
    });
  }

  // For each other counter that runs along a dimension that the pivot does: the pivot that it lies at.
  std::vector<Expr> cuts_of(std::size_t unit) {
    std::vector<Expr> cuts;
    const std::vector<Var> counters = counters_of(nest_.units_[unit]);
    VarSet left(counters.begin(), counters.end());
    left.erase(pivot_of(unit));
    Scope scope = scope_;
    scope.counters = {counters.begin(), counters.end()};
    for_each_node(nest_.units_[unit].statements, [&](const Expr& node) {
      for (const auto& [array, d, offset, direction] : dimensions_)
        if (node->array == array && d < node->subscripts().size() && mentions(node[d], left) &&
            cuts.size() < max_cuts && affine_.convert(node[d], scope)) {
          cuts.push_back(((Polynomial(node[d]) - offset) * direction).to_expr());
          std::erase_if(left, [&, d = d](const Var& counter) { return mentions(node[d], counter); });
        }
    });
    return cuts;
  }

  void cut(const isl::set& context, const Expr& begin, const Expr& end) {
    const auto within = [&](const Expr& at) { return holds(both(at_most(begin, at), less(at, end))); };
    for (std::size_t u = 0; u < nest_.units_.size(); ++u) {
      std::vector<Piece> pieces = {
          {u, nest_.units_[u].domain.intersect(context).intersect(within(pivot_of(u))), false}};
      for (const Expr& at : cuts_of(u))
        for (const Piece& piece : std::exchange(pieces, {}))
          pieces.insert(pieces.end(), {{u, piece.domain.intersect(holds(less(at, begin))), true},
                                       {u, piece.domain.intersect(within(at)), piece.is_outside},
                                       {u, piece.domain.intersect(holds(at_most(end, at))), true}});
      std::ranges::copy_if(pieces, std::back_inserter(pieces_), [](const Piece& p) { return !p.domain.is_empty(); });
    }
  }

  Graph dependences() {
    Graph before(pieces_.size(), std::vector<bool>(pieces_.size()));
    for (const Edge& edge : nest_.edges_)
      for (std::size_t a = 0; a < pieces_.size() && !edge.orders_a_sum; ++a) {
        if (pieces_[a].unit != edge.from)
          continue;
        const isl::set reached =
            pieces_[a].domain.unbind_params(affine_.ids_of(edge.from_counters)).apply(edge.iterations);
        for (std::size_t b = 0; b < pieces_.size(); ++b)
          if (pieces_[b].unit == edge.to && a != b && !before[a][b])
            before[a][b] = !reached.is_disjoint(pieces_[b].domain.unbind_params(affine_.ids_of(edge.to_counters)));
      }
    return before;
  }

  const Reordering& nest_;
  const Choice& choice_;
  Affine& affine_;
  Scope scope_;
  ArraySet stored_;
  std::vector<PivotDimension> dimensions_;
  std::vector<Piece> pieces_;
};

bool may_have_pivots(const Stmt& nest) {
  const VarSet own = defined_in(nest);
  return any_stmt(nest, [&](const Stmt& store) {
    bool found = false;
    if (const Expr& target = store.target; target && target->array)
      for_each_node(nest, [&](const Expr& node) {
        for (std::size_t d = 0;
             node->array == target->array && d < std::min(node->operands.size(), target->operands.size()); ++d)
          found |= mentions(node[d], own) && mentions((Polynomial(node[d]) - Polynomial(target[d])).to_expr(), own);
      });
    return found;
  });
}

void Reordering::blocked(std::int64_t size, bool inner_first, const std::function<bool(const Blocked&)>& accept) const {
  int choices = 0;
  search(false, inner_first, [&](const Choice& choice) {
    const std::optional<Blocked> result = Blocker(*this, choice).block(size);
    return (result && accept(*result)) || ++choices == max_choices;
  });
}

} // namespace weft::transform
