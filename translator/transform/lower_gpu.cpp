// Maps a kernel onto a GPU's grid. Every loop strides by the grid, so any launch shape covers any extent.
#include "analysis/cost.h"
#include "analysis/reductions.h"
#include "transform/lower.h"

#include <algorithm>
#include <utility>
#include <weft/block.h>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

// A block is wasted on an inner loop with fewer iterations.
constexpr std::int64_t min_shared_trips = 32;

Expr along(const char* what, int axis) { return builtin(std::string(what) + "." + "xyz"[axis]); }
Expr thread_in_grid(int axis) { return along("blockIdx", axis) * along("blockDim", axis) + along("threadIdx", axis); }
Expr threads_in_grid(int axis) { return along("gridDim", axis) * along("blockDim", axis); }

void stride(Stmt& loop, const Expr& first, const Expr& step) {
  loop.begin = loop.begin + first;
  loop.step = step;
}

// Folds the variables of all of a block's threads into those of thread 0. Neighbours combine first, which keeps their
// order. Returns the statements, and adds the shared arrays that they need to `shared`.
Block reduce_in_block(const std::vector<Reduction>& reductions, Block& shared) {
  const Var thread = make_var("thread", Type::Index), gap = make_var("gap", Type::Index),
            left = make_var("left", Type::Index);
  const Expr threads = threads_in_block();
  Block result = {declare(thread, thread_in_block())}, step, collect;
  for (const Reduction& reduction : reductions) {
    Substitution slots;
    for (std::size_t k = 0; k < reduction.state.size(); ++k) {
      const Var& var = reduction.state[k];
      const Array lanes = make_array(var->name + "_by_thread", Storage::Shared, var->type, integer(max_block_threads));
      shared.push_back(declare(lanes));
      result.push_back(assign(element(lanes, {thread}), var));
      slots[var] = element(lanes, {left});
      slots[reduction.incoming[k]] = element(lanes, {Expr(left) + gap});
      collect.push_back(assign(var, element(lanes, {integer(0)})));
    }
    Block combine = reduction.combine;
    rewrite(combine, substituting(slots));
    append(step, std::move(combine));
  }
  result.insert(result.end(), {barrier(), declare(gap, integer(1)),
                               while_loop(less(gap, threads), {declare(left, Expr(gap) * 2 * thread),
                                                               if_then(less(left, threads), std::move(step)), barrier(),
                                                               assign(gap, Expr(gap) * 2)}),
                               if_then(equal(thread, integer(0)), std::move(collect))});
  return result;
}

// One block runs each iteration of the split loop. Its threads share the parallel loops inside, thread 0 does the rest,
// and the scalars between them live in shared memory.
class Cooperation {
public:
  Cooperation(const Stmt& chunk, const Kernel& kernel) : kernel_(kernel), stored_(effects_of(chunk).stored) {
    for_each_stmt(chunk.body, [&](const Stmt& stmt) {
      if (stmt.target && stmt.target->var)
        changing_.insert(stmt.target->var);
    });
  }

  // The loops that threads would share, with those around each.
  void find(const Setting& setting, const Block& block, std::vector<const Stmt*> around) {
    for (const Stmt& stmt : block) {
      if (stmt.kind == Kind::Declare && !is_uniform(stmt.value))
        changing_.insert(stmt.var);
      if (loop_depth(stmt) == 0 || stmt.kind == Kind::While)
        continue;
      if (stmt.kind == Kind::For)
        around.push_back(&stmt);
      Verdict verdict = stmt.kind == Kind::For ? classify(setting, stmt) : Verdict{Refusal{}, {}, {}, {}, {}, {}};
      const bool adds_plainly = std::ranges::all_of(
          verdict.accumulated, [&](const Array& array) { return kernel_.accumulated.contains(array); });
      if (!verdict.obstacle && adds_plainly &&
          std::ranges::none_of(verdict.reductions, [](const Reduction& r) { return r.ordered || r.flags > 0; }) &&
          constant_trips(stmt).value_or(min_shared_trips) >= min_shared_trips) {
        nests.push_back(around);
        verdicts_.emplace(&stmt, std::move(verdict));
      } else if (stmt.kind == Kind::If && loop_depth(stmt.otherwise) == 0 && is_uniform(stmt.value)) {
        // PoCL 3.1 miscompiles barriers in an inner loop, or in both arms of a branch.
        find(setting.inside(stmt), stmt.body, around);
      }
      if (stmt.kind == Kind::For)
        around.pop_back();
    }
  }

