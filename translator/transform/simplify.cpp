#include "analysis/liveness.h"
#include "transform/definitions.h"
#include "transform/passes.h"
#include "transform/scalars.h"

namespace weft::transform {

using namespace ir;

namespace {

constexpr int max_rounds = 12;

// Replaces temporaries by their definitions where that computes nothing costly twice. The user's own variables stay,
// unless they are constants or copies.
class Propagation : public DefinitionWalk {
public:
  explicit Propagation(const Block& body) {
    for_each_stmt(body, [&](const Stmt& stmt) {
      for (const Expr& input : inputs_of(stmt))
        for_each_node(input, [&](const Expr& node) {
          if (node->var)
            ++reads_[node->var];
        });
    });
  }

private:
  Block visit(Stmt& stmt, const Definitions& known) override {
    const Rewrite replace = [&](const Expr& node) {
      const auto found = node->var ? known.find(node->var) : known.end();
      if (found == known.end())
        return node;
      return is_cheap(found->second.value) ||
                     found->second.loop_depth == loop_depth_ + (stmt.kind == Kind::While ? 1 : 0)
                 ? found->second.value
                 : node;
    };
    for (Expr* expr : {&stmt.value, &stmt.begin, &stmt.end})
      if (*expr)
        *expr = rewrite(*expr, replace);
    if (stmt.target && stmt.target->array)
      stmt.target = rewrite(stmt.target, replace);
    return {};
  }

  Expr remember(const Var& var, const Stmt& stmt, const Definitions&) override {
    const Expr& value = stmt.value;
    if (value->op == Op::Constant && !is_real(value->type))
      return value;
    if (!var->temporary || stmt.kind != Kind::Declare)
      return {};
    // A copy of a temporary stands for its uses too.
    if (value->var)
      reads_[value->var] += reads_[var] - 1;
    const bool is_load = value->op == Op::Element && node_count(value) <= 40;
    return is_cheap(value) || is_load || (reads_[var] == 1 && node_count(value) <= 400) ? value : Expr();
  }

  static bool is_cheap(const Expr& value) {
    return value->operands.empty() || (node_count(value) <= 30 && !may_trap(value) &&
                                       !any_node(value, [](const Expr& node) { return is_real(node->type); }));
  }

  std::map<Var, int, ById> reads_;
};

// A choice between values is an expression, and a choice between updates is a branch:
// x = c ? a : b, but if (c) x += a; else x -= b.
Block normalise_choice(Stmt stmt) {
  const Var var = stmt.kind == Kind::Assign ? stmt.target->var : nullptr;
  if (var && stmt.value->op == Op::Select && mentions(stmt.value, var) && !mentions(stmt.value[0], var)) {
    Stmt branch = if_then(stmt.value[0], {assign(var, stmt.value[1], stmt.location)},
                          {assign(var, stmt.value[2], stmt.location)});
    branch.location = stmt.location;
    return {branch};
  }
  if (stmt.kind != Kind::If || stmt.body.size() != 1 || stmt.otherwise.size() != 1 || stmt.body[0].kind != Kind::Assign)
    return {std::move(stmt)};
  const Stmt &then = stmt.body[0], &otherwise = stmt.otherwise[0];
  const Var chosen = then.target->var;
  if (!chosen || !assigns(otherwise, chosen) ||
      (!mentions(stmt.value, chosen) && (mentions(then.value, chosen) || mentions(otherwise.value, chosen))))
    return {std::move(stmt)};
  return {assign(chosen, select(stmt.value, then.value, otherwise.value), stmt.location)};
}

// Where two inputs are assumed to be equal, as the extents of swapped grids are, one stands for both. Their subscripts
// then share a stride. The assumption moves to the start, since the whole stretch comes to rely on it.
void merge_equal_inputs(Block& body) {
  const VarSet defined = defined_in(body);
  const auto is_input = [&](const Expr& expr) { return expr->var && !defined.contains(expr->var); };
  Substitution merged;
  const Rewrite resolve = [&](const Expr& node) {
    return node->var && merged.contains(node->var) ? resolve(merged.at(node->var)) : node;
  };
  Block assumptions;
  expand(body, [&](Stmt stmt) {
    if (stmt.kind != Kind::Assume || stmt.value->op != Op::Eq || !is_input(stmt.value[0]) || !is_input(stmt.value[1]) ||
        is_real(stmt.value[0]->type))
      return Block{std::move(stmt)};
    if (const Expr kept = resolve(stmt.value[0]), other = resolve(stmt.value[1]); kept->var != other->var) {
      merged[other->var] = kept;
      assumptions.push_back(std::move(stmt));
    }
    return Block{};
  });
  rewrite(body, resolve);
  body.insert(body.begin(), assumptions.begin(), assumptions.end());
}

std::size_t size_of(const Block& block) {
  std::size_t size = 0;
  for_each_stmt(block, [&](const Stmt& stmt) { size += stmt.kind == Kind::Declare ? 2 : 3; });
  return size;
}

} // namespace

void simplify(Stretch& stretch) {
  for (std::size_t round = 0, size = 0; round < max_rounds && size != size_of(stretch.body); ++round) {
    size = size_of(stretch.body);
    const VarSet live = analysis::live_after(stretch);
    localise(stretch.body, live);
    Propagation(stretch.body).walk(stretch.body);
    remove_dead_code(stretch.body, live);
    expand(stretch.body, normalise_choice);
  }
  merge_equal_inputs(stretch.body);
}

} // namespace weft::transform
