// _Complex arithmetic, on which std::complex is built, as pairs of reals. Infinities follow Annex G of the C standard.
#include "frontend/lowering.h"

namespace weft::frontend {

using namespace ir;

namespace {

Expr is_nan(const Expr& x) { return unequal(x, x); }
Expr magnitude(const Expr& x) { return ir::call("fabs", x->type, {x}); }
Expr is_infinite(const Expr& x) { return equal(magnitude(x), highest(x->type)); }
Expr is_finite(const Expr& x) { return less(magnitude(x), highest(x->type)); }
Expr with_sign(const Expr& size, const Expr& x) { return ir::call("copysign", x->type, {size, x}); }
// An infinite part becomes 1, and the other part of its number 0.
Expr direction(const Expr& x) { return with_sign(cast(x->type, is_infinite(x)), x); }

} // namespace

Lowering::Complex Lowering::parts_of(const Value& value, QualType type) {
  if (value.number)
    return {value.number, {}};
  const std::vector<Member> parts = members_of(type);
  const auto part = [&](const Member& m) {
    return freeze(scalar_at(value.place.member(m.offset, m.name), m.type), m.name);
  };
  if (!parts[0].type->isRealFloatingType())
    refuse("complex integers are not translated");
  return {part(parts[0]), part(parts[1])};
}

Value Lowering::complex_value(const Complex& parts, QualType type) {
  const Place place = allocate(type, "z");
  for (const auto& [member, part] : llvm::zip(members_of(type), std::array{parts.re, parts.im}))
    if (part)
      store(place.member(member.offset, member.name), member.type, {part});
  return {.place = place};
}

Value Lowering::complex_operation(clang::BinaryOperatorKind op, const Complex& x, const Complex& y, QualType type) {
  const Type part = type_of(type->castAs<clang::ComplexType>()->getElementType());
  const Expr zero = ir::number(0, part);
  const auto widened = [&](const Expr& e) { return e ? freeze(cast(part, e)) : zero; };
  const Expr a = widened(x.re), b = widened(x.im), c = widened(y.re), d = widened(y.im);
  switch (op) {
  case clang::BO_EQ: return {both(equal(a, c), equal(b, d))};
  case clang::BO_NE: return {either(unequal(a, c), unequal(b, d))};
  case clang::BO_Add: return complex_value({a + c, !x.im ? d : !y.im ? b : b + d}, type);
  case clang::BO_Sub: return complex_value({a - c, !x.im ? negate(d) : !y.im ? b : b - d}, type);
  default: break;
  }
  const bool multiplies = op == clang::BO_Mul;
  if (!y.im)
    return complex_value(multiplies ? Complex{a * c, b * c} : Complex{a / c, b / c}, type);
  if (!x.im && multiplies)
    return complex_value({a * c, a * d}, type);

  const Var re = make_var("re", part, true), im = make_var("im", part, true);
  const auto set = [&](const Expr& real, const Expr& imaginary) {
    return Block{assign(re, real), assign(im, imaginary)};
  };
  const Expr infinity = highest(part);
  const Expr x_infinite = either(is_infinite(a), is_infinite(b)), y_infinite = either(is_infinite(c), is_infinite(d));
  Block recovery;
  if (multiplies) {
    emit(declare(re, a * c - b * d));
    emit(declare(im, a * d + b * c));
    const Expr overflowed =
        either(either(is_infinite(a * c), is_infinite(b * d)), either(is_infinite(a * d), is_infinite(b * c)));
    Block redo = capture([&] {
      const auto tamed = [&](const Expr& infinite, const Expr& v) {
        return freeze(select(infinite, direction(v), select(is_nan(v), with_sign(zero, v), v)));
      };
      const Expr p = tamed(x_infinite, a), q = tamed(x_infinite, b), r = tamed(y_infinite, c), s = tamed(y_infinite, d);
      append(*block_, set(infinity * (p * r - q * s), infinity * (p * s + q * r)));
    });
    recovery = {if_then(either(either(x_infinite, y_infinite), overflowed), std::move(redo))};
  } else {
    // Smith's method, which does not overflow where the quotient does not.
    const Expr tall = freeze(less(magnitude(c), magnitude(d)), "tall");
    const Expr ratio = freeze(select(tall, c / d, d / c), "ratio");
    const Expr scale = freeze(select(tall, c * ratio + d, d * ratio + c), "scale");
    emit(declare(re, select(tall, a * ratio + b, b * ratio + a) / scale));
    emit(declare(im, select(tall, b * ratio - a, b - a * ratio) / scale));
    const Block to_zero =
        set(zero * (a * direction(c) + b * direction(d)), zero * (b * direction(c) - a * direction(d)));
    const Block to_infinity =
        set(infinity * (direction(a) * c + direction(b) * d), infinity * (direction(b) * c - direction(a) * d));
    recovery = {if_then(both(equal(c, zero), equal(d, zero)),
                        set(with_sign(infinity, c) * a, with_sign(infinity, c) * b),
                        {if_then(both(x_infinite, both(is_finite(c), is_finite(d))), to_infinity,
                                 {if_then(both(y_infinite, both(is_finite(a), is_finite(b))), to_zero)})})};
  }
  emit(if_then(both(is_nan(re), is_nan(im)), std::move(recovery)));
  return complex_value({re, im}, type);
}

} // namespace weft::frontend
