// Conjugate gradients on a sparse matrix in CSR form: the screened Poisson equation on a square grid.
// Usage: cg [POINTS_PER_SIDE [MOST_ITERATIONS]]

#include "sample.h"

#include <cmath>
#include <numeric>
#include <vector>

using Vector = std::vector<double>;
using Indices = std::vector<int>;

// Solves A x = b, starting from x = 0.
void solve(const Indices& start, const Indices& column, const Vector& value, const Vector& b, Vector& x, int limit) {
  const int n = static_cast<int>(b.size());
  Vector r = b, p = b, q(n);
  double rr = std::inner_product(r.begin(), r.end(), r.begin(), 0.0);
  const double enough = 1e-24 * rr;
#pragma weft
  for (int iteration = 0; iteration < limit && rr > enough; iteration++) {
    for (int i = 0; i < n; i++) {
      double sum = 0;
      for (int k = start[i]; k < start[i + 1]; k++)
        sum += value[k] * p[column[k]];
      q[i] = sum;
    }
    double pq = 0;
    for (int i = 0; i < n; i++)
      pq += p[i] * q[i];
    const double alpha = rr / pq;
    double next_rr = 0;
    for (int i = 0; i < n; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      next_rr += r[i] * r[i];
    }
    const double beta = next_rr / rr;
    for (int i = 0; i < n; i++)
      p[i] = r[i] + beta * p[i];
    rr = next_rr;
  }
}

int main(int argc, char** argv) {
  const int side = size_argument(argc, argv, 1, 200, 20000);
  const int limit = size_argument(argc, argv, 2, 50);
  const int n = side * side;

  Indices start{0}, column;
  Vector value;
  const auto add = [&](int j, double entry) {
    column.push_back(j);
    value.push_back(entry);
  };
  for (int i = 0; i < n; i++) {
    if (i >= side)
      add(i - side, -1);
    if (i % side > 0)
      add(i - 1, -1);
    add(i, 4.05);
    if (i % side < side - 1)
      add(i + 1, -1);
    if (i + side < n)
      add(i + side, -1);
    start.push_back(static_cast<int>(column.size()));
  }
  Vector b(n), x(n);
  Random().fill(b, 0, 1);

  const Stopwatch stopwatch;
  solve(start, column, value, b, x, limit);
  stopwatch.report();

  std::printf("norm of x: %.10g\n", std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0)));
  std::printf("x . b: %.10g\n", std::inner_product(x.begin(), x.end(), b.begin(), 0.0));
  std::printf("at the centre: %.10g\n", x[side / 2 * side + side / 2]);
}
