// Shapes a kernel for one core: it finds a loop for the SIMD lanes, moves it innermost, and tiles for the cache.
#include "analysis/cost.h"
#include "transform/lower.h"

#include <algorithm>
#include <limits>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

// Long enough to stream from memory, short enough that its scalars stay in the first cache.
constexpr std::int64_t contiguous_strip = 512;
// Enough independent chains to hide latency, and no more rows than a cache set has ways.
constexpr std::int64_t scattered_strip = 8;
constexpr std::int64_t transpose_tile = 32;
// The compiler unrolls these.
constexpr std::int64_t few_trips = 8;

bool can_share_vector(const Verdict& verdict) {
  return verdict.is_parallel() && !contains(verdict.loop, Kind::DeclareArray) &&
         std::ranges::none_of(verdict.reductions,
                              [](const Reduction& reduction) { return reduction.simd_operator.empty(); });
}

Stmt vectorised(Stmt loop, const Verdict& verdict) {
  if (loop_depth(loop) == 1 && constant_trips(loop).value_or(few_trips + 1) > few_trips && can_share_vector(verdict)) {
    loop.simd.emplace();
    for (const Reduction& reduction : verdict.reductions)
      loop.simd->emplace_back(reduction.simd_operator, reduction.state[0]);
  }
  return loop;
}

// Turns a loop into one over strips, and returns the loop over a strip's iterations, without a body.
Stmt strip_mine(Stmt& loop, const Expr& width, const std::string& suffix) {
  Stmt within = with_body(loop, {});
  loop.var = make_var(within.var->name + suffix, Type::Index);
  loop.step = width;
  loop.promises = {};
  within.begin = loop.var;
  within.end = min(Expr(loop.var) + width, loop.end);
  return within;
}

// Moves a parallel loop inside the loops of its body. Any order of its iterations is valid, so only the scalars that
// outlive one of the new inner loops need care: each becomes an array with an element for each lane.
class Sinker {
public:
  Sinker(const Stmt& loop, const Verdict& verdict)
      : verdict_(verdict), by_lane_(defined_in(loop)), stored_(effects_of(loop).stored) {
    forget_shared_counters(loop.body);
  }

  // Whether it would pass all the loops around the deepest statements.
  [[nodiscard]] bool reaches(Stmts body, int depth) const {
    return std::ranges::all_of(body, [&](const Stmt& stmt) {
      const int below = depth - (is_loop(stmt) ? 1 : 0);
      return stmt.kind != Kind::DeclareArray &&
             (depth == 0 || loop_depth(stmt) < depth ||
              (is_shared(stmt) && reaches(stmt.body, below) && reaches(stmt.otherwise, below)));
    });
  }

