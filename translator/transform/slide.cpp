#include "transform/slide.h"

#include "analysis/polynomial.h"

#include <algorithm>

namespace weft::transform {
using namespace ir;
using namespace analysis;

namespace {

constexpr std::size_t max_rows = 4; // Each keeps three registers.

// How far `element` lies to the right of `centre`, if they share a row.
std::optional<std::int64_t> distance_from(const Expr& centre, const Expr& element) {
  const std::size_t last = centre->operands.size() - 1;
  if (element->array != centre->array || element->operands.size() != last + 1 ||
      !std::equal(centre->operands.begin(), centre->operands.end() - 1, element->operands.begin(), same))
    return std::nullopt;
  return (Polynomial(element[last]) - Polynomial(centre[last])).constant();
}

} // namespace

std::optional<Block> with_sliding_rows(const Stmt& loop, const Expr& begin, const Expr& end, std::int64_t lanes) {
  const VarSet own = defined_in(loop.body);
  std::vector<Expr> loaded;
  bool is_conditional = contains(loop.body, Kind::If);
  for (const Stmt& stmt : loop.body)
    for (const Expr& input : inputs_of(stmt))
      for_each_node(input, [&](const Expr& node) {
        is_conditional |= (node->op == Op::Select || node->op == Op::And || node->op == Op::Or) &&
                          std::any_of(node->operands.begin() + 1, node->operands.end(), loads);
        if (node->array && node->field < 0 && size_of(node->type) * lanes == 64 && size_of(node->type) >= 4 &&
            node->type != Type::F80 && !mentions(node, own) && std::ranges::none_of(node->operands, may_trap) &&
            stride_of(linear_subscript(node), loop.var) == Polynomial(1))
          loaded.push_back(node);
      });
  if (is_conditional)
    return std::nullopt;

  const Var line = make_var(loop.var->name + "_line", Type::Index), lane = make_var("lane", Type::Index);
  Block result, each_line, body = loop.body;
  while (!loaded.empty() && result.size() < max_rows) {
    std::map<std::int64_t, Expr> row;
    std::erase_if(loaded, [&, first = loaded[0]](const Expr& element) {
      const std::optional<std::int64_t> distance = distance_from(first, element);
      return distance && (row[*distance] = element);
    });
    const auto& [middle, centre] = *std::next(row.begin(), std::ssize(row) / 2);
    if (row.size() < 3 || row.rbegin()->first - row.begin()->first >= lanes)
      continue;
    const Array registers = make_array(centre->array->name + "_row", Storage::Sliding, centre->type);
    result.push_back({.kind = Kind::DeclareArray, .value = substitute(centre, loop.var, begin), .array = registers});
    each_line.push_back({.kind = Kind::Slide, .array = registers});
    for (const auto& [distance, neighbour] : row) {
      const Array copy = make_array(centre->array->name + "_lanes", Storage::Local, centre->type, integer(lanes));
      each_line.push_back(declare(copy));
      each_line.push_back(
          {.kind = Kind::Slide, .value = integer(distance - middle), .array = registers, .other = copy});
      rewrite(body, [&, neighbour = neighbour](const Expr& node) {
        return same(node, neighbour) ? element(copy, {lane}) : node;
      });
    }
  }
  if (result.empty())
    return std::nullopt;
  substitute(body, loop.var, Expr(line) + lane);
  each_line.emplace_back(for_loop(lane, integer(0), integer(lanes), std::move(body), loop.location)).simd.emplace();
  result.emplace_back(for_loop(line, begin, end, std::move(each_line), loop.location)).step = integer(lanes);
  return result;
}

} // namespace weft::transform
