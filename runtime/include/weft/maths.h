// The functions of <math.h> that SIMD loops call. Under GCC they reach glibc's vector versions, which are within 4 ulp
// and which <math.h> offers only with -ffast-math. Clang finds them through -fveclib=libmvec.
#pragma once

#include "arithmetic.h"

#include <math.h> // NOLINT(modernize-deprecated-headers): its overloads lie in the global namespace.

namespace weft {

// Compilers turn only a comparison into SIMD code, and not the library's function.
template <class T> WEFT_INLINE T fmin(T a, T b) { return b < a || a != a ? b : a; }
template <class T> WEFT_INLINE T fmax(T a, T b) { return a < b || a != a ? b : a; }

#if defined(__x86_64__) && !defined(__clang__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35)
#define WEFT_SIMD_FUNCTION(symbol) noexcept __asm__(symbol) __attribute__((simd("notinbranch"), const))
#define WEFT_UNARY(name)                                                                                               \
  double name(double) WEFT_SIMD_FUNCTION(#name);                                                                       \
  float name(float) WEFT_SIMD_FUNCTION(#name "f");
#define WEFT_BINARY(name, symbol)                                                                                      \
  double name(double, double) WEFT_SIMD_FUNCTION(#symbol);                                                             \
  float name(float, float) WEFT_SIMD_FUNCTION(#symbol "f");
#else
#define WEFT_UNARY(name) using ::name;
#define WEFT_BINARY(name, symbol)                                                                                      \
  template <class T> WEFT_INLINE T name(T a, T b) { return ::symbol(a, b); }
#endif

// clang-format off
WEFT_UNARY(exp) WEFT_UNARY(exp2) WEFT_UNARY(expm1) WEFT_UNARY(log) WEFT_UNARY(log2) WEFT_UNARY(log10) WEFT_UNARY(log1p)
WEFT_UNARY(sin) WEFT_UNARY(cos) WEFT_UNARY(tan) WEFT_UNARY(asin) WEFT_UNARY(acos) WEFT_UNARY(atan) WEFT_UNARY(cbrt)
WEFT_UNARY(sinh) WEFT_UNARY(cosh) WEFT_UNARY(tanh) WEFT_UNARY(asinh) WEFT_UNARY(acosh) WEFT_UNARY(atanh)
WEFT_UNARY(erf) WEFT_UNARY(erfc)
WEFT_BINARY(atan2, atan2) WEFT_BINARY(hypot, hypot) WEFT_BINARY(any_power, pow)
    // clang-format on

    template <class T>
    WEFT_INLINE T pow(T base, T exponent) {
  return __builtin_constant_p(exponent) && exponent == 2 ? base * base : any_power(base, exponent);
}

} // namespace weft
