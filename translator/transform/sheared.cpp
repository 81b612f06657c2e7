#include "transform/sheared.h"

#include "analysis/polynomial.h"
#include "transform/strips.h"

#include <algorithm>

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

constexpr std::int64_t max_offset = 4;
// Lanes before the tile's first row, so that this row starts a vector.
constexpr std::int64_t padding = 8;

// Where an access lies, from the point that makes it.
struct Offset {
  std::int64_t row, column;
};

std::optional<Offset> offset_of(const Expr& element, const Var& i, const Var& j) {
  if (element->operands.size() != 2 || element->field >= 0)
    return std::nullopt;
  const auto row = (Polynomial(element[0]) - Polynomial(i)).constant(),
             column = (Polynomial(element[1]) - Polynomial(j)).constant();
  return row && column && std::max(std::abs(*row), std::abs(*column)) <= max_offset
             ? std::optional(Offset{*row, *column})
             : std::nullopt;
}

class Shearer {
public:
  Shearer(const Stmt& outer, const ShearedTile& tile)
      : outer_(outer), inner_(outer.body[0]), tile_(tile), body_(inner_.body) {}

  // False unless every access is a stencil's, and the point itself is all that is stored.
  bool copy(const std::vector<const Access*>& accesses, const isl::set& points) {
    std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>> by_row; // The least and greatest diagonal.
    std::int64_t least = 0, greatest = 0;
    bool stores = false;
    for (const Access* access : accesses) {
      const std::optional<Offset> offset = offset_of(access->element, outer_.var, inner_.var);
      if (!offset || !access->certain || !access->domain.is_equal(points) ||
          (access->write && (offset->row != 0 || offset->column != 0)))
        return false;
      const std::int64_t diagonal = diagonal_of(*offset);
      auto& [first, last] = by_row.try_emplace(offset->row, diagonal, diagonal).first->second;
      first = std::min(first, diagonal);
      last = std::max(last, diagonal);
      least = std::min(least, diagonal);
      greatest = std::max(greatest, diagonal);
      stores |= access->write;
    }
    if (!by_row.contains(0))
      return false;
    const Array array = accesses[0]->array();
    const Array buffer = before_
                             .emplace_back(declare_buffer(
                                 array->name + "_sheared", *array,
                                 {integer(tile_.diagonals + greatest - least), integer(tile_.rows + 2 * padding)}))
                             .array;
    const auto own = [&](const Expr& row, const Expr& diagonal) {
      return element(buffer, {diagonal - least, row + padding});
    };
    const auto programs = [&](const Expr& row, const Expr& diagonal) {
      return element(array, {tile_.first_row + row, column_of(row, diagonal)});
    };

    const Stmt rows = up_to(lane_, tile_.rows);
    const Expr from_least = Expr(diagonal_) + least;
    before_.push_back(transpose(rows, up_to(diagonal_, tile_.diagonals + greatest - least),
                                assign(own(lane_, from_least), programs(lane_, from_least))));
    // Of the rows beside the tile, only what is used: other threads are at work on the rest.
    for (const auto& [offset, range] : by_row)
      for (std::int64_t k = 0; k < std::abs(offset); ++k) {
        const Expr row = integer(offset < 0 ? -1 - k : tile_.rows + k);
        before_.push_back(for_loop(diagonal_, integer(range.first), integer(tile_.diagonals + range.second),
                                   {assign(own(row, diagonal_), programs(row, diagonal_))}));
      }
    if (stores)
      after_.push_back(transpose(up_to(diagonal_, tile_.diagonals), rows,
                                 assign(programs(lane_, diagonal_), own(lane_, diagonal_))));
    // Short pieces of many rows defeat the hardware's prefetcher, so each diagonal asks for its share of the next tile.
    const std::int64_t per_line = 64 / array->element_size(), share = tile_.rows / per_line;
    for (std::int64_t k = 0; k < share && array->storage != Storage::Rows; ++k) {
      const Expr turn = binary(Op::Mod, diagonal_, integer(per_line));
      prefetches_.push_back(
          {.kind = Kind::Prefetch, .value = programs(turn * share + k, Expr(diagonal_) - turn + tile_.diagonals)});
    }
    rewrite(body_, [&](const Expr& node) {
      const auto offset = node->array == array ? offset_of(node, outer_.var, inner_.var) : std::nullopt;
      return offset ? own(Expr(lane_) + offset->row, Expr(diagonal_) + diagonal_of(*offset)) : node;
    });
    margin_ = std::max(margin_, std::max(-least, greatest) + max_offset);
    return true;
  }

  Stmt finish() {
    rewrite(body_, substituting({{outer_.var, tile_.first_row + lane_}, {inner_.var, column_of(lane_, diagonal_)}}));
    Stmt diagonals = up_to(diagonal_, tile_.diagonals), lanes = up_to(lane_, tile_.rows);
    diagonals.promises.proof = Promises::Proof::Ordered;
    lanes.promises.proof = Promises::Proof::Parallel;
    prefetches_.push_back(with_body(lanes, std::move(body_)));
    before_.push_back(with_body(diagonals, std::move(prefetches_)));
    append(before_, std::move(after_));
    const Expr has_rows = at_most(tile_.first_row + tile_.rows, outer_.end),
               has_left = at_most(inner_.begin + margin_, column_of(integer(tile_.rows - 1), integer(0))),
               has_right = at_most(column_of(integer(0), integer(tile_.diagonals)) + margin_, inner_.end);
    return if_then(both(has_rows, both(has_left, has_right)), std::move(before_));
  }

private:
  [[nodiscard]] std::int64_t diagonal_of(Offset offset) const { return tile_.skew * offset.row + offset.column; }
  [[nodiscard]] Expr column_of(const Expr& row, const Expr& diagonal) const {
    return tile_.first_diagonal + diagonal - (tile_.first_row + row) * tile_.skew;
  }
  [[nodiscard]] Stmt up_to(const Var& counter, std::int64_t end) const {
    return for_loop(counter, integer(0), integer(end), {}, inner_.location);
  }

  const Stmt &outer_, &inner_;
  const ShearedTile& tile_;
  Var lane_ = make_var("lane", Type::Index), diagonal_ = make_var("diagonal", Type::Index);
  Block before_, prefetches_, body_, after_;
  std::int64_t margin_ = 0;
};

} // namespace

std::optional<Stmt> on_sheared_copies(const Setting& setting, const Stmt& outer, const ShearedTile& tile) {
  const Scope scope(outer);
  if (loop_depth(outer) != 2 || !scope.is_invariant(outer.body[0].begin) || !scope.is_invariant(outer.body[0].end) ||
      contains(outer, Kind::DeclareArray))
    return std::nullopt;
  const Model model(setting.affine, outer, setting.context);
  std::map<Array, std::vector<const Access*>, ById> by_array;
  for (const Access& access : model.accesses())
    by_array[access.array()].push_back(&access);
  const isl::set points = setting.inside(outer).inside(outer.body[0]).context;
  Shearer shearer(outer, tile);
  for (const auto& [array, accesses] : by_array)
    if (!shearer.copy(accesses, points) && std::ranges::any_of(accesses, &Access::write))
      return std::nullopt;
  return shearer.finish();
}

} // namespace weft::transform
