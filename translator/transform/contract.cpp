#include "transform/contract.h"

#include "analysis/contractions.h"
#include "transform/accumulators.h"
#include "transform/distribute.h"
#include "transform/products.h"
#include "transform/strips.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

// Whole register tiles in either direction, and enough of them to pay for packing the other operand again.
constexpr std::int64_t strip_width = 96;

Expr size_of(const Axis& axis) { return axis.range.end - axis.range.begin; }

Expr suits_packing(const Contraction& c) {
  return call("weft::suits_packing", Type::Bool, {size_of(c.rows), size_of(c.columns), size_of(c.depth)});
}

Stmt as_statement(const Match& match, Location location) {
  Stmt result = contract(match.contraction, location);
  for (const Stmt& loop : std::views::reverse(match.batch))
    result = with_body(loop, {std::move(result)});
  return match.any && !is_constant(match.any, 1) ? if_then(match.any, {std::move(result)}) : result;
}

// A private array, with an element for each iteration of the inner loops.
Expr private_element(const std::vector<const Stmt*>& loops, const Var& sum, Block& declarations) {
  const Scope scope(*loops[0]);
  std::vector<Expr> sizes, subscripts;
  for (const Stmt* inner : loops | std::views::drop(1)) {
    const Expr trips = inner->end - inner->begin;
    if (!scope.is_invariant(trips) || !scope.is_invariant(inner->begin) || may_trap(trips))
      return {};
    sizes.push_back(max(trips, integer(1)));
    subscripts.push_back(Expr(inner->var) - inner->begin);
  }
  return sizes.empty() || sizes.size() > 2
             ? Expr()
             : element(declarations.emplace_back(declare_buffer(sum, sizes)).array, std::move(subscripts));
}

// Splits a parallel loop around the contractions in its body.
std::optional<Contracted> split_around_contractions(const Setting& setting, const Stmt& original,
                                                    const Interval& band) {
  Stmt loop = original;
  expose_updates(loop);
  Block sums;
  accumulate_in_memory(setting, loop, [&](const Setting&, const std::vector<const Stmt*>& loops, const Var& sum) {
    return private_element(loops, sum, sums);
  });
  for (const Stmt& stmt : std::exchange(loop.body, sums))
    append(loop.body, stmt.kind == Kind::For && loop_depth(stmt) > 1
                          ? distribute_nest(setting.inside(loop), stmt, [](const Stmt&) { return true; })
                          : Block{stmt});
  const std::optional<Parts> parts = split_into_parts(loop, strip_width);
  if (!parts)
    return std::nullopt;

  Contracted result;
  Expr suits = boolean(false);
  for (const Stmt& part : parts->loops) {
    Stmt nest = part;
    expose_updates(nest);
    std::optional<Match> match =
        match_contraction(parts->strips ? setting.inside(*parts->strips) : setting, nest, loop.var);
    if (match) {
      Contraction& c = match->contraction;
      suits = either(suits,
                     parts->strips ? substitute(suits_packing(c), parts->strips->var, loop.begin) : suits_packing(c));
      if (band.begin && parts->loops.size() == 1 && match->batch.empty() && c.rows.counter == loop.var &&
          original.body.size() == 1 && original.body[0].var == c.columns.counter) {
        result.cuts_columns = true;
        c.columns.range = {max(c.columns.range.begin, band.begin), min(c.columns.range.end, band.end)};
      }
    }
    result.code.push_back(match ? as_statement(*match, original.location) : part);
  }
  if (is_constant(suits, 0))
    return std::nullopt;
  suits = both(suits, is_affordable(parts->declarations, loop.end - loop.begin, strip_width));
  Stmt plain = original;
  if (Stmt& columns = plain.body[0]; result.cuts_columns) {
    columns.begin = max(columns.begin, band.begin);
    columns.end = min(columns.end, band.end);
  }
  result.code = {if_then(suits, parts->around(std::move(result.code)), {std::move(plain)})};
  return result;
}

} // namespace

std::optional<Contracted> with_contractions(const Setting& setting, const Stmt& loop, const Interval& band) {
  if (loop_depth(loop) < 3 || !may_contract(loop))
    return std::nullopt;
  if (loop.kind == Kind::For && !loads(loop.begin) && !loads(loop.end) && !classify(setting, loop).obstacle)
    if (std::optional<Contracted> contracted = split_around_contractions(setting, loop, band))
      return contracted;
  Stmt result = loop;
  bool found = false;
  for (Block* block : {&result.body, &result.otherwise})
    for (Stmt& inner : *block)
      if (std::optional<Contracted> contracted =
              with_contractions(setting.inside(loop, block == &result.otherwise), inner, {})) {
        inner = std::move(contracted->code[0]);
        found = true;
      }
  return found ? std::optional(Contracted{{std::move(result)}}) : std::nullopt;
}

} // namespace weft::transform
