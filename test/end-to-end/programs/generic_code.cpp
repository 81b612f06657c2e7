// Templates, lambdas, functors and standard algorithms, and regions in headers.
#include "include/digest.h"
#include "include/smooth.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace {

constexpr int n = 1201;

template <class T, class Function> void map(std::vector<T>& values, Function function) {
#pragma weft
  for (auto value = values.begin(); value != values.end(); ++value)
    *value = function(*value);
}

template <int Stride> long strided_sum(const std::vector<int>& values) {
  long sum = 0;
#pragma weft
  for (std::size_t i = 0; i < values.size(); i += Stride)
    sum += values[i];
  return sum;
}

struct Shift {
  int amount;
  int operator()(int value) const { return value + amount; }
};

std::vector<int> sample() {
  std::vector<int> values(n);
  for (int i = 0; i < n; i++)
    values[i] = scrambled(i);
  return values;
}

void templates() {
  std::vector<int> whole = sample();
  std::vector<double> real(whole.begin(), whole.end());
  int factor = 3, offset = 7;
  map(whole, [](int x) { return x * x; });
  map(whole, [](int x) { return x - 5; });
  map(whole, [=](int x) { return offset + factor * x; });
  map(whole, Shift{11});
  map(real, [&](auto x) { return x / 4 + whole[offset]; });
  DIGEST("whole", whole, n);
  printf("strided %ld %ld\n", strided_sum<2>(whole), strided_sum<7>(whole));

  whole = smoothed(whole);
  real = smoothed(real);
  negate(real.data(), n);
  DIGEST("smooth whole", whole, n);
  DIGEST("smooth real", real, n);

  const auto scale = [&](auto& values) {
#pragma weft
    for (auto& value : values)
      value *= factor;
  };
  scale(whole);
  scale(real);
  printf("scaled %d %.2f\n", whole[9], real[9]);
}

void maps() {
  const std::vector<int> a = sample();
  std::vector<int> b(n), c(n);
#pragma weft
  std::iota(b.begin(), b.end(), -4);
#pragma weft
  std::fill(c.begin(), c.end(), 9);
#pragma weft
  std::copy(a.begin() + 3, a.end() - 5, c.begin() + 1);
#pragma weft
  std::for_each(c.begin(), c.end(), [](int& x) { x ^= 5; });
#pragma weft
  std::transform(b.begin(), b.end(), c.begin(), b.begin(), std::minus<>());
  DIGEST("maps", b, n);
}

void folds() {
  const std::vector<int> a = sample();
  long sum = 0, reduced = 0, dot = 0, squares = 0, odd = 0, least = 0, greatest = 0;
#pragma weft
  sum = std::accumulate(a.begin(), a.end(), 5L);
#pragma weft
  reduced = std::reduce(a.begin(), a.end(), 1L);
#pragma weft
  dot = std::inner_product(a.begin(), a.end() - 1, a.begin() + 1, 0L);
#pragma weft
  squares = std::transform_reduce(a.begin(), a.end(), 0L, std::plus<>(), [](int x) { return x * x; });
#pragma weft
  odd = std::count_if(a.begin(), a.end(), [](int x) { return x % 2 == 1; });
#pragma weft
  least = std::min_element(a.begin() + 1, a.end()) - a.begin();
#pragma weft
  greatest = std::max_element(a.begin(), a.end()) - a.begin();
  printf("folds %ld %ld %ld %ld %ld %ld %ld\n", sum, reduced, dot, squares, odd, least, greatest);
}

void scans() {
  const std::vector<int> a = sample();
  std::vector<int> b(n);
#pragma weft
  std::partial_sum(a.begin(), a.end(), b.begin());
  DIGEST("partial_sum", b, n);
#pragma weft
  std::exclusive_scan(a.begin(), a.end(), b.begin(), 3);
  DIGEST("exclusive_scan", b, n);
#pragma weft
  std::inclusive_scan(a.begin(), a.end(), b.begin());
  DIGEST("inclusive_scan", b, n);
  long kept = 0;
#pragma weft
  kept = std::copy_if(a.begin(), a.end(), b.begin(), [](int x) { return x > 60; }) - b.begin();
  printf("kept %ld\n", kept);
  DIGEST("copy_if", b, n);
}

void chosen_reference() {
  std::vector<int> a = sample(), larger(n);
  const int floor = 50;
#pragma weft // parallel or not, the reference must see the store
  for (int i = 0; i < n; i++) {
    const int& chosen = std::max(a[i], floor);
    a[i] += 1000;
    larger[i] = chosen;
  }
  DIGEST("chosen reference", larger, n);
}

} // namespace

int main() {
  templates();
  maps();
  folds();
  scans();
  chosen_reference();
}
