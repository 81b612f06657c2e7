#include "transform/distribute.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

constexpr std::size_t max_statements = 200;

// Whether two statements of one body must stay together because of a scalar or a local array.
bool share_private_data(const Stmt& a, const Effects& of_a, const Effects& of_b) {
  if (a.kind == Kind::Declare && (of_b.read.contains(a.var) || of_b.assigned.contains(a.var)))
    return true;
  if (a.kind == Kind::DeclareArray && (of_b.loaded.contains(a.array) || of_b.stored.contains(a.array)))
    return true;
  return std::ranges::any_of(of_a.assigned,
                             [&](const Var& var) { return of_b.read.contains(var) || of_b.assigned.contains(var); });
}

Graph must_precede(const Setting& setting, const Stmt& loop) {
  const std::size_t count = loop.body.size();
  Graph before(count, std::vector<bool>(count));
  std::vector<Effects> effects;
  for (const Stmt& stmt : loop.body)
    effects.push_back(effects_of(stmt));
  for (std::size_t a = 0; a < count; ++a)
    for (std::size_t b = 0; b < count; ++b)
      if (share_private_data(loop.body[a], effects[a], effects[b]))
        before[a][b] = before[b][a] = true;
  const Model model(setting.affine, loop, setting.context);
  for (const Dependence& dependence : model.dependences())
    if (dependence.from->path.size() > 1 && dependence.to->path.size() > 1)
      before[dependence.from->path[1] - loop.body.data()][dependence.to->path[1] - loop.body.data()] = true;
  return before;
}

} // namespace

std::vector<std::vector<std::size_t>> ordered_cycles(Graph before) {
  const std::size_t count = before.size();
  for (std::size_t via = 0; via < count; ++via) {
    before[via][via] = true;
    for (std::size_t a = 0; a < count; ++a)
      for (std::size_t b = 0; b < count && before[a][via]; ++b)
        before[a][b] = before[a][b] || before[via][b];
  }
  std::vector<std::vector<std::size_t>> cycles;
  std::vector<bool> done(count);
  for (std::size_t first = 0; first < count; ++first) {
    bool ready = !done[first];
    for (std::size_t other = 0; other < count; ++other)
      ready &= done[other] || !before[other][first] || before[first][other];
    if (!ready)
      continue;
    cycles.emplace_back();
    for (std::size_t member = 0; member < count; ++member)
      if (before[first][member] && before[member][first]) {
        cycles.back().push_back(member);
        done[member] = true;
      }
    first = static_cast<std::size_t>(-1); // An earlier node may have been waiting for these.
  }
  return cycles;
}

Block distribute(const Setting& setting, const Stmt& loop) {
  const std::size_t count = loop.body.size();
  if (loop.kind != Kind::For || count < 2 || count > max_statements || contains(loop, Kind::Swap))
    return {loop};
  Block loops;
  for (const std::vector<std::size_t>& cycle : ordered_cycles(must_precede(setting, loop))) {
    loops.push_back(with_body(loop, {}));
    for (const std::size_t member : cycle)
      loops.back().body.push_back(loop.body[member]);
  }
  return loops;
}

Block distribute_nest(const Setting& setting, const Stmt& loop, const std::function<bool(const Stmt&)>& descend) {
  Stmt outer = with_body(loop, {});
  for (const Stmt& stmt : loop.body)
    append(outer.body, stmt.kind == Kind::For && descend(stmt) ? distribute_nest(setting.inside(loop), stmt, descend)
                                                               : Block{stmt});
  return distribute(setting, outer);
}

std::optional<Block> split_at_pivot(const Setting& setting, const Stmt& loop) {
  const Scope scope(loop);
  std::vector<Expr> pivots;
  const Model model(setting.affine, loop, setting.context);
  for (const Dependence& dependence : model.carried()) {
    const Expr &a = dependence.from->element, &b = dependence.to->element;
    const std::size_t known = pivots.size();
    bool found = false;
    for (std::size_t d = 0; d < a->operands.size() && a->operands.size() == b->operands.size(); ++d)
      for (const auto& [moving, fixed] : {std::pair(a[d], b[d]), std::pair(b[d], a[d])})
        if (is_variable(moving, loop.var) && scope.is_invariant(fixed) && !may_trap(fixed)) {
          found = true;
          if (known == 0)
            pivots.push_back(fixed);
        }
    if (!found)
      return std::nullopt;
  }
  for (const Expr& pivot : pivots) {
    const auto simplest = [&](const Expr& expr) { return setting.affine.simplified(expr, setting.context); };
    Stmt below = loop, above = loop;
    below.end = simplest(min(loop.end, pivot));
    above.begin = simplest(max(loop.begin, pivot + 1));
    if (may_trap(loop.begin) || may_trap(loop.end) || !classify(setting, below).is_independent() ||
        !classify(setting, above).is_independent())
      continue;
    Block at = loop.body;
    substitute(at, loop.var, pivot);
    Block result = {below, if_then(simplest(both(at_most(loop.begin, pivot), less(pivot, loop.end))), std::move(at)),
                    above};
    result[1].location = loop.location;
    return result;
  }
  return std::nullopt;
}

} // namespace weft::transform
