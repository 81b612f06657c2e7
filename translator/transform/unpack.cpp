#include "transform/unpack.h"

#include "transform/strips.h"

#include <algorithm>

namespace weft::transform {
using namespace ir;

namespace {

constexpr std::int64_t strip_width = 64;

// The structs that evaluating the expression is sure to read.
void gather_certain(const Expr& expr, std::vector<Expr>& elements) {
  const bool lazy = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
  for (const Expr& operand : std::span(expr->operands).first(lazy ? 1 : expr->operands.size()))
    gather_certain(operand, elements);
  if (expr->field >= 0)
    elements.push_back(expr);
}

} // namespace

Block with_fields_unpacked(const Stmt& loop) {
  if (!loop.simd)
    return {loop};
  std::vector<Expr> certain;
  for (const Stmt& stmt : loop.body)
    for (const Expr& input : inputs_of(stmt))
      gather_certain(input, certain);
  const VarSet own = defined_in(loop.body);
  const Effects effects = effects_of(loop);

  Stmt strips = with_body(loop, {});
  Stmt copying = strip_mine(strips, integer(strip_width), "_strip"), computing = loop;
  computing.begin = copying.begin;
  computing.end = copying.end;
  rewrite(computing.body, [&](const Expr& node) {
    const auto is_same_struct = [&](const Expr& other) {
      return other->array == node->array && std::ranges::equal(other->subscripts(), node->subscripts(), same);
    };
    if (node->field < 0 || !mentions(node, loop.var) || mentions(node, own) || effects.changes(node) ||
        node->operands.back()->op != Op::Constant || std::ranges::none_of(certain, is_same_struct))
      return node;
    // Narrow numbers are widened, or the loop would take as many lanes as they fill.
    const Type type = size_of(node->type) < 4 ? Type::I32 : node->type;
    const Expr value = cast(type, node);
    if (std::ranges::none_of(copying.body, [&](const Stmt& copy) { return same(copy.value, value); })) {
      strips.body.push_back(
          declare(make_array(node->array->fields[node->field].name, Storage::Local, type, integer(strip_width))));
      copying.body.push_back(assign(element(strips.body.back().array, {Expr(loop.var) - copying.begin}), value));
    }
    return cast(node->type,
                std::ranges::find_if(copying.body, [&](const Stmt& copy) { return same(copy.value, value); })->target);
  });
  if (copying.body.empty())
    return {loop};
  strips.body.insert(strips.body.end(), {std::move(copying), std::move(computing)});
  return {std::move(strips)};
}

} // namespace weft::transform
