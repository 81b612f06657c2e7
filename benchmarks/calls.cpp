// Many calls of a region that is too small to gain.
// Usage: calls [OPERATION [CALLS [ELEMENTS]]], where the operation is 1 for a scaled copy, 2 for axpy or 3 for a dot.

#include "benchmark.h"

[[gnu::noinline]] void scaled_copy(const double* x, double* y, int n) {
#pragma weft
  for (int i = 0; i < n; i++)
    y[i] = 1.5 * x[i];
}

[[gnu::noinline]] void axpy(const double* x, double* y, int n) {
#pragma weft
  for (int i = 0; i < n; i++)
    y[i] += 1.5 * x[i];
}

[[gnu::noinline]] void add_dot(const double* x, double* y, int n) {
  double sum = 0;
#pragma weft
  for (int i = 0; i < n; i++)
    sum += x[i] * x[i];
  y[0] += sum;
}

int main(int argc, char** argv) {
  constexpr void (*operations[])(const double*, double*, int) = {scaled_copy, axpy, add_dot};
  const auto operation = operations[size_argument(argc, argv, 1, 1, 3) - 1];
  const int calls = size_argument(argc, argv, 2, 1'000'000);
  const int n = size_argument(argc, argv, 3, 16);
  Random random;
  const std::vector<double> x = random_vector<double>(n, random);
  std::vector<double> y;
  report_fastest([&] {
    y = x;
    for (int call = 0; call < calls; call++)
      operation(x.data(), y.data(), n);
  });
  print_checksums(y);
}
