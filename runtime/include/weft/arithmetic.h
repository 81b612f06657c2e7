// Small functions that generated host and CUDA code share.
#pragma once

#include <math.h>

#ifndef WEFT_INLINE
#define WEFT_INLINE inline __attribute__((always_inline))
#endif

namespace weft {

template <class A, class B> WEFT_INLINE auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> WEFT_INLINE auto max(A a, B b) { return a < b ? b : a; }

// Rounds towards minus infinity. The divisor is positive.
template <class A, class B> WEFT_INLINE auto floor_div(A a, B b) { return (a < 0 ? a - (b - 1) : a) / b; }

} // namespace weft
