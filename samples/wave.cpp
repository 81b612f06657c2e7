// Sound travels from a pulse through layers of rock: the 3-D wave equation, to fourth order in space.
// Usage: wave [POINTS_PER_SIDE [STEPS]]
// tolerance: 1e-4

#include "sample.h"

#include <cmath>
#include <utility>
#include <vector>

class Field {
public:
  explicit Field(int n) : n_(n), values_(n * n * n) {}
  int size() const { return n_; }
  float& operator()(int z, int y, int x) { return values_[(z * n_ + y) * n_ + x]; }
  float operator()(int z, int y, int x) const { return values_[(z * n_ + y) * n_ + x]; }

private:
  int n_;
  std::vector<float> values_;
};

inline float laplacian(const Field& p, int z, int y, int x) {
  const auto ring = [&](int r) {
    return p(z - r, y, x) + p(z + r, y, x) + p(z, y - r, x) + p(z, y + r, x) + p(z, y, x - r) + p(z, y, x + r);
  };
  return -7.5F * p(z, y, x) + 4.0F / 3 * ring(1) - 1.0F / 12 * ring(2);
}

// `courant2` holds the square of speed * dt / dx.
void propagate(Field& previous, Field& current, Field& next, const Field& courant2, int steps) {
  const int n = current.size();
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int z = 2; z < n - 2; z++)
      for (int y = 2; y < n - 2; y++)
        for (int x = 2; x < n - 2; x++)
          next(z, y, x) = 2 * current(z, y, x) - previous(z, y, x) + courant2(z, y, x) * laplacian(current, z, y, x);
    std::swap(previous, current);
    std::swap(current, next);
  }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 48, 1200);
  const int steps = size_argument(argc, argv, 2, 20);
  Field current(n), next(n), courant2(n);
  for (int z = 2; z < n - 2; z++)
    for (int y = 2; y < n - 2; y++)
      for (int x = 2; x < n - 2; x++) {
        const double distance = std::hypot(x - 0.5 * n, y - 0.45 * n, z - 0.3 * n) / (0.1 * n);
        current(z, y, x) = static_cast<float>(1 / (1 + std::pow(distance, 4)));
        const int layer = (4 * z + x) / n;
        courant2(z, y, x) = 0.06F + 0.03F * static_cast<float>(layer);
      }
  Field previous = current;

  const Stopwatch stopwatch;
  propagate(previous, current, next, courant2, steps);
  stopwatch.report();

  double squares = 0, depth = 0;
  for (int z = 0; z < n; z++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        const double square = current(z, y, x) * current(z, y, x);
        squares += square;
        depth += z * square;
      }
  std::printf("norm of the pressure: %.6e\n", std::sqrt(squares));
  std::printf("mean depth of the wave: %.6e\n", depth / squares);
}
