#include "analysis/reductions.h"

#include "ir/walk.h"

#include <algorithm>
#include <cmath>

namespace weft::analysis {

using namespace ir;

namespace {

int count(const Expr& expr, const Expr& wanted) {
  int found = 0;
  for_each_node(expr, [&](const Expr& node) { found += same(node, wanted) ? 1 : 0; });
  return found;
}

int count_reads(const Block& body, const Var& var) {
  int found = 0;
  for_each_stmt(body, [&](const Stmt& stmt) {
    for (const Expr& input : inputs_of(stmt))
      found += count(input, var);
  });
  return found;
}

std::vector<const Stmt*> assignments_to(const Block& body, const Var& var) {
  std::vector<const Stmt*> sites;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (assigns(stmt, var))
      sites.push_back(&stmt);
  });
  return sites;
}

// Removes conversions that keep every value.
Expr unwidened(const Expr& expr) {
  if (expr->op != Op::Cast)
    return expr;
  const bool widens = is_real(expr->type) ? is_real(expr[0]->type) && expr->type > expr[0]->type
                                          : contains_range(expr->type, expr[0]->type);
  return widens ? unwidened(expr[0]) : expr;
}

// `value` with the one occurrence of `target` taken out, if only `op` lies above that. Conversions may too, as long as
// they keep the kind of number and at least the target's width.
Expr other_operands(Op op, const Expr& target, const Expr& value, const Expr& neutral) {
  if (same(value, target))
    return neutral;
  if (value->op == Op::Cast && is_real(value->type) == is_real(value[0]->type) &&
      size_of(value[0]->type) >= size_of(target->type) && size_of(value->type) >= size_of(target->type)) {
    const Expr inner = other_operands(op, target, value[0], neutral);
    return inner ? cast(value->type, inner) : inner;
  }
  if (value->op != op && !(op == Op::Add && value->op == Op::Sub))
    return {};
  const std::size_t side = count(value[0], target) == 1 ? 0 : 1;
  if (count(value, target) != 1 || (side == 1 && value->op == Op::Sub))
    return {};
  const Expr inner = other_operands(op, target, value[side], neutral);
  if (!inner)
    return {};
  if (inner->op == Op::Constant && same(inner, cast(inner->type, neutral)))
    return value->op == Op::Sub ? negate(value[1]) : value[1 - side];
  return binary(value->op, inner, value[1 - side]);
}

// A chunk evaluates some things that the program would skip, given the iterations before. Elements that the program
// could have read are harmless; a division or an index from data is not.
bool is_harmless(const Expr& expr) {
  if (expr->op == Op::Element)
    return std::ranges::none_of(expr->operands, may_trap);
  const bool divides =
      (expr->op == Op::Div || expr->op == Op::Mod) && !is_real(expr->type) && expr[1]->op != Op::Constant;
  return !divides && std::ranges::all_of(expr->operands, is_harmless);
}

// The two zeros compare equal, so an extreme that may meet both must take them in order.
bool may_be_negative_zero(const Expr& value, const Block& body) {
  if (value->op == Op::Cast && is_real(value[0]->type))
    return may_be_negative_zero(value[0], body);
  if (value->var)
    return !any_stmt(body, [&](const Stmt& stmt) {
      return stmt.var == value->var && stmt.value && !may_be_negative_zero(stmt.value, body) &&
             assignments_to(body, stmt.var).empty();
    });
  const bool is_magnitude =
      value->op == Op::Call && (value->name == "fabs" || value->name == "hypot" || value->name == "exp");
  return is_real(value->type) && !is_magnitude && value->op != Op::Cast &&
         !(value->op == Op::Mul && same(value[0], value[1]));
}

Expr identity_of(Op op, Type type) {
  if (op == Op::Add && is_real(type))
    return real(-0.0L, type); // The only zero that leaves -0 as it is.
  return number(op == Op::Mul || op == Op::And ? 1 : op == Op::BitAnd ? -1 : 0, type);
}

Reduction over(std::vector<Var> state, std::vector<Expr> identity, const std::string& description) {
  Reduction reduction{.state = std::move(state),
                      .identity = std::move(identity),
                      .incoming = {},
                      .combine = {},
                      .simd_operator = {},
                      .description = description};
  for (const Var& var : reduction.state)
    reduction.incoming.push_back(make_var("later_" + var->name, var->type));
  return reduction;
}

