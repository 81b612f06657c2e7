// STREAM's triad.
// Usage: triad [ELEMENTS]

#include "benchmark.h"

void triad(double* a, const double* b, const double* c, double factor, int n) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] = b[i] + factor * c[i];
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 100000);
  Random random;
  const std::vector<double> b = random_vector<double>(n, random), c = random_vector<double>(n, random);
  std::vector<double> a(n);
  report_fastest([&] { triad(a.data(), b.data(), c.data(), 3, n); });
  print_checksums(a);
}
