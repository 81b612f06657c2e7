// A dye diffuses through uneven soil. Peaceman and Rachford's method solves a tridiagonal system along each line.
// Usage: adi [CELLS_PER_SIDE [STEPS]]

#include "sample.h"

#include <cmath>
#include <vector>

struct Grid {
  explicit Grid(int n) : n(n), cells(n * n) {}
  double& operator()(int i, int j) { return cells[i * n + j]; }
  double operator()(int i, int j) const { return cells[i * n + j]; }

  int n;
  std::vector<double> cells;
};

// `r` holds diffusivity * dt / (2 dx^2). The edges stay at zero.
void diffuse(Grid& u, const Grid& r, int steps) {
  const int n = u.n;
  Grid half(n);
  std::vector<double> upper(n), right(n); // What Thomas's algorithm leaves of a line's system.
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) {
      upper[0] = right[0] = 0;
      for (int j = 1; j < n - 1; j++) {
        const double source = u(i, j) + r(i, j) * (u(i - 1, j) - 2 * u(i, j) + u(i + 1, j));
        const double pivot = 1 / (1 + 2 * r(i, j) + r(i, j) * upper[j - 1]);
        upper[j] = -r(i, j) * pivot;
        right[j] = (source + r(i, j) * right[j - 1]) * pivot;
      }
      for (int j = n - 2; j >= 1; j--)
        half(i, j) = right[j] - upper[j] * half(i, j + 1);
    }
    for (int j = 1; j < n - 1; j++) {
      upper[0] = right[0] = 0;
      for (int i = 1; i < n - 1; i++) {
        const double source = half(i, j) + r(i, j) * (half(i, j - 1) - 2 * half(i, j) + half(i, j + 1));
        const double pivot = 1 / (1 + 2 * r(i, j) + r(i, j) * upper[i - 1]);
        upper[i] = -r(i, j) * pivot;
        right[i] = (source + r(i, j) * right[i - 1]) * pivot;
      }
      for (int i = n - 2; i >= 1; i--)
        u(i, j) = right[i] - upper[i] * u(i + 1, j);
    }
  }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 100, 46340);
  const int steps = size_argument(argc, argv, 2, 10);
  Grid u(n), r(n);
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const double x = (j + 0.5) / n, y = (i + 0.5) / n;
      u(i, j) = std::hypot(x - 0.4, y - 0.55) < 0.2 ? 1 : 0.01;
      r(i, j) = 2 + 1.5 * std::sin(9 * x) * std::cos(7 * y);
    }

  const Stopwatch stopwatch;
  diffuse(u, r, steps);
  stopwatch.report();

  double dye = 0, squares = 0;
  for (const double concentration : u.cells) {
    dye += concentration;
    squares += concentration * concentration;
  }
  std::printf("dye left: %.10g\n", dye);
  std::printf("root mean square: %.10g\n", std::sqrt(squares) / n);
  std::printf("at the centre: %.10g\n", u(n / 2, n / 2));
}