std::optional<Reduction> as_operation(const Block& body, const Var& var, bool exact) {
  struct Operation {
    Op op;
    const char *symbol, *name;
  };
  constexpr Operation operations[] = {
      {Op::Add, "+", "sum"},          {Op::Mul, "*", "product"},        {Op::BitAnd, "&", "bitwise and"},
      {Op::BitOr, "|", "bitwise or"}, {Op::BitXor, "^", "bitwise xor"}, {Op::And, "&&", "logical and"},
      {Op::Or, "||", "logical or"}};
  if (exact && is_real(var->type))
    return std::nullopt;
  for (const auto& [op, symbol, name] : operations) {
    const bool logical = op == Op::And || op == Op::Or;
    const auto folds = [&, op = op](const Stmt* site) {
      // `found |= test` on a bool goes through int and back.
      const bool through_int = var->type == Type::Bool && op >= Op::BitAnd && op <= Op::BitOr &&
                               site->value->op == Op::Ne && is_constant(site->value[1], 0);
      const Expr rest = other_operands(op, var, through_int ? site->value[0] : site->value, identity_of(op, var->type));
      return rest && (!logical || is_harmless(rest) || same(site->value[0], rest));
    };
    if (!std::ranges::all_of(assignments_to(body, var), folds))
      continue;
    Reduction reduction = over({var}, {identity_of(op, var->type)}, std::string(name) + " of " + var->name);
    // Unsigned, since a chunk's result may overflow where the whole does not.
    const Type wide = is_real(var->type) || logical ? var->type : size_of(var->type) == 8 ? Type::U64 : Type::U32;
    reduction.combine = {assign(var, cast(var->type, binary(op, cast(wide, var), cast(wide, reduction.incoming[0]))))};
    reduction.simd_operator = var->type != Type::Bool ? symbol : "";
    return reduction;
  }
  return std::nullopt;
}

// `var` takes `candidate` where `candidate order var` holds, or with `negated` where it does not.
struct Contest {
  Op order = Op::Constant; // Op::Call for fmin and fmax.
  bool negated = false;
  Expr candidate{};
  std::string function{};
  std::vector<Var> payload{}; // Assigned together with it.
  int reads = 0;

  [[nodiscard]] bool is_like(const Contest& other) const {
    return order == other.order && negated == other.negated && function == other.function && payload == other.payload;
  }
};

std::optional<Contest> contest_in(const Expr& test, const Var& var, const Expr& candidate, bool negated) {
  if (test->op == Op::Not)
    return contest_in(test[0], var, candidate, !negated);
  if (test->op == Op::And && !negated) // A further test that does not depend on the result so far.
    for (const std::size_t side : {0, 1})
      if (!mentions(test[1 - side], var) && (side == 1 || is_harmless(test[1])))
        return contest_in(test[side], var, candidate, false);
  if (test->op < Op::Lt || test->op > Op::Ge || mentions(candidate, var))
    return std::nullopt;
  for (const std::size_t side : {0, 1})
    if (same(unwidened(test[side]), unwidened(candidate)) && is_variable(unwidened(test[1 - side]), var) &&
        (is_real(var->type) ? unwidened(candidate)->type <= var->type
                            : contains_range(var->type, unwidened(candidate)->type))) {
      Op order = side == 0 ? test->op : mirrored(test->op);
      if (negated && !is_real(var->type))
        order = invert(binary(order, var, fresh_copy(var)))->op;
      return Contest{.order = order, .negated = negated && is_real(var->type), .candidate = candidate, .reads = 1};
    }
  return std::nullopt;
}

Expr rounded(const Expr& value, const Var& var) {
  return is_variable(unwidened(value), var) ? Expr(var) : cast(var->type, value);
}

