#include "transform/reorder.h"

#include "analysis/reductions.h"

#include <algorithm>
#include <isl/ast_build.h>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

constexpr std::size_t max_units = 24;
constexpr int max_search_steps = 2000;

std::vector<Var> counters_of(const std::vector<const Stmt*>& loops) { return Site{{}, loops, {}}.counters(); }

} // namespace

Reordering::Reordering(const Setting& setting, const Stmt& loop) : setting_(setting), loop_(loop) {
  const Effects effects = effects_of(loop);
  Scope scope(loop);
  if (effects.assigned.empty() && effects.swapped.empty() && loop_depth(loop) > 1)
    collect(std::span(&loop, 1), {{}, {}, {}, setting.context}, scope);
  if (units_.size() > max_units || (!units_.empty() && units_[0].loops.empty()))
    units_.clear();
  if (units_.empty())
    return;
  const auto unit_of = [&](const Access& access) -> std::size_t {
    return std::ranges::find_if(units_,
                                [&](const Unit& unit) {
                                  return std::ranges::any_of(access.path, [&](const Stmt* stmt) {
                                    return std::ranges::any_of(unit.statements,
                                                               [&](const Stmt& own) { return &own == stmt; });
                                  });
                                }) -
           units_.begin();
  };
  const Model model(setting.affine, loop, setting.context);
  const auto only_adds = [&](const Access& access) {
    const Stmt& stmt = *access.path.back();
    return !setting.options.exact && stmt.target && same(stmt.target, access.element) &&
           added_to(stmt.target, stmt.value);
  };
  for (const auto& [from, to, iterations] : model.dependences())
    edges_.push_back({unit_of(*from), unit_of(*to), iterations, from->counters(), to->counters(),
                      only_adds(*from) && only_adds(*to)});
}

void Reordering::collect(std::span<const Stmt> statements, Unit around, Scope& scope) {
  Affine& affine = setting_.affine;
  around.positions.resize(around.loops.size() + 1);
  for (std::size_t k = 0; k < statements.size(); ++k) {
    const Stmt& stmt = statements[k];
    Unit unit = around;
    unit.positions.back() = units_.size();
    if (stmt.kind == Kind::For) {
      scope.counters.insert(stmt.var);
      const Truth range = affine.iterations(stmt, scope);
      if (range.exact) {
        unit.loops.push_back(&stmt);
        unit.domain = unit.domain.intersect(range.may);
        collect(stmt.body, unit, scope);
      }
      scope.counters.erase(stmt.var);
      if (range.exact)
        continue;
    } else if (const Truth test = stmt.kind == Kind::If ? affine.condition(stmt.value, scope) : Truth{{}, {}, false};
               test.exact) {
      unit.domain = around.domain.intersect(test.may);
      collect(stmt.body, unit, scope);
      unit.domain = around.domain.subtract(test.may);
      collect(stmt.otherwise, unit, scope);
      continue;
    }
    // What a declaration reaches stays with it.
    std::size_t last = k;
    for (std::size_t own = k; own <= last; ++own)
      for (std::size_t later = last + 1; later < statements.size(); ++later)
        if (statements[own].kind == Kind::DeclareArray ||
            (statements[own].kind == Kind::Declare && mentions(statements[later], statements[own].var)))
          last = later;
    unit.statements = statements.subspan(k, last + 1 - k);
    units_.push_back(std::move(unit));
    k = last;
  }
}

std::size_t Reordering::deepest_unit() const {
  const auto depth = [](const Unit& unit) { return unit.loops.size() + loop_depth(unit.statements); };
  return std::ranges::max_element(units_, {}, depth) - units_.begin();
}

std::vector<Block> Reordering::hoisted(bool parallel, std::size_t most) const {
  std::vector<Block> results;
  std::vector<isl::set> domains;
  domains.reserve(units_.size());
  for (const Unit& unit : units_)
    domains.push_back(unit.domain);
  search(parallel, !parallel, [&](const Choice& choice) {
    if (choice[deepest_unit()] > 0) // The statements in the most loops must gain by it.
      results.push_back(generate(choice, domains, setting_.context));
    return results.size() == most;
  });
  return results;
}

void Reordering::search(bool parallel, bool inner_first, const std::function<bool(const Choice&)>& visit) const {
  Choice choice(units_.size());
  std::map<std::tuple<const Edge*, std::size_t, std::size_t>, bool> verdicts;
  const auto allows = [&](const Edge& edge) {
    const std::size_t from = choice[edge.from], to = choice[edge.to];
    const auto [verdict, is_new] = verdicts.try_emplace({&edge, from, to});
    if (is_new)
      verdict->second = with_less(edge.iterations.reverse(), to, from).is_empty() &&
                        (!parallel || with_less(edge.iterations, from, to).is_empty());
    return verdict->second;
  };
  int steps = 0;
  const std::function<bool(std::size_t)> choose = [&](std::size_t next) {
    if (next == units_.size())
      return visit(choice);
    const std::size_t depth = units_[next].loops.size();
    for (std::size_t k = 0; k < depth && ++steps < max_search_steps; ++k) {
      choice[next] = inner_first ? depth - 1 - k : k;
      if (std::ranges::all_of(edges_,
                              [&](const Edge& edge) { return std::max(edge.from, edge.to) != next || allows(edge); }) &&
          choose(next + 1))
        return true;
    }
    return false;
  };
  if (!units_.empty())
    choose(0);
}

