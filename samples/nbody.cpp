// A cloud of stars collapses under its own gravity. Every star attracts every other.
// Usage: nbody [STARS [STEPS]]

#include "sample.h"

#include <cmath>
#include <vector>

using Vector = std::vector<double>;

constexpr double dt = 0.01;
constexpr double softening = 0.01; // Added to squared distances, so that close stars exert finite forces.

void advance(Vector& x, Vector& y, Vector& z, Vector& vx, Vector& vy, Vector& vz, const Vector& m, int n, int steps) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) {
      double ax = 0, ay = 0, az = 0;
      for (int j = 0; j < n; j++) {
        const double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        const double r2 = dx * dx + dy * dy + dz * dz + softening;
        const double pull = m[j] / (r2 * std::sqrt(r2));
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
      }
      vx[i] += dt * ax;
      vy[i] += dt * ay;
      vz[i] += dt * az;
    }
    for (int i = 0; i < n; i++) {
      x[i] += dt * vx[i];
      y[i] += dt * vy[i];
      z[i] += dt * vz[i];
    }
  }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 1000);
  const int steps = size_argument(argc, argv, 2, 10);
  Vector x(n), y(n), z(n), vx(n), vy(n), vz(n), m(n);
  Random random;
  for (Vector* coordinate : {&x, &y, &z})
    random.fill(*coordinate, -1, 1);
  random.fill(m, 0.5 / n, 1.5 / n);

  const Stopwatch stopwatch;
  advance(x, y, z, vx, vy, vz, m, n, steps);
  stopwatch.report();

  double energy = 0, inertia = 0;
  for (int i = 0; i < n; i++) {
    energy += 0.5 * m[i] * (vx[i] * vx[i] + vy[i] * vy[i] + vz[i] * vz[i]);
    inertia += m[i] * (x[i] * x[i] + y[i] * y[i] + z[i] * z[i]);
  }
  std::printf("kinetic energy: %.10g\n", energy);
  std::printf("moment of inertia: %.10g\n", inertia);
  std::printf("last star: %.10g %.10g %.10g\n", x[n - 1], y[n - 1], z[n - 1]);
}