std::optional<Contest> contest_of(const Stmt& stmt, const Var& var) {
  if (stmt.kind == Kind::If) {
    const auto site = std::ranges::find_if(stmt.body, [&](const Stmt& each) { return assigns(each, var); });
    std::optional<Contest> contest =
        site != stmt.body.end() ? contest_in(stmt.value, var, site->value, false) : std::nullopt;
    if (!contest || !stmt.otherwise.empty() || contest->negated)
      return std::nullopt;
    for (const Stmt& each : stmt.body) {
      if (each.kind != Kind::Assign || !each.target->var || (&each != &*site && !is_harmless(each.value)))
        return std::nullopt;
      if (&each != &*site)
        contest->payload.push_back(each.target->var);
    }
    return contest;
  }
  if (!assigns(stmt, var))
    return std::nullopt;
  Expr value = stmt.value;
  if (value->op == Op::Cast && value[0]->op == Op::Select) // Narrow integers are compared as int.
    value = select(value[0][0], cast(var->type, value[0][1]), cast(var->type, value[0][2]));
  if (value->op == Op::Cast && is_real(var->type) && value[0]->op == Op::Call &&
      value[0]->operands.size() == 2) // Rounding keeps order.
    value = call(value[0]->name, var->type, {rounded(value[0][0], var), rounded(value[0][1], var)});
  for (const std::size_t side : {0, 1}) {
    if (value->op == Op::Select && is_variable(value[2 - side], var))
      if (std::optional<Contest> contest = contest_in(value[0], var, value[1 + side], side == 1)) {
        contest->reads = 2;
        return contest;
      }
    if (value->op == Op::Call && (value->name == "fmin" || value->name == "fmax") && is_variable(value[side], var) &&
        !mentions(value[1 - side], var))
      return Contest{.order = Op::Call, .candidate = value[1 - side], .function = value->name, .reads = 1};
  }
  return std::nullopt;
}

void after_assignments(Block& body, const Var& var, const std::function<Block(const Stmt&)>& more) {
  expand(body, [&](const Stmt& stmt) {
    Block result = assigns(stmt, var) ? more(stmt) : Block{};
    result.insert(result.begin(), stmt);
    return result;
  });
}

Var add_flag(Reduction& reduction, const std::string& suffix) {
  reduction.state.push_back(make_var(reduction.state[0]->name + suffix, Type::Bool));
  reduction.incoming.push_back(make_var("later_" + reduction.state.back()->name, Type::Bool));
  reduction.identity.push_back(boolean(false));
  reduction.ordered = true;
  ++reduction.flags;
  return reduction.state.back();
}

Block take_incoming(const Reduction& reduction, std::size_t count) {
  Block block;
  for (std::size_t k = 0; k < count; ++k)
    block.push_back(assign(reduction.state[k], reduction.incoming[k]));
  return block;
}

std::optional<Reduction> as_extreme(Block& body, const Var& var) {
  std::vector<Contest> contests;
  int reads = 0;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const std::optional<Contest> contest = contest_of(stmt, var)) {
      contests.push_back(*contest);
      reads += contest->reads;
    }
  });
  if (contests.empty() || contests.size() != assignments_to(body, var).size() || reads != count_reads(body, var))
    return std::nullopt;
  const Contest& contest = contests[0];
  const VarSet outer = effects_of(body).assigned;
  const auto is_passenger = [&](const Var& each) {
    return outer.contains(each) && count_reads(body, each) == 0 && assignments_to(body, each).size() == contests.size();
  };
  if (!std::ranges::all_of(contests, [&](const Contest& each) { return each.is_like(contest); }) ||
      !std::ranges::all_of(contest.payload, is_passenger))
    return std::nullopt;

  const bool greatest =
      contest.function == "fmax" ||
      (contest.function.empty() && (contest.order == Op::Gt || contest.order == Op::Ge) != contest.negated);
  std::vector<Var> state = {var};
  std::vector<Expr> identity = {!contest.function.empty() ? real(std::nanl(""), var->type)
                                : greatest                ? lowest(var->type)
                                                          : highest(var->type)};
  for (const Var& each : contest.payload) {
    state.push_back(each);
    identity.push_back(number(0, each->type));
  }
  Reduction reduction = over(state, identity,
                             std::string(greatest ? "maximum" : "minimum") +
                                 (contest.payload.empty() ? "" : ", with its position,") + " of " + var->name);
  const Var later = reduction.incoming[0];
  if (!contest.function.empty()) {
    reduction.combine = {assign(var, call(contest.function, var->type, {var, later}))};
    return reduction;
  }
  const Expr wins = contest.negated ? invert(binary(contest.order, later, var)) : binary(contest.order, later, var);
  if (contest.payload.empty() && !contest.negated) {
    reduction.combine = {assign(var, select(wins, later, var))};
    reduction.ordered = is_real(var->type) && std::ranges::any_of(contests, [&](const Contest& each) {
                          return may_be_negative_zero(each.candidate, body);
                        });
    reduction.simd_operator = var->type == Type::Bool || reduction.ordered ? "" : greatest ? "max" : "min";
    return reduction;
  }
  // `m = m > x ? m : x` takes a NaN, and then whatever follows it: a chunk that met one hides all chunks before it.
  const Var seen = add_flag(reduction, "_seen");
  const Expr later_seen = reduction.incoming.back();
  const Var restarted = contest.negated ? add_flag(reduction, "_restarted") : nullptr;
  after_assignments(body, var, [&](const Stmt&) {
    Block flags = {assign(seen, boolean(true))};
    if (restarted)
      flags.push_back(assign(restarted, either(restarted, unequal(var, var))));
    return flags;
  });
  Block take = take_incoming(reduction, state.size() + 1);
  if (restarted)
    take.push_back(assign(restarted, either(restarted, reduction.incoming.back())));
  reduction.combine = {
      if_then(both(later_seen, restarted ? either(reduction.incoming.back(), wins) : wins), std::move(take))};
  return reduction;
}