  Stmt sink(Stmt loop, std::int64_t width) {
    width_ = width;
    lanes_ = strip_mine(loop, integer(width), "_strip");
    loop.body = sink(std::move(loop.body));
    return loop;
  }

private:
  // Whether all lanes go the same way through this loop or branch.
  [[nodiscard]] bool is_shared(const Stmt& stmt) const {
    return (stmt.kind == Kind::For || stmt.kind == Kind::If) && loop_depth(stmt) > 0 &&
           early_exit_of(stmt) == nullptr && std::ranges::none_of(inputs_of(stmt), [&](const Expr& input) {
             return mentions(input, by_lane_) ||
                    any_node(input, [&](const Expr& node) { return node->array && stored_.contains(node->array); });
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

  Block sink(Block block) {
    Block result;
    for (auto first = block.begin(); first != block.end();) {
      if (is_shared(*first)) {
        first->body = sink(std::move(first->body));
        first->otherwise = sink(std::move(first->otherwise));
        result.push_back(std::move(*first++));
        continue;
      }
      const auto end = std::find_if(first, block.end(), [&](const Stmt& stmt) { return is_shared(stmt); });
      for (auto stmt = first; stmt != end; ++stmt)
        if (const Var var = stmt->var;
            stmt->kind == Kind::Declare && mentions(std::span<const Stmt>(end, block.end()), var)) {
          const Array lanes = make_array(var->name, Storage::Local, var->type, integer(width_));
          result.push_back(declare(lanes));
          *stmt = assign(var, stmt->value, stmt->location);
          substitute(block, var, element(lanes, {Expr(lanes_.var) - lanes_.begin}));
        }
      result.push_back(vectorised(with_body(lanes_, {first, end}), verdict_));
      first = end;
    }
    return result;
  }

  const Verdict& verdict_;
  VarSet by_lane_;
  ArraySet stored_;
  Stmt lanes_;
  std::int64_t width_ = 0;
};

class Lowering {
public:
  explicit Lowering(Kernel& kernel) : kernel_(kernel) {}

  Stmt vectorise(const Setting& setting, Stmt stmt) {
    if (stmt.kind == Kind::For && is_constant(stmt.step, 1)) {
      const Verdict verdict = classify(setting, stmt);
      if (loop_depth(stmt) == 1)
        return note(vectorised(std::move(stmt), verdict));
      const int cost = lane_cost(stmt.body, stmt.var);
      if (Sinker sinker(stmt, verdict);
          can_share_vector(verdict) && constant_trips(stmt).value_or(few_trips) >= few_trips &&
          sinker.reaches(stmt.body, loop_depth(stmt.body)) &&
          cost < best_inner_cost(setting.inside(stmt), stmt.body, loop_depth(stmt.body))) {
        say("SIMD lanes along '" + stmt.var->name + "', moved innermost");
        return sinker.sink(std::move(stmt), cost == 0 ? contiguous_strip : scattered_strip);
      }
    }
    for (Block* block : {&stmt.body, &stmt.otherwise}) {
      if (loop_depth(*block) == 0)
        continue;
      const Setting inside = setting.inside(stmt, block == &stmt.otherwise);
      for (Stmt& inner : *block)
        inner = vectorise(inside, std::move(inner));
    }
    return stmt;
  }

  // Cuts the innermost loop of the perfect nest into tiles, and moves the loop over tiles outermost, where each
  // iteration of the split loop would otherwise walk through a whole matrix, or across its rows.
  Block tile(const Setting& setting, Stmt chunk) {
    Stmt* inner = nullptr;
    const Scope scope(chunk);
    std::size_t depth = 0;
    for (Stmt* loop = &chunk; loop->body.size() == 1 && loop->body[0].kind == Kind::For;) {
      loop = loop->body.data();
      if (++depth; scope.is_invariant(loop->begin) && scope.is_invariant(loop->end) && is_free(setting, chunk, depth))
        inner = loop;
    }
    if (inner == nullptr)
      return {chunk};
    const Expr width = tile_width(setting, chunk, *inner);
    if (!width)
      return {chunk};
    const Var size = make_var(inner->var->name + "_tile_size", Type::Index);
    Stmt tiles = with_body(*inner, {});
    const Stmt within = strip_mine(tiles, size, "_tile");
    say("cache tiles along '" + within.var->name + "'");
    inner->begin = within.begin;
    inner->end = within.end;
    tiles.body = {std::move(chunk)};
    return {declare(size, width), std::move(tiles)};
  }

private:
  // Whether no dependence crosses the loop at this depth of a perfect nest.
  static bool is_free(const Setting& setting, const Stmt& nest, std::size_t depth) {
    const Model model(setting.affine, nest, setting.context);
    return effects_of(nest.body).assigned.empty() &&
           std::ranges::all_of(model.dependences(), [&](const Dependence& dependence) {
             return std::min(dependence.from->loops.size(), dependence.to->loops.size()) > depth &&
                    with_equal(dependence.iterations, depth, depth).is_equal(dependence.iterations);
           });
  }

  static Expr tile_width(const Setting& setting, const Stmt& chunk, const Stmt& inner) {
    if (!setting.options.tile.empty())
      return integer(setting.options.tile.back());
    Expr width;
    for_each_deepest(chunk, [&](const Stmt& stmt) {
      for_each_node(stmt, [&](const Expr& node) {
        if (!node->array || !mentions(node, inner.var))
          return;
        if (stride_along(node, inner.var) == Stride::Far && stride_along(node, chunk.var) == Stride::Unit &&
            loop_depth(inner) == 1)
          width = integer(transpose_tile);
        // The panel that every iteration of the split loop reads should fill half the cache.
        for_each_stmt(chunk.body, [&](const Stmt& loop) {
          if (loop.kind == Kind::For && &loop != &inner && mentions(node, loop.var) && !mentions(node, chunk.var) &&
              !width) {
            const Expr column_bytes =
                max(typical_trips({&chunk, &loop}, defined_in(chunk)), integer(1)) * size_of(node->type);
            width = max(builtin("weft::cache_bytes()") / (column_bytes * 32), integer(2)) * 16;
          }
        });
      });
    });
    return width;
  }

  // The lowest cost of lanes along a loop around the deepest statements.
  static int best_inner_cost(const Setting& setting, Stmts body, int depth) {
    int best = std::numeric_limits<int>::max();
    for (const Stmt& stmt : body) {
      if (depth == 0 || loop_depth(stmt) < depth)
        continue;
      if (stmt.kind == Kind::For && constant_trips(stmt).value_or(few_trips) >= few_trips &&
          can_share_vector(classify(setting, stmt)))
        best = std::min(best, lane_cost(stmt.body, stmt.var));
      const int below = depth - (is_loop(stmt) ? 1 : 0);
      best = std::min({best, best_inner_cost(setting.inside(stmt), stmt.body, below),
                       best_inner_cost(setting.inside(stmt, true), stmt.otherwise, below)});
    }
    return best;
  }

  Stmt note(Stmt loop) {
    if (loop.simd)
      say("SIMD lanes along '" + loop.var->name + "'");
    return loop;
  }

  void say(const std::string& text) {
    if (kernel_.cpu_plan.find(text) == std::string::npos)
      kernel_.cpu_plan += ", " + text;
  }

  Kernel& kernel_;
};

} // namespace

void lower_for_cpu(const Setting& setting, const Stmt& chunk, Kernel& kernel) {
  Lowering lowering(kernel);
  kernel.cpu_plan = "threads over '" + chunk.var->name + "'";
  kernel.cpu = start_reductions(kernel.reductions);
  for (const Stmt& stmt : kernel.sequential ? chunk.body : lowering.tile(setting, chunk))
    kernel.cpu.push_back(lowering.vectorise(setting, stmt));
  int field = 0;
  for (const Var& var : state_of(kernel.reductions))
    kernel.cpu.push_back(assign(element(kernel.partials, {integer(0), integer(0)}, field++), var));
}

} // namespace weft::transform
