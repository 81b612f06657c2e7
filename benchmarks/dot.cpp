// The dot product of two vectors.
// Usage: dot [ELEMENTS]

#include "benchmark.h"

double dot(const double* x, const double* y, int n) {
  double sum = 0;
#pragma weft
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 100000);
  Random random;
  const std::vector<double> x = random_vector<double>(n, random), y = random_vector<double>(n, random);
  volatile double product = 0; // Keeps every call.
  report_fastest([&] { product = dot(x.data(), y.data(), n); });
  std::printf("product: %.10e\n", product);
}
