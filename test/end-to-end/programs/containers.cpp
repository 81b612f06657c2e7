// The ways that C++ programs hold their data.
#include "include/digest.h"

#include <array>
#include <complex>
#include <memory>
#include <vector>

namespace {

constexpr int n = 211;

class Grid {
public:
  Grid(int rows, int columns) : rows_(rows), columns_(columns), cells_((rows + 2) * (columns + 3)) {}
  double& operator()(int i, int j) { return cells_[(i + 1) * (columns_ + 3) + j + 1]; }
  double operator()(int i, int j) const { return cells_[(i + 1) * (columns_ + 3) + j + 1]; }

  void fill() {
#pragma weft
    for (int i = 0; i < rows_; i++)
      for (int j = 0; j < this->columns_; j++)
        (*this)(i, j) = scrambled(i * 31 + j);
  }

  void diffuse(Grid& next, int steps) {
    Grid& now = *this;
#pragma weft
    for (int t = 0; t < steps; t++) {
      for (int i = 0; i < rows_; i++)
        for (int j = 0; j < columns_; j++)
          next(i, j) = 0.25 * (now(i - 1, j) + now(i + 1, j) + now(i, j - 1) + now(i, j + 1));
      std::swap(now, next);
    }
  }

  void print(const char* label) const { DIGEST(label, cells_, cells_.size()); }

private:
  int rows_, columns_;
  std::vector<double> cells_;
};

void classes() {
  Grid now(23, 17), next(23, 17);
  now.fill();
  now.diffuse(next, 5);
  now.print("now");
  next.print("next");
}

struct Vec {
  double x, y;
  Vec operator+(Vec other) const { return {x + other.x, y + other.y}; }
  Vec operator*(double factor) const { return {x * factor, y * factor}; }
};
struct Tagged {
  char tag;
};
struct Particle : Tagged {
  Vec position, velocity;
  float history[3];
};
struct Columns {
  std::vector<float> mass;
  std::unique_ptr<double[]> energy;
};

void structs() {
  std::vector<Particle> particles(n);
  for (int i = 0; i < n; i++)
    particles[i] = {{char(i % 3)}, {1.0 * i, 2.0}, {0.5, 1.0 * scrambled(i)}, {1, 2, 3}};
#pragma weft
  for (Particle& p : particles) {
    if (p.tag != 1)
      p.position = p.position + p.velocity * 0.5;
    p.history[p.tag] = float(p.position.y);
  }

  Columns columns{std::vector<float>(n, 2), std::make_unique<double[]>(n)};
  Vec centre{0, 0};
#pragma weft
  for (int i = 0; i < n; i++) {
    const auto [x, y] = particles[i].position;
    columns.energy[i] = columns.mass[i] * (x + y) + particles[i].history[1] + particles[i].tag;
    centre = centre + particles[i].position;
  }
  DIGEST("energy", columns.energy, n);
  printf("centre %.1f %.1f\n", centre.x, centre.y);
}

void arrays_and_rows() {
  static constexpr std::array<int, 4> weights = {3, -1, 4, 1};
  std::array<std::array<int, 7>, 19> table{};
#pragma weft
  for (std::size_t i = 0; i < table.size(); i++)
    for (std::size_t j = 0; j < table[i].size(); j++)
      table[i][j] = weights[(i + j) % 4] * int(i);
  DIGEST("table", table[18], 7);

  std::vector<std::vector<double>> rows(19, std::vector<double>(7, 1));
#pragma weft
  for (std::size_t i = 0; i < rows.size(); i++)
    for (std::size_t j = 0; j < rows[i].size(); j++)
      rows[i][j] += table[i][j];
  for (const auto& row : rows)
    DIGEST("row", row, row.size());

  for (const int length : {7, 3}) {
    rows[5].resize(length); // Rows that differ in size fail the guard.
#pragma weft
    for (auto& row : rows)
      for (double& value : row)
        value *= 2;
  }
  DIGEST("short row", rows[5], 3);
  DIGEST("long row", rows[6], 7);
}

void complex_numbers() {
  std::vector<std::complex<double>> z(n);
  std::vector<double> size(n);
  std::complex<double> sum;
#pragma weft
  for (int i = 0; i < n; i++) {
    const std::complex<double> w(i + 1, scrambled(i));
    z[i] = w * std::conj(w + 1.0) / std::complex<double>(2, i) + std::polar(2.0, 0.01 * i);
    size[i] = std::abs(z[i]) + std::norm(w) + z[i].imag();
    sum += z[i];
  }
  DIGEST("size", size, n);
  printf("sum %.9e %.9e\n", sum.real(), sum.imag());
}

void owned_buffers() {
  auto now = std::make_unique<int[]>(n), next = std::make_unique<int[]>(n);
  now[n / 2] = 1;
#pragma weft
  for (int t = 0; t < 7; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = now[i - 1] + now[i + 1];
    now.swap(next);
  }
  DIGEST("now", now, n);
  DIGEST("next", next, n);
}

} // namespace

int main() {
  classes();
  structs();
  arrays_and_rows();
  complex_numbers();
  owned_buffers();
}
