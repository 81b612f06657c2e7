// An inspector starts as a slice of the whole nest. This pass finds the same first and last elements with less work. A
// loop that a subscript follows evenly is tried at one end. Any other becomes a SIMD search for the range of the part
// of the subscript that it changes, and moves out of the loops that it does not depend on.
#include "analysis/cost.h"
#include "analysis/polynomial.h"
#include "transform/passes.h"
#include "transform/scalars.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;
using analysis::Polynomial;

namespace {

// Dissolving variables could otherwise double an expression's size with each.
constexpr int max_nodes = 400;
// How much faster a search does its operations than a plain loop.
constexpr int search_speedup = 8;

// One of the things that enclose a note.
struct Level {
  enum class Form : std::uint8_t {
    Test,   // if (test)
    Loop,   // for counter in [begin, end)
    Search, // Sets least and greatest to the range of `value` over the iterations of that loop that pass `test`.
  };
  Form form;
  Expr test = boolean(true);
  Var counter{};
  Expr begin = integer(0), end = integer(0), value = integer(0);
  Var least{}, greatest{};

  [[nodiscard]] bool uses(const Var& var) const {
    return mentions(test, var) || mentions(begin, var) || mentions(end, var) || mentions(value, var);
  }
  [[nodiscard]] bool is_like(const Level& other) const {
    return form == other.form && counter == other.counter && same(test, other.test) && same(begin, other.begin) &&
           same(end, other.end) && same(value, other.value);
  }
};
using Form = Level::Form;
using Levels = std::vector<Level>;

Level only_if(Expr test) { return {Form::Test, std::move(test)}; }

// extreme = min(extreme, position), or max. Notes do not affect one another, so each can have loops of its own.
struct Note {
  Levels levels; // Outermost first.
  Var extreme;
  Op op;
  Expr position;
};

Expr without_widening(Expr value) {
  while (value->op == Op::Cast && value[0]->type != Type::Bool && !is_real(value[0]->type) &&
         contains_range(value->type, value[0]->type))
    value = Expr(value[0]);
  return value;
}

// position = rest + slope * varying, where only `varying` mentions the counter.
struct Split {
  Polynomial rest, slope;
  Expr varying;
};

Split split(const Expr& position, const Var& counter) {
  const auto varies = [&](const Expr& factor) { return mentions(factor, counter); };
  const Polynomial whole(position);
  const Polynomial rest = whole.filter([&](const auto& term) { return std::ranges::none_of(term.factors, varies); });
  const Polynomial moving = whole - rest;
  if (moving.is_zero())
    return {rest, {}, counter};
  const Expr factor = *std::ranges::find_if(moving.terms()[0].factors, varies);
  const Polynomial slope = moving.quotient(Polynomial(factor));
  if (slope * Polynomial(factor) == moving && !varies(slope.to_expr()))
    return {rest, slope, factor};
  return {rest, Polynomial(1), moving.to_expr()};
}

class Shortener {
public:
  explicit Shortener(VarSet extremes) : extremes_(std::move(extremes)) {}

  // A loop that carries other variables from one iteration to the next stays as it is.
  void shorten(Block& block) {
    Block result;
    for (Stmt& stmt : block) {
      std::vector<Note> notes;
      searches_.clear();
      if (stmt.kind == Kind::For && collect(stmt, {}, {}, notes)) {
        for (Note& note : notes)
          remove_loops(note);
        append(result, slice(code_for(notes, 0, {}), extremes_));
        continue;
      }
      kept_a_loop |= is_loop(stmt);
      shorten(stmt.body);
      shorten(stmt.otherwise);
      result.push_back(std::move(stmt));
    }
    block = std::move(result);
  }

  bool kept_a_loop = false;

private:
  bool collect(Stmts stmts, const Levels& levels, Substitution values, std::vector<Note>& notes) {
    for (const Stmt& stmt : stmts) {
      const auto plain = [&](const Expr& expr) { return rewrite(expr, substituting(values)); };
      const auto enter = [&](const Level& level, const Block& body) {
        Levels inner = levels;
        inner.push_back(level);
        return collect(body, inner, values, notes);
      };
      bool is_simple = false;
      if (stmt.kind == Kind::Declare) {
        const Expr value = plain(stmt.value);
        values[stmt.var] = value;
        is_simple = node_count(value) <= max_nodes;
      } else if (stmt.kind == Kind::If) {
        is_simple =
            enter(only_if(plain(stmt.value)), stmt.body) && enter(only_if(invert(plain(stmt.value))), stmt.otherwise);
      } else if (stmt.kind == Kind::For) {
        is_simple = enter({Form::Loop, boolean(true), stmt.var, plain(stmt.begin), plain(stmt.end)}, stmt.body);
      } else if (is_note(stmt)) {
        add({levels, stmt.target->var, stmt.value->op, plain(stmt.value[1])}, notes);
        is_simple = true;
      }
      if (!is_simple)
        return false;
    }
    return true;
  }

