#include "transform/scalars.h"

#include "analysis/liveness.h"

#include <algorithm>
#include <ranges>

namespace weft::transform {

using namespace ir;
using namespace analysis;

namespace {

Var make_local(Block& block, const Var& var, const Expr& start) {
  const Var local = fresh_copy(var);
  const auto first = std::ranges::find_if(block, [&](const Stmt& stmt) { return mentions(stmt, var); }) - block.begin();
  substitute(block, var, local);
  block.insert(block.begin() + first, declare(local, start, block[first].location));
  return local;
}

void split_lifetimes(Block& block) {
  VarSet own;
  Substitution current;
  for (Stmt& stmt : block) {
    if (!current.empty())
      rewrite(stmt, [&](const Expr& node) {
        const auto found = node->var ? current.find(node->var) : current.end();
        return found != current.end() ? found->second : node;
      });
    if (stmt.kind == Kind::Declare)
      own.insert(stmt.var);
    const Var var = stmt.kind == Kind::Assign ? stmt.target->var : nullptr;
    if (!var || !own.contains(var) || (!var->temporary && mentions(stmt.value, var)))
      continue;
    stmt = declare(fresh_copy(var), stmt.value, stmt.location);
    own.insert(stmt.var);
    const auto renamed = std::ranges::find_if(current, [&](const auto& entry) { return entry.second->var == var; });
    current[renamed != current.end() ? renamed->first : var] = stmt.var;
  }
}

// t = max(x, a); x = max(t, b);  becomes  x = max(x, a); x = max(x, b);  in which each step is a reduction's.
void choose_in_place(Block& block, std::size_t last) {
  const Var var = block[last].target->var;
  std::vector<std::size_t> links;
  for (std::size_t user = last, k = last; !mentions(block[user].value, var);) {
    const Expr& choice = block[user].value;
    if (k-- == 0 || choice->op != Op::Select)
      return;
    const Stmt& stmt = block[k];
    const bool is_link = stmt.kind == Kind::Declare && stmt.var->temporary && stmt.value->op == Op::Select &&
                         (is_variable(choice[1], stmt.var) || is_variable(choice[2], stmt.var)) &&
                         std::ranges::count_if(block, [&](const Stmt& s) { return mentions(s, stmt.var); }) == 1;
    if (is_link)
      links.push_back(user = k);
    else if (mentions(stmt, var))
      return;
  }
  for (const std::size_t k : links) {
    const Var temporary = block[k].var;
    block[k] = assign(var, block[k].value, block[k].location);
    substitute(block, temporary, var);
  }
}

void localise_in(Block& block, VarSet live, const Stmt* parent) {
  for (std::size_t k = 0; k < block.size(); ++k)
    if (block[k].kind == Kind::Assign && block[k].target->var && !block[k].target->var->temporary)
      choose_in_place(block, k);
  const Effects effects = effects_of(block);
  const VarSet exposed = exposed_in(block);
  for (const Var& var : effects.assigned) {
    const bool promised = parent != nullptr && std::ranges::count(parent->promises.private_names, var->name) > 0 &&
                          parent->kind == Kind::For;
    if (exposed.contains(var) && promised)
      make_local(block, var, var);
    else if (!exposed.contains(var) && !live.contains(var))
      make_local(block, var, number(0, var->type));
    else if (!exposed.contains(var) && effects.read.contains(var) && always_assigns(block, var)) {
      const Var local = make_local(block, var, number(0, var->type)); // It may move the block's statements.
      block.push_back(assign(var, local, block.back().location));
    }
  }
  split_lifetimes(block);
  for (Stmt& stmt : std::views::reverse(block)) {
    for (Block* inner : {&stmt.body, &stmt.otherwise})
      if (!inner->empty())
        localise_in(*inner, live_after_body(stmt, live), &stmt);
    step_back(stmt, live);
  }
}

// `named` gathers what later statements mention, since a dead value's declaration may still be needed.
void sweep(Block& block, VarSet live, VarSet& named, ArraySet& arrays) {
  Block kept;
  for (Stmt& stmt : std::views::reverse(block)) {
    if (stmt.kind == Kind::If && stmt.value->op == Op::Constant) {
      Block taken = stmt.value->integer != 0 ? std::move(stmt.body) : std::move(stmt.otherwise);
      sweep(taken, live, named, arrays);
      step_back(taken, live);
      std::ranges::move(std::views::reverse(taken), std::back_inserter(kept));
      continue;
    }
    for (Block* inner : {&stmt.body, &stmt.otherwise})
      if (!inner->empty())
        sweep(*inner, live_after_body(stmt, live), named, arrays);
    if (stmt.kind == Kind::If && stmt.body.empty()) {
      stmt.value = invert(stmt.value);
      std::swap(stmt.body, stmt.otherwise);
    }
    const bool dead = (stmt.kind == Kind::Declare && !named.contains(stmt.var)) ||
                      (stmt.kind == Kind::DeclareArray && !arrays.contains(stmt.array)) ||
                      (stmt.kind == Kind::Assign && stmt.target->var &&
                       (!live.contains(stmt.target->var) || same(stmt.target, stmt.value))) ||
                      (stmt.kind == Kind::Assume && is_constant(stmt.value, 1)) ||
                      (stmt.kind == Kind::While && is_constant(stmt.value, 0)) ||
                      ((stmt.kind == Kind::If || stmt.kind == Kind::For) && stmt.body.empty()) ||
                      constant_trips(stmt) == 0;
    if (dead)
      continue;
    if (stmt.kind == Kind::Declare && !live.contains(stmt.var))
      stmt.value = number(0, stmt.var->type);
    for (const Expr* expr : {&stmt.target, &stmt.value, &stmt.begin, &stmt.end})
      if (*expr)
        for_each_node(*expr, [&](const Expr& node) {
          if (node->var)
            named.insert(node->var);
          if (node->array)
            arrays.insert(node->array);
        });
    step_back(stmt, live);
    kept.push_back(std::move(stmt));
  }
  std::ranges::reverse(kept);
  block = std::move(kept);
}

} // namespace

void localise(Block& block, const VarSet& live_after) { localise_in(block, live_after, nullptr); }

void remove_dead_code(Block& block, VarSet live_after) {
  VarSet named;
  ArraySet arrays;
  sweep(block, std::move(live_after), named, arrays);
}

void spell_out_subscripts(Block& block) {
  Effects changes = effects_of(block);
  for_each_stmt(block, [&](const Stmt& stmt) { // The block's own variables and arrays too.
    if (stmt.target && stmt.target->var)
      changes.assigned.insert(stmt.target->var);
    else if (stmt.target)
      changes.stored.insert(stmt.target->array);
  });
  Substitution values;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (stmt.kind != Kind::Declare || !stmt.var->temporary || is_real(stmt.var->type) ||
        changes.assigned.contains(stmt.var) || changes.changes(stmt.value))
      return;
    if (const Expr value = rewrite(stmt.value, substituting(values)); node_count(value) <= 40)
      values[stmt.var] = value;
  });
  const Rewrite spell_out = substituting(values);
  rewrite(block, [&](const Expr& node) { return node->array ? rewrite(node, spell_out) : node; });
  remove_dead_code(block, changes.assigned);
}

