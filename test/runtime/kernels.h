// Kernels and helpers for hand-written stretches, in the forms that generated code has.
#pragma once

#include <vector>
#include <weft/entry.h>

// Each body is one iteration, i, for the CPU and for OpenCL. Its arguments are double *a, *b and Index n, p.
// clang-format off
#define WEFT_TEST_KERNELS(X)                                                                                           \
  X(smooth, for (Index j = 1; j < n - 1; j++)                                                                          \
              a[i * n + j] = 0.25 * (b[(i - 1) * n + j] + b[(i + 1) * n + j] + b[i * n + j - 1] + b[i * n + j + 1]);)  \
  X(transpose, for (Index j = 0; j < n; j++) a[j * n + i] = b[i * n + j] + 1;)                                         \
  X(scatter, a[i * 7 % n] = b[i] + p;)                                                                                 \
  X(bump_even, a[2 * i] += b[i];)                                                                                      \
  X(deposit, add_to(&a[i / 2 + i % p], b[i]);)                                                                         \
  X(wrong, a[i * n + 2] = i == 5 ? 1.5 : 1;)
// clang-format on

namespace weft::test {

#define WEFT_DECLARE(name, ...) extern const Kernel name; // NOLINT(bugprone-macro-parentheses)
WEFT_TEST_KERNELS(WEFT_DECLARE)
#undef WEFT_DECLARE

extern const Kernel first_to_last; // (a, n), on the host: a[n - 1] += a[0].
extern const Kernel reverse_rows;  // (rows, scratch, n), with a scratch row.
extern const Kernel add_up;        // (a) to Span.
extern const Kernel product;       // (c, a, b, their strides, n, depth, diagonals, alpha).
extern const Kernel misnamed;      // Missing from the OpenCL program.
extern const char* const opencl_source;

// Combining two is not commutative.
struct Span {
  double sum;
  Index first, last;
};

// On this rank.
extern int cpu_product_calls;

struct Scalars {
  Index n = 0, p = 0;
  Span span{};
  Product product{};
};

template <void (*Drive)(Run&, Scalars&), int Line>
inline constinit Stretch stretch{
    "dir/\"hand\".cpp", Line,    Line,    [](Run& run, void* scalars) { Drive(run, *static_cast<Scalars*>(scalars)); },
    sizeof(Scalars),    nullptr, nullptr, Backend::automatic};

inline void announce_with_kernels(Stretch& stretch) {
  stretch.opencl_source = opencl_source;
  announce(stretch);
}

// Defines `name`, an announced stretch, and starts the definition of its driver. The line is also its hash.
#define WEFT_TEST_STRETCH(name, line)                                                                                  \
  void drive_##name(Run& run, Scalars& scalars);                                                                       \
  constexpr Stretch& name = stretch<drive_##name, line>; /* NOLINT(bugprone-macro-parentheses) */                      \
  __attribute__((constructor(101))) void announce_##name() { announce_with_kernels(name); }                            \
  void drive_##name(Run& run, Scalars& scalars)

inline constexpr double much_work = 1e6;

inline auto rows_with_columns(Range columns, Index halo = 0) {
  return [=](Range rows) { return Box{{rows.begin - halo, rows.end + halo}, columns}; };
}
inline Box same_elements(Range chunk) { return {chunk}; }
inline Box any_element(Range /*chunk*/) { return {anywhere}; }

// Small whole numbers, so that sums are exact in any order.
template <class T = double> std::vector<T> numbers(Index count, Index seed = 0) {
  std::vector<T> values(count);
  for (Index i = 0; i < count; i++)
    values[i] = static_cast<T>((i * i + 3 * i + seed * 5) % 17 - 8);
  return values;
}

} // namespace weft::test
