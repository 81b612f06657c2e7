// Time loops whose host statements use no array. More steps must move nothing but halos and partial sums.
// Usage: resident [STEPS]
#include "include/digest.h"

#include <cassert>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <vector>

namespace {

constexpr int side = 150, n = side * side;

template <class T> std::vector<T> sample() {
  std::vector<T> field(n);
  for (int i = 0; i < n; i++)
    field[i] = scrambled(i);
  return field;
}

void save(const std::vector<double>& field) { DIGEST("saved", field, n); }

// The swap follows a host statement, so each buffer is used with two spans. The norm sees it as flat.
void relax(int steps) {
  std::vector<double> now = sample<double>(), next = now;
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < side - 1; i++)
      for (int j = 1; j < side - 1; j++)
        next[i * side + j] =
            0.25 * (now[(i - 1) * side + j] + now[(i + 1) * side + j] + now[i * side + j - 1] + now[i * side + j + 1]);
    double change = 0;
    for (int k = 0; k < n; k++)
      change = std::max(change, std::abs(next[k] - now[k]));
    if (t % 2 == 0)
      printf("%d %.6f\n", t, std::sqrt(change));
    std::swap(now, next);
    assert(change >= 0);
    if (t == 3)
      save(now);
    if (change < 1e-9)
      break;
  }
  DIGEST("now", now, n);
  DIGEST("next", next, n);
}

template <class T> class Decay {
public:
  explicit Decay(int steps) : steps_(steps) {}

  T run() {
#pragma weft
    while (step_ < steps_ && !field_.empty()) {
      total_ = 0;
      for (int i = 0; i < n; i++)
        total_ += field_[i] = field_[i] / 2 + step_;
      std::cout << "step " << std::setw(3) << step_++ << ": " << total_ << std::endl;
      for (int i = 0; i < n; i++)
        if (field_[i] > 40)
          field_[i] -= 7;
    }
    return field_[n / 2];
  }

private:
  std::vector<T> field_ = sample<T>();
  int step_ = 0, steps_;
  T total_ = 0;
};

void nested_vectors(int steps) {
  std::vector<std::vector<double>> grid(side, std::vector<double>(side, 1));
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < side; i++)
      for (int j = 0; j < side; j++)
        grid[i][j] += i + t * j;
    std::cout << (t % 2 ? "odd" : "even") << '\n';
  }
  DIGEST("row", grid[side - 2], side);
}

} // namespace

int main(int argc, char** argv) {
  const int steps = argc > 1 ? std::atoi(argv[1]) : 6;
  relax(steps);
  std::cout << Decay<int>(steps).run() << ' ' << Decay<long>(steps).run() << '\n';
  nested_vectors(steps);
}