// C's `any = any || test` on an int, which also turns it into 0 or 1.
std::optional<Reduction> as_truth_value(Block& body, const Var& var) {
  const Expr holds = cast(Type::Bool, var);
  for (const Op op : {Op::And, Op::Or}) {
    const auto folds = [&](const Stmt* site) {
      const Expr rest =
          site->value->op == Op::Cast ? other_operands(op, holds, site->value[0], boolean(op == Op::And)) : Expr();
      return rest && is_harmless(rest);
    };
    if (!std::ranges::all_of(assignments_to(body, var), folds))
      continue;
    Reduction reduction =
        over({var}, {identity_of(op, var->type)}, (op == Op::And ? "logical and of " : "logical or of ") + var->name);
    const Var seen = add_flag(reduction, "_seen");
    reduction.ordered = false;
    reduction.combine = {
        if_then(reduction.incoming[1],
                {assign(var, cast(var->type, binary(op, holds, cast(Type::Bool, reduction.incoming[0])))),
                 assign(seen, boolean(true))})};
    after_assignments(body, var, [&](const Stmt&) { return Block{assign(seen, boolean(true))}; });
    return reduction;
  }
  return std::nullopt;
}

std::optional<Reduction> as_last_value(Block& body, const Var& var) {
  const std::vector<const Stmt*> sites = assignments_to(body, var);
  if (std::ranges::any_of(sites, [&](const Stmt* site) { return mentions(site->value, var); }))
    return std::nullopt;
  const bool one_value = std::ranges::all_of(
      sites, [&](const Stmt* site) { return site->value->op == Op::Constant && same(site->value, sites[0]->value); });
  Reduction reduction = over({var}, {number(0, var->type)}, "last value of " + var->name);
  const Var seen = add_flag(reduction, "_seen");
  reduction.ordered = !one_value;
  reduction.keeps_last = true;
  reduction.combine = {if_then(reduction.incoming[1], take_incoming(reduction, 2))};
  after_assignments(body, var, [&](const Stmt&) { return Block{assign(seen, boolean(true))}; });
  return reduction;
}

} // namespace

Expr added_to(const Expr& target, const Expr& value) {
  if (target->type == Type::Bool || same(target, value))
    return {};
  return other_operands(Op::Add, target, value, identity_of(Op::Add, target->type));
}

std::optional<Reduction> recognise_reduction(Block& body, const Var& var, bool exact) {
  const int reads = count_reads(body, var);
  if (reads == static_cast<int>(assignments_to(body, var).size()))
    if (std::optional<Reduction> reduction = as_operation(body, var, exact);
        reduction || (reduction = as_truth_value(body, var)))
      return reduction;
  if (std::optional<Reduction> reduction = as_extreme(body, var))
    return reduction;
  return reads == 0 ? as_last_value(body, var) : std::nullopt;
}

bool needs_reassociation(const Block& body, const Var& var) {
  return count_reads(body, var) == static_cast<int>(assignments_to(body, var).size()) && as_operation(body, var, false);
}

} // namespace weft::analysis
