#include "analysis/reductions.h"
#include "transform/indirect.h"
#include "transform/scalars.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

// If elements do collide, the check was in vain. So on a CPU the loop must cost this many times the operations of the
// check, which run at the pace of cache misses and page faults.
constexpr double least_cost_ratio = 100;

// Puts a count before each use of an element of the array. An iteration counts an element once where it plainly
// uses the same one again; any other repetition looks like a collision, which is safe.
class Counter {
public:
  Counter(Array array, Array uses, Var total)
      : array_(std::move(array)), uses_(std::move(uses)), total_(std::move(total)) {}

  Block count_in(const Block& block, std::vector<Expr> counted) {
    Block result;
    for (Stmt stmt : block) {
      const auto forget_changed = [&, effects = effects_of(stmt)] {
        std::erase_if(counted, [&](const Expr& position) { return effects.changes(position); });
      };
      if (is_loop(stmt))
        forget_changed();
      for (const Expr* expr : {&stmt.target, &stmt.value, &stmt.begin, &stmt.end})
        if (*expr)
          count_in(*expr, stmt.kind != Kind::While, counted, result);
      stmt.body = count_in(stmt.body, counted);
      stmt.otherwise = count_in(stmt.otherwise, counted);
      forget_changed();
      result.push_back(std::move(stmt));
    }
    return result;
  }

  bool is_complete = true;

private:
  // `once` says that the statement evaluates the expression exactly once.
  void count_in(const Expr& expr, bool once, std::vector<Expr>& counted, Block& counts) {
    const bool lazy = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
    for (std::size_t k = 0; k < expr->operands.size(); ++k)
      count_in(expr[k], once && (!lazy || k == 0), counted, counts);
    if (expr->array != array_)
      return;
    const Expr position = linear_subscript(expr), count = element(uses_, {position});
    if (std::ranges::any_of(counted, [&](const Expr& known) { return same(known, position); }))
      return;
    is_complete &= once;
    counted.push_back(position);
    counts.insert(counts.end(), {assign(count, count + 1, expr->location), assign(total_, Expr(total_) + 1)});
  }

  Array array_, uses_;
  Var total_;
};

Stmt summing(Stmt loop, const Var& sum, const std::string& pattern, ArraySet accumulated = {}) {
  const Reduction reduction = recognise_reduction(loop.body, sum, false).value();
  return launch(std::move(loop), pattern, {reduction}, std::move(accumulated));
}

// Appends kernels that look for an element with two uses, and returns whether there is none. Null if they would need
// the loop's own results, or if every iteration uses the same elements.
Expr check_distinct(const Stmt& loop, const Array& array, Block& checks, Stretch& stretch) {
  const Array uses = make_array(array->name + "_uses", Storage::Temporary, Type::U32);
  const Var total = make_var(array->name + "_use_count", Type::I64),
            distinct = make_var(array->name + "_element_count", Type::I64);
  Counter counter(array, uses, total);
  Block body = loop.body;
  spell_out_subscripts(body);
  Stmt counting = with_body(loop, slice(counter.count_in(body, {}), {total}, {uses}));
  counting.promises = {};
  const Effects effects = effects_of(loop);
  if (!counter.is_complete || !mentions(counting.body, loop.var) || effects_of(counting).assigned != VarSet{total} ||
      std::ranges::any_of(effects_of(counting).loaded,
                          [&](const Array& each) { return effects.stored.contains(each); }))
    return {};
  // Floating-point code may round otherwise here than in the loop's own kernel, and so name other elements.
  bool rounds = false;
  for_each_node(counting, [&](const Expr& node) {
    rounds |= is_real(node->type) && (node->op == Op::Call || (node->op >= Op::Add && node->op <= Op::Div));
  });
  if (rounds)
    return {};

  const Interval span = measure(array, stretch);
  stretch.spans[uses] = {{can_shadow(span), {span.begin}, {span.end - 1}}};
  const Var position = make_var("position", Type::Index);
  const Expr count = element(uses, {position}), none = integer(0, Type::U32);
  const auto over_span = [&](Stmt stmt) {
    return for_loop(position, span.begin, span.end, {std::move(stmt)}, loop.location);
  };
  const std::string pattern = "a check for collisions in '" + array->name + "'";
  append(checks,
         {declare(total, integer(0, Type::I64)), declare(distinct, integer(0, Type::I64)),
          launch(over_span(assign(count, none)), pattern), summing(std::move(counting), total, pattern, {uses}),
          summing(over_span(assign(distinct, distinct + cast(Type::I64, unequal(count, none)))), distinct, pattern)});
  return equal(distinct, total);
}

} // namespace

std::optional<Attempt> as_scatter(const Setting& setting, const Stmt& loop, const Verdict& verdict, Stretch& stretch) {
  const Model model(setting.affine, loop, setting.context);
  if (!verdict.carried.empty() || !can_measure(verdict.shared, stretch) ||
      std::ranges::any_of(model.accesses(), [&](const Access& access) {
        return verdict.shared.contains(access.array()) && access.affine;
      }))
    return std::nullopt;
  Stmt vouched = loop;
  vouched.promises.independent = true;
  Verdict rest = classify(setting, vouched);
  if (rest.obstacle)
    return std::nullopt;

  Block checks;
  Expr distinct = boolean(true), fits = boolean(true), elements = integer(0);
  for (const Array& array : verdict.shared) {
    const Expr holds = check_distinct(loop, array, checks, stretch);
    if (!holds)
      return std::nullopt;
    const Interval span = measure(array, stretch);
    distinct = both(distinct, holds);
    fits = both(fits, can_shadow(span));
    elements = elements + (span.end - span.begin);
  }
  Block counting;
  for (const auto& kernel : kernels_of(checks))
    if (!kernel->accumulated.empty())
      counting.push_back(kernel->loop);
  const Expr budget = estimate(loop, stretch) / real(least_cost_ratio, Type::F64), cost = estimate(counting, stretch);

  const Var is_safe = make_var("no_collision", Type::Bool);
  checks.push_back(assign(is_safe, distinct));
  const Expr wanted = is_wanted(either(on_device(), less(cost + cast(Type::F64, elements), budget)));
  return Attempt{{declare(is_safe, boolean(false)), if_then(both(fits, wanted), std::move(checks))},
                 is_safe,
                 {launch(std::move(rest.loop), "a scatter whose elements turned out to differ",
                         std::move(rest.reductions), std::move(rest.accumulated))},
                 less(cost, budget)};
}

} // namespace weft::transform
