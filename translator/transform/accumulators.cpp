#include "transform/accumulators.h"

#include "analysis/polynomial.h"

#include <algorithm>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

Rewrite replacing(const Expr& old, const Expr& value) {
  return [old, value](const Expr& node) { return same(node, old) ? value : node; };
}

// Whether every access of the model that may name the store's element is one that `allowed` accepts.
bool is_alone(const Model& model, const Stmt& store, const std::function<bool(const Access&)>& allowed) {
  const auto own = std::ranges::find_if(
      model.accesses(), [&](const Access& access) { return access.write && access.path.back() == &store; });
  // Without an access, the array is declared inside.
  return own != model.accesses().end() && std::ranges::all_of(model.accesses(), [&](const Access& other) {
           return other.array() != own->array() || other.element->field != own->element->field || allowed(other) ||
                  same_element(*own, other).is_empty();
         });
}

Block if_any_iteration(const Setting& setting, const Stmt& loop, Block block) {
  block = {if_then(setting.affine.simplified(less(loop.begin, loop.end), setting.context), std::move(block))};
  block[0].location = loop.location;
  return is_constant(block[0].value, 1) ? Block(std::move(block[0].body)) : block;
}

bool accumulate_one(const Setting& setting, Block& block, std::size_t first, const std::vector<const Stmt*>& loops,
                    const Spare& spare) {
  const Var sum = block[first].var;
  std::size_t last = block.size() - 1;
  while (last > first && !mentions(block[last], sum))
    --last;
  const auto rest = std::span<const Stmt>(block).subspan(first + 1, last - first);
  if (std::ranges::none_of(
          rest, [&](const Stmt& stmt) { return stmt.kind == Kind::For && effects_of(stmt).assigned.contains(sum); }))
    return false;
  const Stmt& store = block[last];
  Expr home;
  if (store.kind == Kind::Assign && store.target->array && store.target->type == sum->type &&
      !mentions(store.target, defined_in(rest)) && !std::ranges::any_of(store.target->operands, loads) &&
      !mentions(store.target, sum) &&
      is_alone(Model(setting.affine, rest, setting.context), store,
               [&](const Access& other) { return other.write && other.path.back() == &store; }))
    home = store.target;
  else if (spare && any_stmt(rest, [&](const Stmt& stmt) { return assigns(stmt, sum) && loads(stmt.value); }))
    home = spare(setting, loops, sum);
  if (!home)
    return false;
  block[first] = assign(sum, block[first].value, block[first].location);
  substitute(block, sum, home);
  std::erase_if(block, [](const Stmt& stmt) { return stmt.kind == Kind::Assign && same(stmt.target, stmt.value); });
  return true;
}

void accumulate_in(const Setting& setting, Stmt& loop, std::vector<const Stmt*> loops, const Spare& spare) {
  const Setting inside = setting.inside(loop);
  loops.push_back(&loop);
  for (std::size_t k = 0; k < loop.body.size(); ++k) {
    while (loop.body[k].kind == Kind::Declare && accumulate_one(inside, loop.body, k, loops, spare)) {
    }
    if (loop.body[k].kind == Kind::For)
      accumulate_in(inside, loop.body[k], loops, spare);
  }
}

} // namespace

std::optional<Block> promote_elements(const Setting& setting, const Stmt& loop, const ArraySet& accumulated) {
  if (loop.kind != Kind::For || contains(loop, Kind::Swap) || effects_of(loop).changes(loop.end - loop.begin))
    return std::nullopt;
  const Scope scope(loop);
  const Model model(setting.affine, loop, setting.context);
  Block before, after;
  Stmt promoted = loop;
  const Expr runs = setting.affine.simplified(less(loop.begin, loop.end), setting.context);
  for (const Stmt& stmt : loop.body) {
    const Expr& cell = stmt.target;
    if (!cell || !cell->array ||
        !std::ranges::all_of(cell->operands, [&](const Expr& e) { return scope.is_invariant(e); }) ||
        std::ranges::any_of(after, [&](const Stmt& done) { return same(done.target, cell); }) ||
        !is_alone(model, stmt, [&](const Access& other) { return same(other.element, cell); }))
      continue;
    const Var scalar =
        make_var(cell->array->name + (cell->field >= 0 ? "_" + cell->array->fields[cell->field].name : "") + "_element",
                 cell->type);
    rewrite(promoted.body, replacing(cell, scalar));
    const bool adds = accumulated.contains(cell->array);
    const Type wide = size_of(cell->type) < 4 ? Type::I32 : cell->type;
    before.push_back(declare(scalar, adds ? negate(number(0, cell->type)) : select(runs, cell, number(0, cell->type)),
                             stmt.location));
    after.push_back(
        assign(cell, adds ? cast(cell->type, cast(wide, cell) + cast(wide, scalar)) : scalar, stmt.location));
  }
  if (before.empty())
    return std::nullopt;
  before.push_back(std::move(promoted));
  append(before, if_any_iteration(setting, loop, std::move(after)));
  return before;
}

std::optional<Block> carry_in_scalar(const Setting& setting, const Stmt& loop) {
  const Model model(setting.affine, loop, setting.context);
  const std::vector<Dependence> carried = model.carried();
  if (carried.size() != 1 || !carried[0].from->write || carried[0].from->path.size() != 2 ||
      carried[0].to->path.back() != carried[0].from->path.back() || !carried[0].to->certain || !carried[0].to->affine ||
      !carried[0].to->domain.is_equal(carried[0].from->domain))
    return std::nullopt;
  const Expr stored = carried[0].from->element, loaded = carried[0].to->element;
  const auto is_previous = [&](const Expr& now, const Expr& before) {
    return Polynomial(substitute(now, loop.var, Expr(loop.var) - 1)) == Polynomial(before);
  };
  if (!std::ranges::equal(stored->operands, loaded->operands, is_previous))
    return std::nullopt;
  const Var running = make_var(stored->array->name + "_running", stored->type);
  Stmt result = loop;
  const auto store = result.body.begin() + (carried[0].from->path[1] - loop.body.data());
  const Stmt update = assign(running, rewrite(store->value, replacing(loaded, running)), store->location);
  store->value = running;
  result.body.insert(store, update);
  return if_any_iteration(setting, loop,
                          {declare(running, substitute(loaded, loop.var, loop.begin), loop.location), result});
}

void accumulate_in_memory(const Setting& setting, Stmt& nest, const Spare& spare) {
  accumulate_in(setting, nest, {}, spare);
}

Expr make_temporary(const Setting& inside, const std::vector<Var>& counters, const std::string& name, Type type,
                    Stretch& stretch) {
  Affine& affine = inside.affine;
  Scope scope(stretch.body);
  scope.varying.merge(VarSet(inside.counters));
  const isl::set iterations = affine.only_invariants(inside.context.unbind_params(affine.ids_of(counters)), scope);
  const isl::set used = iterations.params();
  const Array array = make_array(name, Storage::Temporary, type);
  Span span{affine.to_expr(used, affine.anything()), {}, {}};
  std::vector<Expr> subscripts;
  for (unsigned d = 0; d < counters.size(); ++d) {
    const auto range = range_of(iterations, d);
    if (!range)
      return {};
    const Expr least = affine.to_expr(range->first, used),
               size = affine.to_expr(range->second.sub(range->first).add_constant(1), used);
    subscripts.push_back(Expr(counters[d]) - least);
    span.first.push_back(integer(0));
    span.last.push_back(size - 1);
    if (d > 0)
      array->extents.push_back(size);
  }
  stretch.spans[array] = {span};
  return element(array, std::move(subscripts));
}

} // namespace weft::transform
