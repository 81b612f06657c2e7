// The product of two square matrices.
// Usage: product [ROWS [BYTES_OF_AN_ELEMENT]]
// tolerance: 1e-5

#include "benchmark.h"

template <typename Real> void multiply(const Real* a, const Real* b, Real* c, int n) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      Real sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

template <typename Real> void measure(int n) {
  Random random;
  const std::vector<Real> a = random_vector<Real>(n * n, random), b = random_vector<Real>(n * n, random);
  std::vector<Real> c(n * n);
  report_fastest([&] { multiply(a.data(), b.data(), c.data(), n); });
  print_checksums(c);
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 500, 46340);
  if (size_argument(argc, argv, 2, sizeof(double)) == sizeof(float))
    measure<float>(n);
  else
    measure<double>(n);
}