  [[nodiscard]] bool is_note(const Stmt& stmt) const {
    return stmt.kind == Kind::Assign && stmt.target->var && extremes_.contains(stmt.target->var) &&
           (stmt.value->op == Op::Min || stmt.value->op == Op::Max) && same(stmt.value[0], stmt.target);
  }

  // In CSR form each row ends where the next begins. Unless one ends before it begins, the two loops are one.
  void add(Note note, std::vector<Note>& notes) {
    for (std::size_t depth = 0; depth + 1 < note.levels.size(); ++depth) {
      const Level rows = note.levels[depth], row = note.levels[depth + 1];
      const auto uses_row = [&](const Level& level) { return level.uses(rows.counter); };
      if (rows.form != Form::Loop || row.form != Form::Loop || !loads(row.begin) ||
          !same(substitute(row.begin, rows.counter, rows.counter + 1), row.end) ||
          mentions(note.position, rows.counter) ||
          std::any_of(note.levels.begin() + depth + 2, note.levels.end(), uses_row))
        continue;
      const Level order =
          search(rows, boolean(true), cast(Type::I32, less(without_widening(row.end), without_widening(row.begin))));
      const Expr ascends = equal(order.greatest, integer(0, Type::I32));
      Note joined = note;
      joined.levels[depth] = only_if(ascends);
      joined.levels[depth + 1].begin = substitute(row.begin, rows.counter, rows.begin);
      joined.levels[depth + 1].end = substitute(row.begin, rows.counter, rows.end);
      note.levels.insert(note.levels.begin() + depth, only_if(invert(ascends)));
      for (Note* each : {&joined, &note})
        each->levels.insert(each->levels.begin() + depth, {only_if(less(rows.begin, rows.end)), order});
      notes.push_back(std::move(joined));
      break;
    }
    notes.push_back(std::move(note));
  }

  // Notes that search the same values share the variables, and so the loop.
  Level search(const Level& loop, const Expr& test, const Expr& value) {
    Level level{Form::Search, test, loop.counter, loop.begin, loop.end, value};
    const auto known = std::ranges::find_if(searches_, [&](const Level& other) { return level.is_like(other); });
    if (known != searches_.end())
      return *known;
    const Array array = without_widening(value)->array;
    const std::string name = array ? array->name : "value";
    level.least = make_var("least_" + name, value->type);
    level.greatest = make_var("greatest_" + name, value->type);
    return searches_.emplace_back(level);
  }

  void remove_loops(Note& note) {
    for (std::size_t depth = note.levels.size(); depth-- > 0;)
      if (note.levels[depth].form == Form::Loop)
        remove_loop(note, depth);
  }

  void remove_loop(Note& note, std::size_t depth) {
    const Level loop = note.levels[depth];
    Levels outer(note.levels.begin(), note.levels.begin() + depth);
    outer.push_back(only_if(less(loop.begin, loop.end)));
    auto inner = note.levels.begin() + depth + 1;
    for (; inner != note.levels.end() && inner->form != Form::Loop && !inner->uses(loop.counter); ++inner)
      outer.push_back(*inner);
    if (!std::all_of(inner, note.levels.end(), [](const Level& level) { return level.form == Form::Test; })) {
      outer.push_back(loop);
      outer.insert(outer.end(), inner, note.levels.end());
      note.levels = std::move(outer);
      return;
    }

    Expr test = boolean(true), least = loop.begin, greatest = loop.end - 1;
    for (; inner != note.levels.end(); ++inner)
      test = both(test, inner->test);
    const auto [rest, slope, varying] = split(note.position, loop.counter);
    if (!is_constant(test, 1) || !is_variable(varying, loop.counter)) {
      // Under `omp simd`, GCC 12 can reduce narrower integers in MMX registers, and leave long double broken.
      const Expr value = is_constant(test, 1) ? without_widening(varying) : varying;
      const Level range = outer.emplace_back(search(loop, test, value));
      if (!is_constant(test, 1))
        outer.push_back(only_if(at_most(range.least, range.greatest)));
      least = cast(Type::Index, range.least);
      greatest = cast(Type::Index, range.greatest);
    }
    const Expr rises = at_most(integer(0), slope.to_expr());
    const Expr low = (slope * Polynomial(least)).to_expr(), high = (slope * Polynomial(greatest)).to_expr();
    note.position =
        (rest + Polynomial(note.op == Op::Max ? select(rises, high, low) : select(rises, low, high))).to_expr();
    note.levels = std::move(outer);
  }

