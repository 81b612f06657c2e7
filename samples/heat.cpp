// Heat spreads through a square plate from two hot spots and a warm edge. Writes a picture of it to heat.ppm.
// Usage: heat [CELLS_PER_SIDE [STEPS]]

#include "sample.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>
#include <vector>

void diffuse(std::vector<double>& u, std::vector<double>& next, int n, int steps) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
    std::swap(u, next);
  }
}

// In degrees, from 10 to 100. The edges keep their temperature.
std::vector<double> initial_plate(int n) {
  std::vector<double> u(n * n, 10.0);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      const double x = (j + 0.5) / n, y = (i + 0.5) / n;
      if (std::hypot(x - 0.35, y - 0.35) < 0.17 || (std::abs(x - 0.72) < 0.08 && std::abs(y - 0.6) < 0.22))
        u[i * n + j] = 100;
      if (i == n - 1)
        u[i * n + j] = 10 + 280 * x * (1 - x);
    }
  return u;
}

// Black is cold; then come red, yellow and white.
bool write_picture(const char* path, const std::vector<double>& u, int n) {
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << n << ' ' << n << "\n255\n";
  for (const double degrees : u)
    for (int channel = 0; channel < 3; channel++)
      file.put(static_cast<char>(std::lround(255 * std::clamp(0.03 * degrees - channel, 0.0, 1.0))));
  return file.flush().good();
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 384, 46340);
  const int steps = size_argument(argc, argv, 2, 500);
  std::vector<double> u = initial_plate(n);
  std::vector<double> next = u;

  const Stopwatch stopwatch;
  diffuse(u, next, n, steps);
  stopwatch.report();

  double sum = 0, squares = 0;
  for (const double degrees : u) {
    sum += degrees;
    squares += degrees * degrees;
  }
  std::printf("mean temperature: %.10g\n", sum / n / n);
  std::printf("root mean square: %.10g\n", std::sqrt(squares / n / n));
  std::printf("at the centre: %.10g\n", u[n / 2 * n + n / 2]);

  if (!write_picture("heat.ppm", u, n)) {
    std::perror("heat.ppm");
    return 1;
  }
  std::puts("wrote heat.ppm");
}
