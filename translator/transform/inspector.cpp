#include "transform/inspector.h"

#include "analysis/cost.h"
#include "analysis/parallelism.h"
#include "analysis/polynomial.h"
#include "transform/scalars.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;

namespace {

// What is being inspected.
struct Subjects {
  std::map<Array, Span, ById> spans;
  ArraySet ragged{};

  [[nodiscard]] bool include(const Array& array) const {
    return array && (spans.contains(array) || ragged.contains(array));
  }
};

Stmt note_row(const Array& array, Expr row, Expr begin, Expr end) {
  return {
      .kind = Kind::NoteRow, .value = std::move(row), .begin = std::move(begin), .end = std::move(end), .array = array};
}

// A loop that walks along a row is noted once, with its first and last column.
Block note_whole_walks(Stmt loop) {
  Block notes;
  const VarSet own = loop.kind == Kind::For ? defined_in(loop) : VarSet{};
  std::erase_if(loop.body, [&](const Stmt& note) {
    if (own.empty() || note.kind != Kind::NoteRow || mentions(note.value, own))
      return false;
    const auto offset = [&](const Expr& column) {
      return (analysis::Polynomial(column) - analysis::Polynomial(loop.var)).to_expr();
    };
    const Expr first = offset(note.begin), last = offset(note.end);
    if (mentions(first, own) || mentions(last, own))
      return false;
    notes.push_back(note_row(note.array, note.value, loop.begin + first, loop.end - 1 + last));
    return true;
  });
  if (notes.empty())
    return {std::move(loop)};
  return {if_then(less(loop.begin, loop.end), std::move(notes)), std::move(loop)};
}

// The members of structs count one by one.
bool is_stored_by(const Block& body, const Expr& node) {
  return node->array && any_stmt(body, [&](const Stmt& stmt) {
           return stmt.target && stmt.target->array == node->array && stmt.target->field == node->field;
         });
}

bool reads_stores_of(const Block& inspector, const Block& body) {
  const Effects effects = effects_of(body);
  const ArraySet loaded = effects_of(inspector).loaded;
  bool reads = false;
  for_each_node(inspector, [&](const Expr& node) {
    reads |= node->array && loaded.contains(node->array) &&
             (effects.swapped.contains(node->array) || is_stored_by(body, node));
  });
  return reads;
}

// The elements that evaluating the expression is sure to name.
std::vector<Expr> sure_elements(const Expr& expr) {
  const bool lazy = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
  std::vector<Expr> elements = expr->array ? std::vector{expr} : std::vector<Expr>{};
  for (const Expr& operand : std::span(expr->operands).first(lazy ? 1 : expr->operands.size()))
    std::ranges::copy(sure_elements(operand), std::back_inserter(elements));
  return elements;
}

// The inspector cannot evaluate the test in `if (x > hi[b]) { hi[b] = x; at[b] = i; }`, since it stores nothing. So the
// elements that share a subscript with the test are named before it. Those of other arrays might not be used, and their
// arrays are added to `unsure`.
Block name_before_test(Stmt branch, const Block& all, ArraySet& unsure) {
  std::vector<Expr> tests = branch.kind == Kind::If ? conjuncts_of(branch.value) : std::vector<Expr>{};
  const auto is_stored = [&](const Expr& node) {
    return is_stored_by(all, node) && node->array->storage != Storage::Local;
  };
  if (tests.empty() || !any_node(tests.back(), is_stored) || (tests.size() > 1 && !branch.otherwise.empty()))
    return {std::move(branch)};
  const Effects inside = effects_of(branch);
  const std::vector<Expr> tested = sure_elements(branch.value = tests.back());
  Block result;
  const Rewrite name = [&](const Expr& node) {
    const auto is_beside = [&](const Expr& other) {
      return node->array && std::ranges::equal(node->subscripts(), other->subscripts(), same);
    };
    if (!is_stored(node) || node->array->storage != Storage::Program || std::ranges::none_of(tested, is_beside) ||
        std::ranges::any_of(node->operands, [&](const Expr& operand) { return inside.changes(operand); }) ||
        mentions(node, defined_in(branch)))
      return node;
    if (std::ranges::none_of(tested,
                             [&](const Expr& other) { return other->array == node->array && is_beside(other); }))
      unsure.insert(node->array);
    result.push_back(declare(make_var("element", node->type), node));
    return Expr(result.back().var);
  };
  for (Block* block : {&branch.body, &branch.otherwise}) {
    rewrite(*block, name);
    for (const Expr& known : tested)
      if (!inside.changes(known)) {
        result.push_back(declare(make_var("element", known->type), known));
        rewrite(*block, [&](const Expr& node) { return same(node, known) ? Expr(result.back().var) : node; });
      }
  }
  result.push_back(std::move(branch));
  for (tests.pop_back(); !tests.empty(); tests.pop_back())
    result = {if_then(tests.back(), std::move(result))};
  return result;
}

// Statements that widen the spans by the elements that evaluating `expr` names.
void note_elements(const Expr& expr, const Subjects& subjects, const VarSet& partial, Block& notes,
                   std::vector<Expr> noted = {}) {
  if (std::ranges::any_of(noted, [&](const Expr& other) { return same(other, expr); }))
    return;
  if (!any_node(expr, [&](const Expr& node) { return subjects.include(node->array); }))
    return;
  const bool lazy =
      (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or) && !mentions(expr[0], partial);
  for (std::size_t k = 0; k < expr->operands.size(); ++k) {
    Block inner;
    note_elements(expr[k], subjects, partial, inner, noted);
    if (lazy && k == 0)
      std::ranges::copy(sure_elements(expr[0]), std::back_inserter(noted));
    const bool guarded = lazy && k > 0 && !inner.empty();
    append(notes, guarded ? Block{if_then(k == 2 || expr->op == Op::Or ? invert(expr[0]) : expr[0], std::move(inner))}
                          : inner);
  }
  if (expr->array && subjects.ragged.contains(expr->array)) {
    notes.push_back(note_row(expr->array, expr[0], expr[1], expr[1] + 1));
  } else if (subjects.include(expr->array)) {
    const Span& span = subjects.spans.at(expr->array);
    const Expr first = span.first[0], last = span.last[0], position = linear_subscript(expr);
    notes.insert(notes.end(), {assign(first, min(first, position)), assign(last, max(last, position))});
  }
}

Block only_notes(Block block, const VarSet& span_variables) {
  std::erase_if(block,
                [&](const Stmt& stmt) { return stmt.kind == Kind::Assign && !mentions(stmt.target, span_variables); });
  return block;
}

// `body` is `original`, prepared for inspection. `partial` holds the variables of reductions. A chunk sees other values
// in them than the program does, so they must not decide what counts as used. Null if the addresses depend on what the
// stretch itself stores.
std::optional<Block> inspect(const Block& original, Block body, const Subjects& subjects, const VarSet& partial,
                             const std::function<bool(const Stmt&)>& in_driver) {
  std::set<const Node*> ends_loop;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const Stmt* exit = early_exit_of(stmt))
      ends_loop.insert(&*exit->value);
    // What follows a `break` in its loop.
    if (stmt.kind == Kind::If && stmt.value->op == Op::Not && stmt.value[0]->var && stmt.value[0]->var->temporary)
      ends_loop.insert(&*stmt.value);
  });
  VarSet wanted;
  for (const auto& [array, span] : subjects.spans)
    wanted.insert({span.first[0]->var, span.last[0]->var});
  expand(body, [&](Stmt stmt) {
    Block result;
    for (const Expr* expr : {&stmt.target, &stmt.value, &stmt.begin, &stmt.end})
      if (*expr)
        note_elements(*expr, subjects, partial, result);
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
  expand(body, note_whole_walks);
  body = slice(std::move(body), wanted);
  const bool needs_heap =
      any_stmt(body, [](const Stmt& stmt) { return stmt.array && stmt.array->storage == Storage::Scratch; });
  // A kernel's floating-point sum may round otherwise than the inspector's.
  const bool rounds = std::ranges::any_of(defined_in(body),
                                          [&](const Var& var) { return is_real(var->type) && partial.contains(var); });
  return reads_stores_of(body, original) || needs_heap || rounds ? std::nullopt : std::optional(body);
}

Refusal size_is_unknown(const Block& body, const Array& array, const std::string& advice) {
  Expr sample;
  for_each_node(body, [&](const Expr& node) {
    if (node->array == array && (!sample || loads(node[0])))
      sample = node;
  });
  return {sample->location,
          "which elements " + analysis::quoted(sample) +
              " names depends on what the region itself computes, and the size of '" + array->name + "' is unknown",
          advice};
}

} // namespace

