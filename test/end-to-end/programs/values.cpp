// Regions that are a declaration or a `return`, and such statements among a region's host statements.
#include "include/digest.h"

#include <algorithm>
#include <array>
#include <complex>
#include <numeric>
#include <vector>

namespace {

constexpr int n = 5003;

struct Particle {
  int id;
  double mass;
};

struct Table {
  int header = 0;
  std::array<int, n> entries{};

  const int* lowest() const {
#pragma weft
    return std::min_element(entries.data(), entries.data() + n);
  }
};

void numbers(const std::vector<double>& v) {
#pragma weft
  const double sum = std::accumulate(v.begin(), v.end(), 0.0);
#pragma weft
  const auto& large = std::count_if(v.begin(), v.end(), [](double x) { return x > 50; });
#pragma weft
  const int narrowed = std::inner_product(v.begin(), v.end(), v.begin(), 0.5);
#pragma weft
  double most{*std::max_element(v.begin(), v.end())};
  printf("%g %ld %d %g\n", sum, static_cast<long>(large), narrowed, most);
}

void positions(std::vector<double>& v, std::size_t count) {
#pragma weft
  auto best = std::max_element(v.begin() + 2, v.begin() + 2 + count);
  printf("best %ld\n", static_cast<long>(best - v.begin()));
  std::vector<double> kept(n);
#pragma weft
  const std::vector<double>::iterator end =
      std::copy_if(v.begin(), v.end(), kept.begin(), [](double x) { return x < 9; });
  DIGEST("kept", kept, end - kept.begin());
}

void objects(const std::vector<Particle>& particles, const std::vector<std::complex<double>>& z) {
#pragma weft
  const auto [id, mass] = *std::max_element(particles.begin(), particles.end(),
                                            [](const Particle& a, const Particle& b) { return a.mass < b.mass; });
#pragma weft
  const std::complex<double> total = std::accumulate(z.begin(), z.end(), std::complex<double>(1, 2));
  printf("%d %g %g %g\n", id, mass, total.real(), total.imag());
}

template <class T> T total_of(const std::vector<T>& v) {
#pragma weft
  return std::accumulate(v.begin(), v.end(), T{});
}

void in_a_time_loop(std::vector<double>& v) {
#pragma weft
  for (int t = 0; t < 4; t++) {
    for (double& x : v)
      x = x / 2 + t;
    const double sum = std::accumulate(v.begin(), v.end(), 0.0);
    const auto least = std::min_element(v.begin(), v.end());
    printf("%g %g\n", sum, *least);
  }
}

} // namespace

int main() {
  std::vector<double> v(n);
  std::vector<Particle> particles(n);
  std::vector<std::complex<double>> z(n);
  Table table;
  for (int i = 0; i < n; i++) {
    v[i] = table.entries[i] = scrambled(i + 1);
    particles[i] = {i, v[i]};
    z[i] = {v[i], -1.0 * i};
  }
  numbers(v);
  positions(v, n - 2);
  positions(v, 0);
  objects(particles, z);
  printf("lowest %ld\n", static_cast<long>(table.lowest() - table.entries.data()));
  printf("totals %g %d\n", total_of(v), total_of(std::vector<int>(n, 3)));
  in_a_time_loop(v);
}
