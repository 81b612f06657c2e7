// Traversal, rewriting and simple queries of the IR.
#pragma once

#include "ir/stmt.h"

#include <functional>
#include <map>
#include <optional>

namespace weft::ir {

// A block, part of one, or a single statement.
struct Stmts : std::span<const Stmt> {
  Stmts(const Block& block) : std::span<const Stmt>(block) {}      // NOLINT(google-explicit-constructor)
  Stmts(const Stmt& stmt) : std::span<const Stmt>(&stmt, 1) {}     // NOLINT(google-explicit-constructor)
  Stmts(std::span<const Stmt> all) : std::span<const Stmt>(all) {} // NOLINT(google-explicit-constructor)
};

// These visit parents first. None enters a kernel.
void for_each_node(const Expr& expr, const std::function<void(const Expr&)>& visit);
void for_each_stmt(Stmts stmts, const std::function<void(const Stmt&)>& visit);
void for_each_node(Stmts stmts, const std::function<void(const Expr&)>& visit);
bool any_node(const Expr& expr, const std::function<bool(const Expr&)>& test);
bool any_stmt(Stmts stmts, const std::function<bool(const Stmt&)>& test);
// The expressions that the statement itself evaluates: not its target, but the target's subscripts.
std::vector<Expr> inputs_of(const Stmt& stmt);

// These rebuild children first. The function returns its argument to keep it.
using Rewrite = std::function<Expr(const Expr&)>;
Expr rewrite(const Expr& expr, const Rewrite& change);
void rewrite(Stmt& stmt, const Rewrite& change);
void rewrite(Block& block, const Rewrite& change);
// Replaces each statement, innermost first, with the statements that the function returns.
void expand(Block& block, const std::function<Block(Stmt)>& change);

using Substitution = std::map<Var, Expr, ById>;
Rewrite substituting(Substitution values);
Expr substitute(const Expr& expr, const Var& var, const Expr& value);
void substitute(Block& block, const Var& var, const Expr& value);

// What statements do to the variables and arrays that are declared outside them. Kernels count.
struct Effects {
  VarSet read, assigned;
  ArraySet loaded, stored, swapped;

  // Whether running the statements may change the value of `expr`.
  [[nodiscard]] bool changes(const Expr& expr) const;
  [[nodiscard]] bool uses_memory() const { return !loaded.empty() || !stored.empty(); }
};
Effects effects_of(Stmts stmts);
// Every variable that the statements declare, count with or assign, at any depth.
VarSet defined_in(Stmts stmts);

VarSet variables_of(const Expr& expr);
bool mentions(const Expr& expr, const Var& var);
bool mentions(const Expr& expr, const VarSet& vars);
bool mentions(Stmts stmts, const Var& var);
int node_count(const Expr& expr);
bool loads(const Expr& expr);
// Whether evaluating it where the program would not could fault: it loads, or divides by a variable.
bool may_trap(const Expr& expr);
bool contains(Stmts stmts, Kind kind);
int loop_depth(Stmts stmts);
// The array, and all that may come to bear its name through swaps.
ArraySet swap_group(Stmts stmts, const Array& array);
bool assigns(const Stmt& stmt, const Var& var);
// The operands of a chain of `&&`.
std::vector<Expr> conjuncts_of(const Expr& condition);
// For a loop of the form `for (...) if (test) {...}` whose test stays false once it is: that branch.
const Stmt* early_exit_of(const Stmt& loop);
std::optional<std::int64_t> constant_trips(const Stmt& loop);

} // namespace weft::ir
