#include "ir/contraction.h"

namespace weft::ir {

Stmt contract(Contraction contraction, Location location) {
  const Contraction& c = contraction;
  Block nest = {declare(c.sum, c.target), declare(c.a, c.left), declare(c.b, c.right), assign(c.target, c.update)};
  if (c.meets) {
    const Expr k = c.depth.counter;
    nest = {if_then(both(c.meets, both(at_most(c.own_depth.begin, k), less(k, c.own_depth.end))), std::move(nest))};
    std::size_t side = 0;
    for (const Axis* axis : {&c.rows, &c.columns, &c.depth}) {
      const auto& [begin, end] = c.tile.at(side++);
      nest.insert(nest.begin(), {declare(begin->var, axis->counter), declare(end->var, Expr(axis->counter) + 1)});
    }
  }
  for (const Axis* axis : {&c.depth, &c.columns, &c.rows})
    nest = {for_loop(axis->counter, axis->range.begin, axis->range.end, std::move(nest), location)};
  return {.kind = Kind::Contract,
          .location = location,
          .body = std::move(nest),
          .contraction = std::make_shared<Contraction>(std::move(contraction))};
}

} // namespace weft::ir
