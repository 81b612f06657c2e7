// Index expressions as sums of products, for what isl cannot see: strides that are not constants.
#pragma once

#include "ir/expr.h"

#include <functional>
#include <optional>

namespace weft::analysis {

class Polynomial {
public:
  Polynomial() = default;
  explicit Polynomial(std::int64_t constant);
  // Whatever is not a sum, difference or product is a factor of its own.
  explicit Polynomial(const ir::Expr& index);

  struct Term {
    std::int64_t coefficient;
    std::vector<ir::Expr> factors;
  };
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }
  [[nodiscard]] std::size_t degree() const;
  [[nodiscard]] bool is_zero() const { return terms_.empty(); }
  [[nodiscard]] std::optional<std::int64_t> constant() const;
  [[nodiscard]] ir::Expr to_expr() const;

  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator-(const Polynomial& other) const { return *this + other * Polynomial(-1); }
  Polynomial operator*(const Polynomial& other) const;
  bool operator==(const Polynomial& other) const { return (*this - other).is_zero(); }

  // The terms that pass the test.
  [[nodiscard]] Polynomial filter(const std::function<bool(const Term&)>& keep) const;
  // The quotient q for which this - q * divisor has no term that the divisor's leading term divides. A constant
  // coefficient that does not divide evenly is rounded to the nearest multiple.
  [[nodiscard]] Polynomial quotient(const Polynomial& divisor) const;

private:
  void add(Term term);
  std::vector<Term> terms_;
};

// How much `index` grows when `counter` does by one. Empty unless that is the same everywhere.
std::optional<Polynomial> stride_of(const ir::Expr& index, const ir::Var& counter);

} // namespace weft::analysis
