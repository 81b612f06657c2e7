#include "transform/sink.h"

#include "analysis/cost.h"
#include "analysis/polynomial.h"
#include "transform/stage.h"
#include "transform/strips.h"
#include "transform/unroll.h"

#include <algorithm>
#include <limits>

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

// Long enough to stream from memory, short enough that its scalars stay in the first cache.
constexpr std::int64_t streaming_lanes = 512;
// Enough independent chains to hide latency, and no more rows than a cache set has ways.
constexpr std::int64_t scattered_lanes = 8;
// A strip that is passed over more than once has to stay in the second cache.
constexpr std::int64_t reused_bytes = 512, transposed_bytes = 128;
constexpr std::int64_t prefetch_distance = 12;
// With fewer, copies for whole strips would waste time and memory.
constexpr std::int64_t least_buffered_lanes = 6;

// A narrow strip takes a few cache lines from each row of a matrix, which no hardware prefetcher follows.
Block prefetches(const Stmt& rows, const Stmt& lanes, std::int64_t width) {
  VarSet own = defined_in(rows.body);
  own.erase(lanes.var);
  const ArraySet stored = effects_of(rows).stored;
  ArraySet seen;
  Block result;
  for_each_node(rows.body, [&](const Expr& node) {
    if (!node->array || (node->array->storage != Storage::Program && node->array->storage != Storage::Temporary) ||
        mentions(node, own) || std::ranges::any_of(node->operands, may_trap) ||
        width * node->array->element_size() > reused_bytes || stride_along(node, lanes.var) != Stride::Unit ||
        stride_along(node, rows.var) != Stride::Far || !seen.insert(node->array).second)
      return;
    for (std::int64_t lane = 0; lane <= width; lane += std::max<std::int64_t>(64 / node->array->element_size(), 1))
      result.push_back({.kind = Kind::Prefetch,
                        .value = rewrite(node, substituting({{rows.var, Expr(rows.var) + prefetch_distance},
                                                             {lanes.var, lanes.begin + lane}})),
                        .begin = integer(stored.contains(node->array) ? 1 : 0)});
  });
  return result;
}

// Any order of a parallel loop's iterations is valid, so only the scalars that outlive one of the new inner loops need
// care: each becomes an array with an element for each lane.
class Sinker {
public:
  explicit Sinker(const Stmt& loop) : by_lane_(defined_in(loop)) {
    for_each_stmt(loop, [&](const Stmt& stmt) {
      if (stmt.target && stmt.target->array)
        stored_.insert(stmt.target->array);
    });
    forget_shared_counters(loop.body);
  }

  [[nodiscard]] bool reaches(Stmts body, int depth, bool is_outermost) const {
    return std::ranges::all_of(body, [&](const Stmt& stmt) {
      const int below = depth - (is_loop(stmt) ? 1 : 0);
      if (stmt.kind == Kind::DeclareArray)
        return is_outermost && stmt.array->storage != Storage::Buffer;
      if (depth == 0 || loop_depth(stmt) < depth)
        return !contains(stmt, Kind::DeclareArray);
      return is_shared(stmt) && reaches(stmt.body, below, false) && reaches(stmt.otherwise, below, false);
    });
  }

  Block sink(Block block, const Stmt& lanes, std::int64_t width, const std::function<Stmt(Stmt)>& as_lanes) const {
    Block result;
    for (auto first = block.begin(); first != block.end();) {
      if (is_shared(*first)) {
        first->body = sink(std::move(first->body), lanes, width, as_lanes);
        first->otherwise = sink(std::move(first->otherwise), lanes, width, as_lanes);
        const bool jams = first->kind == Kind::For && first->body.size() == 1 && gains_from_jamming(*first);
        if (!jams && first->kind == Kind::For && loop_depth(*first) == 2)
          append(first->body, prefetches(*first, lanes, width));
        append(result, jams ? jammed(*first, true) : Block{*first});
        ++first;
        continue;
      }
      const auto end = std::find_if(first, block.end(), [&](const Stmt& stmt) { return is_shared(stmt); });
      for (auto stmt = first; stmt != end; ++stmt)
        if (stmt->kind == Kind::Declare && mentions(std::span<const Stmt>(end, block.end()), stmt->var)) {
          result.push_back(declare(make_array(stmt->var->name, Storage::Local, stmt->var->type, integer(width))));
          expand_scalar(block, *stmt, result.back().array, lanes);
        }
      result.push_back(as_lanes(with_body(lanes, {first, end})));
      first = end;
    }
    return result;
  }

private:
  // Whether all lanes go the same way through this loop or branch.
  [[nodiscard]] bool is_shared(const Stmt& stmt) const {
    return (stmt.kind == Kind::For || stmt.kind == Kind::If) && loop_depth(stmt) > 0 &&
           early_exit_of(stmt) == nullptr && std::ranges::none_of(inputs_of(stmt), [&](const Expr& input) {
             return mentions(input, by_lane_) || any_node(input, [&](const Expr& node) {
                      return node->array && (stored_.contains(node->array) || node->array->storage == Storage::Buffer);
                    });
           });
  }