  Block lower(const Block& block, Block& shared) {
    const Expr leader = equal(along("threadIdx", 0), integer(0));
    Block result, alone;
    Substitution scalars;
    const auto finish_alone = [&] {
      if (!alone.empty())
        result.insert(result.end(), {if_then(leader, std::exchange(alone, {})), barrier()});
    };
    for (const Stmt& stmt : block) {
      if (stmt.kind == Kind::Declare && !changing_.contains(stmt.var)) {
        result.push_back(stmt);
      } else if (stmt.kind == Kind::Declare) {
        shared.push_back(declare(make_array(stmt.var->name, Storage::Shared, stmt.var->type, integer(1))));
        scalars[stmt.var] = element(shared.back().array, {integer(0)});
        alone.push_back(assign(stmt.var, stmt.value, stmt.location));
      } else if (!any_stmt(stmt, [&](const Stmt& inner) { return verdicts_.contains(&inner); })) {
        alone.push_back(stmt);
      } else if (finish_alone(); verdicts_.contains(&stmt)) {
        append(result, share(verdicts_.at(&stmt), leader, shared));
      } else {
        result.push_back(with_body(stmt, lower(stmt.body, shared)));
        result.back().otherwise = lower(stmt.otherwise, shared);
      }
    }
    finish_alone();
    rewrite(result, substituting(scalars));
    return result;
  }

  // A loop that is left to thread 0 keeps the whole block waiting, and PoCL 3.1 miscompiles it.
  [[nodiscard]] bool shares_every_loop(const Block& block) const {
    return std::ranges::all_of(block, [&](const Stmt& stmt) {
      return verdicts_.contains(&stmt) ||
             (!is_loop(stmt) && shares_every_loop(stmt.body) && shares_every_loop(stmt.otherwise));
    });
  }

  std::vector<std::vector<const Stmt*>> nests;

private:
  // Whether every thread of the block computes the same value, at any time.
  [[nodiscard]] bool is_uniform(const Expr& expr) const {
    return !mentions(expr, changing_) &&
           !any_node(expr, [&](const Expr& node) { return node->array && stored_.contains(node->array); });
  }

  Block share(const Verdict& verdict, const Expr& leader, Block& shared) const {
    Block work = {verdict.loop}, fold;
    stride(work[0], along("threadIdx", 0), along("blockDim", 0));
    std::vector<Reduction> own;
    for (Reduction reduction : verdict.reductions) {
      const Var total = reduction.state[0], part = make_var(total->name + "_part", total->type);
      if (std::ranges::count(state_of(kernel_.reductions), total) > 0)
        continue; // Each thread keeps its part until the kernel ends.
      Block combine = reduction.combine;
      substitute(combine, reduction.incoming[0], part);
      append(fold, std::move(combine));
      substitute(work, total, part);
      substitute(reduction.combine, total, part);
      reduction.state[0] = part;
      own.push_back(std::move(reduction));
    }
    Block result = start_reductions(own);
    append(result, std::move(work));
    if (!own.empty()) {
      append(result, reduce_in_block(own, shared));
      result.push_back(if_then(leader, std::move(fold)));
    }
    result.push_back(barrier());
    return result;
  }

  const Kernel& kernel_;
  ArraySet stored_;
  VarSet changing_;
  std::map<const Stmt*, Verdict> verdicts_;
};

// The split loop and the parallel loops perfectly nested in it. Declarations between them are repeated by each thread.
std::vector<Stmt*> parallel_nest(Setting setting, Stmt& chunk, const Kernel& kernel) {
  std::vector<Stmt*> nest = {&chunk};
  const Effects effects = effects_of(chunk);
  const std::vector<Var> state = state_of(kernel.reductions);
  while (!nest.back()->body.empty() && nest.back()->body.back().kind == Kind::For) {
    Block& body = nest.back()->body;
    setting.context = setting.inside(*nest.back()).context;
    const Verdict verdict = classify(setting, body.back());
    const auto is_repeatable = [&](const Stmt& stmt) {
      return stmt.kind == Kind::Declare && !effects.changes(stmt.value);
    };
    if (verdict.obstacle || !std::all_of(body.begin(), body.end() - 1, is_repeatable) ||
        effects.changes(body.back().end - body.back().begin) ||
        !std::ranges::all_of(verdict.accumulated,
                             [&](const Array& array) { return kernel.accumulated.contains(array); }) ||
        !std::ranges::all_of(effects_of(body.back()).assigned,
                             [&](const Var& var) { return std::ranges::count(state, var) > 0; }))
      break;
    nest.push_back(&body.back());
  }
  return nest;
}

void map_threads(const std::vector<Stmt*>& nest, const Stmt& whole, Kernel& kernel) {
  // Neighbouring threads should use neighbouring elements, so the loop with the fewest far strides goes on x.
  std::vector<Stmt*> axes(nest.rbegin(), nest.rend());
  std::ranges::stable_sort(axes, {}, [&](const Stmt* loop) { return lane_cost(*nest[0], loop->var); });
  if (std::ranges::find(axes, nest[0]) - axes.begin() > 2)
    axes[2] = nest[0];
  axes.resize(std::min<std::size_t>(axes.size(), 3));
  for (int axis = 0; axis < static_cast<int>(axes.size()); ++axis) {
    std::vector<const Stmt*> around(nest.begin(), std::ranges::find(nest, axes[axis]) + 1);
    around[0] = &whole;
    if (axes[axis] == nest[0])
      kernel.mapping = static_cast<Mapping>(static_cast<int>(Mapping::split_on_x) + axis);
    else
      kernel.spread[axis] = typical_trips(around, defined_in(whole));
    kernel.gpu_plan += std::string(axis > 0 ? ", '" : "threads with '") + axes[axis]->var->name + "' on " + "xyz"[axis];
  }
  for (int axis = 0; axis < static_cast<int>(axes.size()); ++axis)
    stride(*axes[axis], thread_in_grid(axis), threads_in_grid(axis));
}

