// The product of a vector and a symmetric matrix, of which only the lower triangle is stored.
// Usage: symmetric [ROWS]

#include "benchmark.h"

void multiply(const double* a, const double* x, double* y, int n) {
#pragma weft
  {
    for (int i = 0; i < n; i++)
      y[i] = 0;
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < i; j++) {
        y[i] += a[i * n + j] * x[j];
        y[j] += a[i * n + j] * x[i];
      }
      y[i] += a[i * n + i] * x[i];
    }
  }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 500, 46340);
  Random random;
  const std::vector<double> a = random_vector<double>(n * n, random), x = random_vector<double>(n, random);
  std::vector<double> y(n);
  report_fastest([&] { multiply(a.data(), x.data(), y.data(), n); });
  print_checksums(y);
}