  void forget_shared_counters(const Block& block) {
    for (const Stmt& stmt : block)
      if (is_shared(stmt)) {
        if (stmt.var)
          by_lane_.erase(stmt.var);
        forget_shared_counters(stmt.body);
        forget_shared_counters(stmt.otherwise);
      }
  }

  VarSet by_lane_;
  ArraySet stored_;
};

// Whether some loop inside passes over a whole matrix of the lanes' elements again.
bool passes_again(const Stmt& loop) {
  return any_stmt(loop.body, [&](const Stmt& inner) {
    bool found = false;
    if (inner.kind == Kind::For && loop_depth(inner) > 1)
      for_each_deepest(inner.body, [&](const Stmt& stmt) {
        for_each_node(stmt, [&](const Expr& node) {
          found |= node->array && mentions(node, loop.var) && mentions(node, defined_in(inner.body));
        });
      });
    return found;
  });
}

std::int64_t widest_number(const Stmt& loop) {
  int size = 4;
  for_each_node(loop, [&](const Expr& node) { size = std::max(size, node->array ? size_of(node->type) : 0); });
  return size;
}

} // namespace

bool can_sink(const Stmt& loop) { return Sinker(loop).reaches(loop.body, loop_depth(loop.body), true); }

Sunk sink(const Setting& setting, const Stmt& loop, const std::function<Stmt(Stmt)>& as_lanes) {
  const bool has_private_arrays = contains(loop, Kind::DeclareArray), is_scattered = lane_cost(loop.body, loop.var) > 0;
  const auto attempt = [&](std::int64_t width, bool transposes) -> std::optional<Sunk> {
    Stmt strips = loop;
    Stmt lanes = strip_mine(strips, integer(width), "_strip");
    lanes.body = loop.body;
    Staging staging = transposes ? stage_rows(setting.inside(strips), lanes, width) : Staging{};
    if (transposes && staging.declarations.empty())
      return std::nullopt;
    if (!expand_arrays(lanes.body, lanes, integer(width), staging.declarations))
      return std::nullopt;
    const int cost = lane_cost(lanes.body, lanes.var);
    strips.body = std::move(staging.before);
    append(strips.body, Sinker(lanes).sink(lanes.body, lanes, width, as_lanes));
    append(strips.body, std::move(staging.after));
    if (staging.declarations.empty())
      return Sunk{{std::move(strips)}, cost, false};
    const Expr trips = loop.end - loop.begin;
    const Expr has_enough =
        both(at_most(integer(least_buffered_lanes), trips), is_affordable(staging.declarations, trips, width));
    staging.declarations.push_back(std::move(strips));
    return Sunk{{if_then(has_enough, std::move(staging.declarations), {loop})}, cost, transposes};
  };

  if (is_scattered && !loads(loop.end - loop.begin))
    if (const std::optional<Sunk> staged = attempt(transposed_bytes / widest_number(loop), true))
      return *staged;
  // A strip of an outer cut is short enough as it is.
  const Expr trips = loop.end->op == Op::Min ? (Polynomial(loop.end[0]) - Polynomial(loop.begin)).to_expr() : loop.end;
  if (!is_scattered && !has_private_arrays && loop.end->op == Op::Min && trips->op == Op::Constant &&
      trips->integer > 0 && trips->integer <= streaming_lanes)
    return {Sinker(loop).sink(loop.body, with_body(loop, {}), trips->integer, as_lanes), 0, false};
  const std::int64_t width = is_scattered         ? scattered_lanes
                             : has_private_arrays ? reused_bytes / 2 / widest_number(loop)
                             : passes_again(loop) ? reused_bytes / widest_number(loop)
                                                  : streaming_lanes;
  return attempt(width, false).value_or(Sunk{{loop}, std::numeric_limits<int>::max(), false});
}

} // namespace weft::transform