// Each thread takes consecutive iterations, so that partial results combine in the loop's own order.
Block map_in_order(Stmt chunk, Kernel& kernel) {
  const Var share = make_var("share", Type::Index), first = make_var("first", Type::Index);
  Block result = {declare(share, (chunk.end - chunk.begin + threads_in_grid(0) - 1) / threads_in_grid(0)),
                  declare(first, chunk.begin + thread_in_grid(0) * share)};
  chunk.end = min(Expr(first) + share, chunk.end);
  chunk.begin = first;
  result.push_back(std::move(chunk));
  kernel.mapping = Mapping::split_on_x;
  kernel.gpu_plan = "threads take consecutive iterations of '" + result.back().var->name + "'";
  return result;
}

// Whether the Index arithmetic fits 32 bits when the arguments are under 2^27. A subscript's sums and products may wrap
// on the way, since the subscript itself fits.
bool fits_32_bits(const Expr& expr, const VarSet& own, bool may_wrap) {
  const auto operands_fit = [&](bool wrap) {
    return std::ranges::all_of(expr->operands, [&](const Expr& e) { return fits_32_bits(e, own, wrap); });
  };
  if (expr->op == Op::Element || expr->type != Type::Index)
    return expr->type != Type::Index && operands_fit(expr->op == Op::Element);
  const auto is_small = [](const Expr& e) { return e->op == Op::Constant && std::abs(e->integer) <= 4; };
  if (expr->op == Op::Constant)
    return std::abs(expr->integer) < (1 << 27);
  if (expr->op == Op::Cast)
    return (may_wrap || (!loads(expr) && !mentions(expr, own) && (expr[0]->var || size_of(expr[0]->type) < 4))) &&
           operands_fit(false);
  if (expr->op == Op::Mul && !may_wrap && !is_small(expr[0]) && !is_small(expr[1]))
    return false;
  return operands_fit(may_wrap && (expr->op == Op::Neg || (expr->op >= Op::Add && expr->op <= Op::Mul)));
}

} // namespace

void lower_for_gpu(const Setting& setting, const Stmt& original, Kernel& kernel) {
  Stmt chunk = original;
  const VarSet own = defined_in(chunk);
  kernel.always_wide = any_stmt(chunk, [&](const Stmt& stmt) {
    return std::ranges::any_of(std::array{stmt.target, stmt.value, stmt.begin, stmt.end},
                               [&](const Expr& e) { return e && !fits_32_bits(e, own, false); });
  });
  kernel.always_wide |=
      std::ranges::any_of(state_of(kernel.reductions), [](const Var& var) { return var->type == Type::Index; });
  kernel.spread = {integer(1), integer(1), integer(1)};
  Block shared, work;
  if (std::ranges::any_of(kernel.reductions, &Reduction::ordered)) {
    work = map_in_order(std::move(chunk), kernel);
  } else {
    const std::vector<Stmt*> nest = parallel_nest(setting, chunk, kernel);
    Cooperation cooperation(chunk, kernel);
    if (nest.size() == 1 && !contains(chunk, Kind::DeclareArray))
      cooperation.find(setting.inside(chunk), chunk.body, {&kernel.loop});
    const auto coalesces = std::ranges::find_if(cooperation.nests, [&](const std::vector<const Stmt*>& around) {
      const int depth = static_cast<int>(around.size()) - 1 + loop_depth(*around.back());
      return depth == loop_depth(chunk) &&
             lane_cost(around.back()->body, around.back()->var) < lane_cost(chunk.body, chunk.var);
    });
    if (coalesces != cooperation.nests.end() && cooperation.shares_every_loop(chunk.body)) {
      kernel.mapping = Mapping::block_per_iteration;
      kernel.spread[0] = typical_trips(*coalesces, own);
      kernel.gpu_plan =
          "a block for each '" + chunk.var->name + "', whose threads share '" + coalesces->back()->var->name + "'";
      chunk.body = cooperation.lower(chunk.body, shared);
      stride(chunk, along("blockIdx", 0), along("gridDim", 0));
    } else {
      map_threads(nest, kernel.loop, kernel);
    }
    work = {std::move(chunk)};
  }
  expand(work, [&](Stmt stmt) {
    if (stmt.target && stmt.target->array && kernel.accumulated.contains(stmt.target->array)) {
      stmt.value = cast(stmt.target->type, added_to(stmt.target, stmt.value));
      stmt.kind = Kind::AtomicAdd;
    }
    return Block{std::move(stmt)};
  });

  if (kernel.partials) {
    append(work, reduce_in_block(kernel.reductions, shared));
    int field = 0;
    for (Stmt& collect : work.back().body)
      collect.target = element(kernel.partials, {block_in_grid(), integer(0)}, field++);
  }
  kernel.gpu = std::move(shared);
  append(kernel.gpu, start_reductions(kernel.reductions));
  append(kernel.gpu, std::move(work));
}

} // namespace weft::transform
