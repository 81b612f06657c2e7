#include "analysis/parallelism.h"

#include "analysis/reductions.h"

#include <algorithm>

namespace weft::analysis {

using namespace ir;

namespace {

Refusal dependence(Location location, std::string cause, std::string advice, Location other = {},
                   std::string other_role = {}) {
  return {location, std::move(cause), std::move(advice), other, std::move(other_role), Refusal::Nature::Dependence};
}

Refusal explain(const Stmt& loop, const Var& var, bool exact) {
  Location assigned = loop.location, read;
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    if (assigns(stmt, var))
      assigned = stmt.location;
    if (read.encoding == 0 &&
        std::ranges::any_of(inputs_of(stmt), [&](const Expr& input) { return mentions(input, var); }))
      read = stmt.location;
  });
  const std::string name = "'" + var->name + "'";
  if (var->temporary && var->type == Type::Bool)
    return dependence(assigned, "the loop may stop early here", "find the last iteration first, and loop up to it");
  if (exact && needs_reassociation(loop.body, var))
    return dependence(assigned, "'exact' keeps the order in which " + name + " is accumulated",
                      "remove 'exact' to allow other rounding");
  return dependence(assigned, name + " carries a value from one iteration to the next",
                    "assign " + name + " in each iteration before reading it, or compute it from the counter",
                    read.encoding == assigned.encoding ? Location{} : read, "a later iteration reads it here");
}

Refusal explain(const Stmt& loop, const Dependence& conflict) {
  const Access &from = *conflict.from, &to = *conflict.to;
  const std::string over =
      " of the loop over '" + (loop.var->steps_of.empty() ? loop.var->name : loop.var->steps_of) + "'";
  const std::string cause = from.write ? quoted(from.element) + " stores what a later iteration" + over +
                                             (to.write ? " stores again" : " reads")
                                       : quoted(from.element) + " reads what a later iteration" + over + " overwrites";
  const Access& store = from.write ? from : to;
  const std::string name = from.array()->name;
  std::string advice = "if the results may differ, read from one array and store into another";
  if (!from.affine || !to.affine)
    advice =
        "Weft cannot tell which elements these are; if iterations never share one, write '#pragma weft independent'";
  else if (!mentions(store.element, loop.var))
    advice = "if '" + name + "' is scratch space, write '#pragma weft private(" + name + "[0:n])'";
  return dependence(from.element->location, from.affine && to.affine ? cause : "it may be that " + cause, advice,
                    &from == &to ? Location{} : to.element->location, quoted(to.element) + " is the later access");
}

// The promise covers what Weft cannot see. It does not cover a store that plainly hits one element every time.
bool is_vouched_for(const Stmt& loop, const Dependence& conflict) {
  const Access& store = conflict.from->write ? *conflict.from : *conflict.to;
  const auto& names = loop.promises.private_names;
  const bool moves =
      !store.affine || !store.certain || mentions(store.element, loop.var) ||
      std::ranges::any_of(store.loops, [&](const Stmt* inner) { return mentions(inner->begin, loop.var); });
  return loop.promises.independent && moves && std::ranges::find(names, store.array()->name) == names.end();
}

} // namespace

Setting Setting::inside(const Stmt& stmt, bool otherwise) const {
  Setting inner = *this;
  if (stmt.kind == Kind::For)
    inner.counters.insert(stmt.var);
  if (stmt.kind != Kind::If || !same(stmt.value, on_device()))
    inner.context = affine.inside(stmt, context, otherwise);
  return inner;
}

std::string quoted(const Expr& element) {
  return "'" + (element->name.empty() ? element->array->name + "[...]" : element->name) + "'";
}

bool is_only_added_to(Stmts stmts, const Array& array) {
  const auto uses = [&](const Expr& expr) {
    return any_node(expr, [&](const Expr& node) { return node->array == array; });
  };
  return !any_stmt(stmts, [&](const Stmt& stmt) {
    if (!stmt.target || stmt.target->array != array)
      return std::ranges::any_of(inputs_of(stmt), uses);
    const Expr added = added_to(stmt.target, stmt.value);
    return !added || uses(added) || std::ranges::any_of(stmt.target->operands, uses);
  });
}

bool shares_its_sums(const Verdict& verdict) {
  bool shares = true;
  for (const Stmt& inner : verdict.loop.body) {
    if (loop_depth(inner) == 0)
      continue;
    VarSet changing = defined_in(verdict.loop);
    if (inner.kind == Kind::For)
      changing.erase(inner.var);
    for_each_node(inner, [&](const Expr& node) {
      const bool moves = mentions(node, changing) || std::ranges::any_of(node->operands, loads);
      shares &= !node->array || !verdict.accumulated.contains(node->array) || !moves;
    });
  }
  return shares;
}

Verdict classify(const Setting& setting, const Stmt& loop) {
  Verdict verdict{{}, loop, {}, {}, {}, {}};
  const auto object = [&](const Refusal& refusal) { verdict.obstacle = verdict.obstacle.value_or(refusal); };
  const Effects effects = effects_of(loop);
  if (loop.kind != Kind::For) {
    object(dependence(loop.location, "the number of iterations is not known when the loop starts",
                      "count with an integer that steps evenly towards a bound that the loop does not change"));
    return verdict;
  }
  if (!effects.swapped.empty()) {
    object(dependence(loop.location, "each iteration swaps '" + (*effects.swapped.begin())->name + "' for the next one",
                      ""));
    return verdict;
  }

  // Variables that are read come first, since an extreme takes its position along.
  VarSet folded;
  for (const bool read : {true, false})
    for (const Var& var : effects.assigned) {
      if (folded.contains(var) || effects.read.contains(var) != read)
        continue;
      if (std::optional<Reduction> reduction = recognise_reduction(verdict.loop.body, var, setting.options.exact)) {
        folded.insert(reduction->state.begin(), reduction->state.end());
        verdict.reductions.push_back(std::move(*reduction));
      } else {
        verdict.carried.insert(var);
        object(explain(loop, var, setting.options.exact));
      }
    }

  if (loop.promises.proof == Promises::Proof::Ordered)
    object(dependence(loop.location, "each iteration needs the results of earlier ones", ""));
  if (loop.promises.proof != Promises::Proof::None)
    return verdict;
  const Model model(setting.affine, loop, setting.context);
  for (const Dependence& conflict : model.carried()) {
    const Array& array = conflict.from->array();
    const bool may_reorder = !is_real(conflict.from->element->type) || !setting.options.exact;
    const bool is_sum = is_only_added_to(loop, array);
    const bool of_numbers = array->record_size == 0 && array->storage != Storage::Rows; // As OpenMP's reductions are.
    if (is_sum && may_reorder && of_numbers) {
      verdict.accumulated.insert(array);
    } else if ((is_sum && of_numbers) || !is_vouched_for(loop, conflict)) {
      verdict.shared.insert(array);
      object(explain(loop, conflict));
    }
  }
  return verdict;
}

} // namespace weft::analysis