  static Block code_for(const Level& search) {
    const Type type = search.value->type;
    const Block folds = {assign(search.least, min(search.least, search.value)),
                         assign(search.greatest, max(search.greatest, search.value))};
    Stmt loop = for_loop(search.counter, search.begin, search.end, folds);
    if (!is_constant(search.test, 1)) { // GCC needs the hint only under a test.
      loop.body = {if_then(search.test, folds)};
      loop.simd = {{"min", search.least}, {"max", search.greatest}};
    }
    return {declare(search.least, highest(type)), declare(search.greatest, lowest(type)), loop};
  }

  // The notes agree up to `depth`. Those that agree on the next level too share it.
  static Block code_for(std::vector<Note> notes, std::size_t depth, VarSet found) {
    Block block;
    while (!notes.empty()) {
      const Note first = notes[0];
      const bool is_innermost = first.levels.size() == depth;
      const auto others = std::ranges::stable_partition(notes, [&](const Note& note) {
        if (is_innermost)
          return note.levels.size() == depth && note.extreme == first.extreme && same(note.position, first.position);
        return note.levels.size() > depth && note.levels[depth].is_like(first.levels[depth]);
      });
      std::vector<Note> group(notes.begin(), others.begin());
      notes.erase(notes.begin(), others.begin());
      if (is_innermost) {
        block.push_back(assign(first.extreme, binary(first.op, first.extreme, first.position)));
        continue;
      }
      const Level& level = first.levels[depth];
      if (level.form == Form::Search && found.insert(level.least).second)
        append(block, code_for(level));
      Block body = code_for(std::move(group), depth + 1, found);
      if (level.form == Form::Loop) {
        block.push_back(for_loop(level.counter, level.begin, level.end, std::move(body)));
      } else if (level.form == Form::Test && !is_constant(level.test, 1)) {
        block.push_back(if_then(level.test, std::move(body)));
      } else {
        for (const Stmt& stmt : body)
          if (stmt.kind == Kind::Declare)
            found.insert(stmt.var);
        append(block, std::move(body));
      }
    }
    return block;
  }

  VarSet extremes_;
  Levels searches_;
};

// Leaves one of `parts` shares of each outermost loop. False if some loop's iterations pass on more than `extremes`.
bool share_out(Block& block, const VarSet& extremes, const Var& part, const Var& parts) {
  for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
    if (!is_loop(*stmt)) {
      if (!share_out(stmt->body, extremes, part, parts) || !share_out(stmt->otherwise, extremes, part, parts))
        return false;
      continue;
    }
    const Effects effects = effects_of(*stmt);
    if (stmt->kind != Kind::For || !effects.stored.empty() ||
        !std::ranges::includes(extremes, effects.assigned, ById{}))
      return false;
    const Expr first = stmt->begin, trips = max(stmt->end - stmt->begin, integer(0));
    const Var begin = make_var(stmt->var->name + "_begin", Type::Index),
              end = make_var(stmt->var->name + "_end", Type::Index);
    stmt->begin = begin;
    stmt->end = end;
    stmt = block.insert(stmt, {declare(begin, first + trips * part / parts),
                               declare(end, first + trips * (Expr(part) + 1) / parts)}) +
           2;
  }
  return true;
}

// Noting a row is a call of the runtime.
Expr work_of_inspector(Block inspector) {
  constexpr std::size_t statements_in_note = 20;
  expand(inspector, [](Stmt stmt) {
    return stmt.kind == Kind::NoteRow ? Block(statements_in_note, declare(make_var("row", Type::Index), integer(0)))
                                      : Block{std::move(stmt)};
  });
  return analysis::work_of(inspector, defined_in(inspector), false);
}

} // namespace

void shorten_inspector(Stretch& stretch) {
  VarSet extremes;
  for (const auto& [array, span] : stretch.inspected)
    extremes.insert({span.first[0]->var, span.last[0]->var});
  const Var part = make_var("part", Type::Index), parts = make_var("parts", Type::Index);
  Block shared = stretch.inspector;
  const bool is_shared = loop_depth(shared) > 0 && share_out(shared, extremes, part, parts);

  Shortener shortener(extremes);
  shortener.shorten(stretch.inspector);
  if (stretch.loop_work)
    stretch.inspector_work =
        work_of_inspector(stretch.inspector) / real(shortener.kept_a_loop ? 1 : search_speedup, Type::F64);
  if (is_shared) {
    shortener.shorten(shared);
    stretch.inspector = std::move(shared);
    stretch.inspector_part = part;
    stretch.inspector_parts = parts;
  }
}

} // namespace weft::transform