Block slice(Block block, VarSet wanted, ArraySet arrays) {
  ArraySet own;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::DeclareArray)
      own.insert(stmt.array);
  });
  const auto defines_wanted = [&](const Stmt& stmt) {
    const Var var = stmt.kind == Kind::Declare ? stmt.var : stmt.target ? stmt.target->var : nullptr;
    const Array array = stmt.kind == Kind::DeclareArray ? stmt.array : stmt.target ? stmt.target->array : nullptr;
    return stmt.kind == Kind::NoteRow || (var && wanted.contains(var)) || (array && arrays.contains(array));
  };
  for (std::optional<std::size_t> before; before != wanted.size() + arrays.size();) {
    before = wanted.size() + arrays.size();
    for_each_stmt(block, [&](const Stmt& stmt) {
      for (const Expr& input : any_stmt(stmt, defines_wanted) ? inputs_of(stmt) : std::vector<Expr>{})
        for_each_node(input, [&](const Expr& node) {
          if (node->var)
            wanted.insert(node->var);
          if (node->array && own.contains(node->array))
            arrays.insert(node->array);
        });
    });
  }
  expand(block, [&](Stmt stmt) { return any_stmt(stmt, defines_wanted) ? Block{std::move(stmt)} : Block{}; });
  return block;
}

} // namespace weft::transform
