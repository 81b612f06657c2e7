#include "analysis/polynomial.h"

#include "ir/walk.h"

#include <algorithm>
#include <cmath>

namespace weft::analysis {

using namespace ir;

namespace {

// Beyond this, a product stays one factor, so that expansion cannot explode.
constexpr std::size_t max_terms = 256;

std::optional<std::vector<Expr>> without_factors(std::vector<Expr> factors, const std::vector<Expr>& removed) {
  for (const Expr& factor : removed) {
    const auto found = std::ranges::find_if(factors, [&](const Expr& each) { return same(each, factor); });
    if (found == factors.end())
      return std::nullopt;
    factors.erase(found);
  }
  return factors;
}

std::int64_t wrapping(std::uint64_t value) { return static_cast<std::int64_t>(value); }

} // namespace

Polynomial::Polynomial(std::int64_t constant) { add({constant, {}}); }

Polynomial::Polynomial(const Expr& index) {
  switch (index->op) {
  case Op::Constant: add({index->integer, {}}); return;
  case Op::Neg: *this = Polynomial() - Polynomial(index[0]); return;
  case Op::Add: *this = Polynomial(index[0]) + Polynomial(index[1]); return;
  case Op::Sub: *this = Polynomial(index[0]) - Polynomial(index[1]); return;
  case Op::Mul:
    if (const Polynomial a(index[0]), b(index[1]); a.terms_.size() * b.terms_.size() <= max_terms) {
      *this = a * b;
      return;
    }
    [[fallthrough]];
  default: add({1, {index}});
  }
}

void Polynomial::add(Term term) {
  const auto found = std::ranges::find_if(terms_, [&](const Term& each) {
    return each.factors.size() == term.factors.size() && without_factors(each.factors, term.factors);
  });
  if (found == terms_.end() && term.coefficient != 0)
    terms_.push_back(std::move(term));
  else if (found != terms_.end() &&
           (found->coefficient = wrapping(std::uint64_t(found->coefficient) + term.coefficient)) == 0)
    terms_.erase(found);
}

std::size_t Polynomial::degree() const {
  std::size_t degree = 0;
  for (const Term& term : terms_)
    degree = std::max(degree, term.factors.size());
  return degree;
}

std::optional<std::int64_t> Polynomial::constant() const {
  if (degree() > 0)
    return std::nullopt;
  return is_zero() ? 0 : terms_[0].coefficient;
}

Expr Polynomial::to_expr() const {
  std::vector<Term> terms = terms_;
  std::ranges::stable_sort(terms, {},
                           [](const Term& term) { return std::pair(term.factors.empty(), term.coefficient < 0); });
  Expr sum = integer(0);
  for (const Term& term : terms) {
    Expr product = integer(term.coefficient < 0 ? wrapping(-std::uint64_t(term.coefficient)) : term.coefficient);
    for (const Expr& factor : term.factors)
      product = product * factor;
    sum = term.coefficient < 0 ? sum - product : sum + product;
  }
  return sum;
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const Term& term : other.terms_)
    sum.add(term);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const Term& a : terms_)
    for (const Term& b : other.terms_) {
      Term term{wrapping(std::uint64_t(a.coefficient) * b.coefficient), a.factors};
      term.factors.insert(term.factors.end(), b.factors.begin(), b.factors.end());
      product.add(std::move(term));
    }
  return product;
}

Polynomial Polynomial::filter(const std::function<bool(const Term&)>& keep) const {
  Polynomial kept;
  std::ranges::copy_if(terms_, std::back_inserter(kept.terms_), keep);
  return kept;
}

Polynomial Polynomial::quotient(const Polynomial& divisor) const {
  const Term& lead =
      *std::ranges::max_element(divisor.terms_, {}, [](const Term& term) { return term.factors.size(); });
  Polynomial quotient, rest = *this;
  for (std::size_t round = 0; round < max_terms; ++round) {
    Polynomial step;
    for (const Term& term : rest.terms_) {
      const auto factors = without_factors(term.factors, lead.factors);
      const std::int64_t times =
          std::llround(static_cast<long double>(term.coefficient) / lead.coefficient * (1 - 1e-18L));
      if (factors && times != 0 && (step.is_zero() || factors->size() > step.degree())) {
        step.terms_.clear();
        step.add({times, *factors});
      }
    }
    if (step.is_zero())
      break;
    quotient = quotient + step;
    rest = rest - step * divisor;
  }
  return quotient;
}

std::optional<Polynomial> stride_of(const Expr& index, const Var& counter) {
  if (!mentions(index, counter))
    return Polynomial();
  const Polynomial stride = Polynomial(substitute(index, counter, Expr(counter) + 1)) - Polynomial(index);
  return mentions(stride.to_expr(), counter) ? std::nullopt : std::optional(stride);
}

} // namespace weft::analysis