void add_inspector(const Block& body, const std::function<bool(const Stmt&)>& in_driver, Stretch& stretch) {
  Block prepared = body;
  ArraySet unsure;
  spell_out_subscripts(prepared);
  expand(prepared, [&](Stmt stmt) { return name_before_test(std::move(stmt), body, unsure); });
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
    const Span span{at_most(first, last), {first}, {last}, std::ranges::none_of(group, [&](const Array& each) {
                      return unsure.contains(each);
                    })};
    Subjects together; // Storage that takes turns under several names is used as all of them are.
    for (const Array& each : group)
      together.spans[each] = span;
    if (inspect(body, prepared, together, partial, in_driver)) {
      stretch.inspected.merge(together.spans);
    } else if (std::ranges::any_of(spans, is_unknown)) {
      throw size_is_unknown(body, array, "keep '" + array->name + "' in a std::vector or an array of fixed size");
    }
  }
  ArraySet ragged;
  const Effects effects = effects_of(body);
  for (const ArrayBinding& binding : stretch.arrays) {
    const Array& array = binding.array;
    if (!array->ragged || stretch.whole_rows.contains(array) ||
        (!effects.loaded.contains(array) && !effects.stored.contains(array)))
      continue;
    if (!inspect(body, prepared, {{}, {array}}, partial, in_driver))
      throw size_is_unknown(body, array, "keep the rows in a std::vector of vectors");
    ragged.insert(array);
  }
  if (stretch.inspected.empty() && ragged.empty())
    return;
  stretch.loop_work = analysis::work_of(body, defined_in(body), false);
  // It works on copies of the scalars that it assigns.
  stretch.inspector = inspect(body, prepared, {stretch.inspected, ragged}, partial, in_driver).value();
  for (const ScalarBinding& scalar : stretch.scalars)
    if (effects_of(stretch.inspector).assigned.contains(scalar.var)) {
      const Var copy = fresh_copy(scalar.var);
      substitute(stretch.inspector, scalar.var, copy);
      stretch.inspector.insert(stretch.inspector.begin(), declare(copy, scalar.var));
    }
}

} // namespace weft::transform
