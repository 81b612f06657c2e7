// The polyhedral model of some statements: each array access with the iterations in which it may happen.
// What is not affine is over-approximated. The model points into the statements, which must stay as they are.
#pragma once

#include "analysis/affine.h"

namespace weft::analysis {

// A point in the code.
struct Site {
  std::vector<const ir::Stmt*> path;  // From a root statement down to the one at hand.
  std::vector<const ir::Stmt*> loops; // The For loops around it.
  isl::set domain;                    // Their counters are among its parameters.
  bool certain = true;                // It is reached in all of the domain.
  std::size_t order = 0;              // Of its statement in the text.

  [[nodiscard]] std::vector<ir::Var> counters() const;
};

struct Access : Site {
  ir::Expr element;
  bool write = false;
  bool affine = true; // All subscripts are.
  isl::map relation;  // From counters to the element's operands. An unknown subscript is left unconstrained.

  [[nodiscard]] const ir::Array& array() const { return element->array; }
  [[nodiscard]] bool is_flat() const { return element->subscripts().size() < array()->dimensions(); }
  // The elements of all iterations, without the subscript within a field.
  [[nodiscard]] isl::set elements() const;
};

// Pairs of iterations, the earlier first, in which two accesses may use one element, and one of them stores it.
struct Dependence {
  const Access *from, *to;
  isl::map iterations;
};

class Model {
public:
  // Arrays that are declared inside the root are left out. A loop or branch that `is_transparent` accepts does not
  // make the accesses inside it uncertain.
  Model(Affine& affine, ir::Stmts root, const isl::set& context,
        const std::function<bool(const ir::Stmt&)>& is_transparent = nullptr);

  [[nodiscard]] const std::vector<Access>& accesses() const { return accesses_; }
  [[nodiscard]] const std::vector<Site>& assumptions() const { return assumptions_; }

  [[nodiscard]] std::vector<Dependence> dependences() const;
  // Those between different iterations of the root, which is a For loop.
  [[nodiscard]] std::vector<Dependence> carried() const;
  // Whether no iteration of the root reads an element of the array that it has not stored itself.
  [[nodiscard]] bool reads_only_own_stores(const ir::Array& array) const;

private:
  void add(ir::Stmts stmts, const Site& around);
  void add(const ir::Expr& expr, const Site& site, bool write);
  [[nodiscard]] std::vector<Dependence>
  conflicts(const std::function<isl::map(const Access&, const Access&, isl::map)>& keep) const;

  Affine& affine_;
  Scope scope_;
  const std::function<bool(const ir::Stmt&)>* is_transparent_;
  ir::ArraySet own_arrays_;
  std::size_t statement_count_ = 0;
  std::vector<Access> accesses_;
  std::vector<Site> assumptions_;
};

// The pairs of iterations in which both accesses name one element.
isl::map same_element(const Access& a, const Access& b);
// Of these pairs, those in which `a` runs before `b`.
isl::map in_order(const Access& a, const Access& b, const isl::map& pairs);
// Of these pairs, those whose counters at the two positions are equal, or are in increasing order.
isl::map with_equal(const isl::map& pairs, std::size_t from, std::size_t to);
isl::map with_less(const isl::map& pairs, std::size_t from, std::size_t to);

} // namespace weft::analysis
