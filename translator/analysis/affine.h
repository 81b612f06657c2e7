// The bridge between IR expressions and isl. Counters and every invariant that is not affine itself (a variable,
// n * m) are isl parameters, so a set of parameters describes both an iteration domain and a condition on sizes.
#pragma once

#include "ir/walk.h"

#include <isl/cpp.h>
#include <optional>

namespace weft::analysis {

// Where expressions are looked at from.
struct Scope {
  ir::VarSet varying;  // Everything that is defined inside.
  ir::VarSet counters; // Those of them that count the loops around the expression.

  explicit Scope(ir::Stmts root) : varying(ir::defined_in(root)) {}
  [[nodiscard]] bool is_invariant(const ir::Expr& expr) const {
    return !ir::loads(expr) && !ir::mentions(expr, varying);
  }
};

// A condition holds in all of `must`, and nowhere outside `may`.
struct Truth {
  isl::set may, must;
  bool exact = true;
};

// Every isl object must be gone before its Affine is.
class Affine {
public:
  Affine();

  // Starts a new budget of operations. Past it, isl calls throw isl::exception.
  void renew_budget();

  [[nodiscard]] isl::ctx ctx() const { return ctx_.get(); }
  [[nodiscard]] isl::set anything() const;
  isl::id id_of(const ir::Expr& symbol);
  isl::multi_id ids_of(const std::vector<ir::Var>& vars, const std::string& tuple = "");
  isl::pw_aff symbol(const ir::Expr& symbol);
  [[nodiscard]] isl::pw_aff constant(std::int64_t value) const;

  std::optional<isl::pw_aff> convert(const ir::Expr& index, const Scope& scope);
  Truth condition(const ir::Expr& test, const Scope& scope);
  // The values of a For's counter, which `scope` must already hold.
  Truth iterations(const ir::Stmt& loop, const Scope& scope);
  // What is known in the body of a loop or branch, given what is known around it.
  isl::set inside(const ir::Stmt& stmt, const isl::set& context, bool otherwise = false);
  isl::set without(isl::set set, const std::vector<ir::Var>& counters);

  // Without the parameters that change within `scope`.
  [[nodiscard]] isl::set only_invariants(isl::set set, const Scope& scope) const;

  // The results are valid where `context` holds.
  ir::Expr to_expr(const isl::pw_aff& value, const isl::set& context);
  ir::Expr to_expr(const isl::set& condition, const isl::set& context);
  ir::Expr to_expr(const isl::ast_expr& expr);
  // A shorter form of an Index or a condition, if it has one.
  ir::Expr simplified(const ir::Expr& expr, const isl::set& context);

private:
  Truth compare(ir::Op op, const ir::Expr& a, const ir::Expr& b, const Scope& scope);

  std::unique_ptr<isl_ctx, void (*)(isl_ctx*)> ctx_;
  std::vector<ir::Expr> symbols_;
  std::map<ir::Var, std::size_t, ir::ById> variables_; // A shortcut into symbols_.
};

// A superset without strides or other divisions, which are what makes isl slow.
isl::set relaxed(const isl::set& set);
// Bounds of one dimension, both included, as functions of the parameters. Empty if it is unbounded. They are exact if
// the set has no strides.
std::optional<std::pair<isl::pw_aff, isl::pw_aff>> range_of(const isl::set& set, unsigned dimension);
// One dimension of a set's space, and a function of parameters as one of that space.
isl::pw_aff dimension_of(const isl::set& set, unsigned dimension);
isl::pw_aff on_space_of(const isl::set& set, const isl::pw_aff& value);

} // namespace weft::analysis
