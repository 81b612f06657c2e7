// The product of two square matrices, as the textbook writes it.
// Usage: matmul [ROWS]

#include "sample.h"

#include <cmath>
#include <vector>

void multiply(const std::vector<double>& a, const std::vector<double>& b, std::vector<double>& c, int n) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 300, 46340);
  std::vector<double> a(n * n), b(n * n), c(n * n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      a[i * n + j] = (1 + (3 * i + 7 * j) % 23) / 23.0;
      b[i * n + j] = (1 + (5 * i + 2 * j) % 19) / 19.0;
    }

  const Stopwatch stopwatch;
  multiply(a, b, c, n);
  stopwatch.report();

  double trace = 0, squares = 0;
  for (int i = 0; i < n; i++)
    trace += c[i * n + i];
  for (const double element : c)
    squares += element * element;
  std::printf("trace: %.10g\n", trace);
  std::printf("Frobenius norm: %.10g\n", std::sqrt(squares));
  std::printf("top right corner: %.10g\n", c[n - 1]);
}
