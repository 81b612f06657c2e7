#include "transform/inspector.h"

#include "analysis/parallelism.h"
#include "transform/scalars.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;

namespace {

using Spans = std::map<Array, Span, ById>;

// Statements that widen the spans by the elements that evaluating `expr` names.
void note_elements(const Expr& expr, const Spans& spans, const VarSet& partial, Block& notes) {
  if (!any_node(expr, [&](const Expr& node) { return node->array && spans.contains(node->array); }))
    return;
  const bool lazy =
      (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or) && !mentions(expr[0], partial);
  for (std::size_t k = 0; k < expr->operands.size(); ++k) {
    Block inner;
    note_elements(expr[k], spans, partial, inner);
    const bool guarded = lazy && k > 0 && !inner.empty();
    append(notes, guarded ? Block{if_then(k == 2 || expr->op == Op::Or ? invert(expr[0]) : expr[0], std::move(inner))}
                          : inner);
  }
  if (expr->array && spans.contains(expr->array)) {
    const Expr first = spans.at(expr->array).first[0], last = spans.at(expr->array).last[0],
               position = linear_subscript(expr);
    notes.insert(notes.end(), {assign(first, min(first, position)), assign(last, max(last, position))});
  }
}

Block only_notes(Block block, const VarSet& span_variables) {
  std::erase_if(block,
                [&](const Stmt& stmt) { return stmt.kind == Kind::Assign && !mentions(stmt.target, span_variables); });
  return block;
}

// `partial` holds the variables of reductions. A chunk sees other values in them than the program does, so they must
// not decide what counts as used. Null if the addresses depend on what the stretch itself stores.
std::optional<Block> inspect(Block body, const Spans& spans, const VarSet& partial,
                             const std::function<bool(const Stmt&)>& in_driver) {
  const Effects effects = effects_of(body);
  std::set<const Node*> ends_loop;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const Stmt* exit = early_exit_of(stmt))
      ends_loop.insert(&*exit->value);
    // What follows a `break` in its loop.
    if (stmt.kind == Kind::If && stmt.value->op == Op::Not && stmt.value[0]->var && stmt.value[0]->var->temporary)
      ends_loop.insert(&*stmt.value);
  });
  VarSet wanted;
  for (const auto& [array, span] : spans)
    wanted.insert({span.first[0]->var, span.last[0]->var});
  expand(body, [&](Stmt stmt) {
    Block result;
    for (const Expr* expr : {&stmt.target, &stmt.value, &stmt.begin, &stmt.end})
      if (*expr)
        note_elements(*expr, spans, partial, result);
    if (stmt.kind == Kind::If && mentions(stmt.value, partial) && loop_depth(stmt) == 0 &&
        !contains(stmt.body, Kind::Declare))
      append(result, only_notes(stmt.body, wanted));
    if (stmt.kind == Kind::While)
      append(stmt.body, result);
    result.push_back(std::move(stmt));
    return result;
  });
  const auto only_ends_loop = [&](const Stmt& stmt) {
    return in_driver(stmt) && stmt.otherwise.empty() && (stmt.kind == Kind::While || ends_loop.contains(&*stmt.value));
  };
  // What the spans depend on, were those loops to run once.
  Block flattened = body;
  expand(flattened, [&](Stmt stmt) { return only_ends_loop(stmt) ? std::move(stmt.body) : Block{std::move(stmt)}; });
  const VarSet fed = defined_in(slice(flattened, wanted));
  // A loop around the kernels need run only once if each round uses the same elements. The test that ends it may need
  // results, so it is taken to run; the entry makes sure that no index array is null.
  expand(body, [&](Stmt stmt) {
    if ((stmt.kind != Kind::For && !only_ends_loop(stmt)) || stmt.body.empty())
      return Block{std::move(stmt)};
    const Block core = slice(stmt.body, fed);
    const bool carries =
        std::ranges::any_of(effects_of(core).assigned, [&](const Var& var) { return !wanted.contains(var); });
    if (carries || (stmt.var && mentions(core, stmt.var)) || !stmt.otherwise.empty())
      return Block{std::move(stmt)};
    return Block{if_then(stmt.kind == Kind::For ? less(stmt.begin, stmt.end) : boolean(true), std::move(stmt.body))};
  });
  body = slice(std::move(body), wanted);
  const bool sees_own_stores = std::ranges::any_of(effects_of(body).loaded, [&](const Array& array) {
    return effects.stored.contains(array) || effects.swapped.contains(array);
  });
  const bool needs_heap =
      any_stmt(body, [](const Stmt& stmt) { return stmt.array && stmt.array->storage == Storage::Scratch; });
  // A kernel's floating-point sum may round otherwise than the inspector's.
  const bool rounds = std::ranges::any_of(defined_in(body),
                                          [&](const Var& var) { return is_real(var->type) && partial.contains(var); });
  return sees_own_stores || needs_heap || rounds ? std::nullopt : std::optional(body);
}

} // namespace

void add_inspector(const Block& body, const std::function<bool(const Stmt&)>& in_driver, Stretch& stretch) {
  VarSet partial;
  for (const auto& kernel : kernels_of(stretch.body))
    for (const Reduction& reduction : kernel->reductions)
      partial.insert(reduction.state.begin(), reduction.state.end());
  const auto is_unknown = [](const Span& span) { return span.first.empty(); };
  for (const auto& [array, spans] : stretch.spans) {
    if (array->storage != Storage::Program || array->bounded || std::ranges::all_of(spans, &Span::certain))
      continue;
    const ArraySet group = swap_group(body, array);
    const Var first = make_var(array->name + "_first", Type::Index),
              last = make_var(array->name + "_last", Type::Index);
    const Span span{at_most(first, last), {first}, {last}};
    Spans together; // Storage that takes turns under several names is used as all of them are.
    for (const Array& each : group)
      together[each] = span;
    if (inspect(body, together, partial, in_driver)) {
      stretch.inspected.merge(together);

    } else if (std::ranges::any_of(spans, is_unknown)) {
      Expr sample;
      for_each_node(body, [&, array = array](const Expr& node) {
        if (node->array == array && (!sample || loads(node[0])))
          sample = node;
      });
      throw Refusal{sample->location,
                    "which elements " + analysis::quoted(sample) +
                        " names depends on what the region itself computes, and the size of '" + array->name +
                        "' is unknown",
                    "keep '" + array->name + "' in a std::vector or an array of fixed size"};
    }
  }
  if (stretch.inspected.empty())
    return;
  // It works on copies of the scalars that it assigns.
  stretch.inspector = inspect(body, stretch.inspected, partial, in_driver).value();
  for (const ScalarBinding& scalar : stretch.scalars)
    if (effects_of(stretch.inspector).assigned.contains(scalar.var)) {
      const Var copy = fresh_copy(scalar.var);
      substitute(stretch.inspector, scalar.var, copy);
      stretch.inspector.insert(stretch.inspector.begin(), declare(copy, scalar.var));
    }
}

} // namespace weft::transform