Block Reordering::generate(const Choice& choice, const std::vector<isl::set>& domains, const isl::set& context) const {
  Affine& affine = setting_.affine;
  std::size_t length = 0;
  for (const Unit& unit : units_)
    length = std::max(length, 1 + 2 * unit.loops.size());
  isl::union_map schedule = isl::union_map::empty(affine.ctx());
  for (std::size_t u = 0; u < units_.size(); ++u) {
    const Unit& unit = units_[u];
    const std::vector<Var> counters = counters_of(unit.loops);
    std::vector<Expr> time = {counters[choice[u]]};
    for (std::size_t d = 0; d < counters.size(); ++d)
      time.insert(time.end(), {counters[d], integer(static_cast<std::int64_t>(unit.positions[d + 1]))});
    time.resize(length, integer(0));
    Scope scope(loop_);
    scope.counters = {counters.begin(), counters.end()};
    const isl::set space = isl::set::universe(isl::space::unit(affine.ctx()).add_unnamed_tuple(length));
    isl::set when = space.intersect_params(domains[u]);
    for (unsigned d = 0; d < length; ++d)
      when = when.intersect(dimension_of(space, d).eq_set(on_space_of(space, affine.convert(time[d], scope).value())));
    schedule = schedule.unite(when.unbind_params_insert_domain(affine.ids_of(counters, "S" + std::to_string(u))));
  }
  std::vector<Var> iterators;
  isl::id_list ids(affine.ctx(), static_cast<int>(length));
  while (iterators.size() < length)
    ids = ids.add(affine.id_of(iterators.emplace_back(make_var("", Type::Index))));
  const isl::ast_build build =
      isl::manage(isl_ast_build_set_iterators(isl::ast_build::from_context(context).release(), ids.release()));
  return convert(build.node_from_schedule_map(schedule), iterators);
}

Block Reordering::convert(const isl::ast_node& node, const std::vector<Var>& iterators) const {
  Affine& affine = setting_.affine;
  const auto inner = [&](const isl::ast_node& child) { return convert(child, iterators); };
  Block result;
  if (node.isa<isl::ast_node_block>()) {
    node.as<isl::ast_node_block>().children().foreach (
        [&](const isl::ast_node& child) { append(result, inner(child)); });
    return result;
  }
  if (node.isa<isl::ast_node_if>()) {
    const auto branch = node.as<isl::ast_node_if>();
    result = {if_then(cast(Type::Bool, affine.to_expr(branch.cond())), inner(branch.then_node()),
                      branch.has_else_node() ? inner(branch.else_node()) : Block{})};
    result[0].location = loop_.location;
    return result;
  }
  if (node.isa<isl::ast_node_user>()) {
    const auto call = node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>();
    const Unit& unit = units_.at(std::stoul(call.arg(0).as<isl::ast_expr_id>().id().name().substr(1)));
    Substitution values;
    for (std::size_t d = 0; d < unit.loops.size(); ++d) {
      const Expr value = values[unit.loops[d]->var] = affine.to_expr(call.arg(static_cast<int>(d) + 1));
      // The deepest statements name the loops around them, which are converted next.
      if (value->var && std::ranges::count(iterators, value->var) > 0 &&
          (value->var->name.empty() || static_cast<int>(unit.loops.size()) == loop_depth(loop_)))
        value->var->name = unit.loops[d]->var->name;
    }
    result.assign(unit.statements.begin(), unit.statements.end());
    rewrite(result, substituting(values));
    // A unit may be generated more than once, and each copy needs a scope of its own.
    return result.size() > 1 ? Block{if_then(boolean(true), std::move(result))} : result;
  }

  const auto loop = node.as<isl::ast_node_for>();
  const Var iterator = affine.to_expr(loop.iterator())->var;
  const Expr begin = affine.to_expr(loop.init());
  Block body = inner(loop.body());
  if (loop.is_degenerate()) {
    substitute(body, iterator, begin);
    return body;
  }
  const Expr test = affine.to_expr(loop.cond()), step = affine.to_expr(loop.inc());
  if ((test->op != Op::Lt && test->op != Op::Le) || !is_variable(test[0], iterator))
    throw isl::exception("an unexpected loop condition");
  const Expr end = test->op == Op::Le ? test[1] + 1 : test[1];
  const Var counter = make_var(iterator->name.empty() ? "c" : iterator->name, Type::Index);
  const bool unit_step = is_constant(step, 1);
  substitute(body, iterator, unit_step ? Expr(counter) : begin + Expr(counter) * step);
  return {for_loop(counter, unit_step ? begin : integer(0),
                   unit_step ? end : binary(Op::FloorDiv, end - begin + (step - 1), step), std::move(body),
                   loop_.location)};
}

} // namespace weft::transform
