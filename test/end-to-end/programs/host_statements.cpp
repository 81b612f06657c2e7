// What stays on the host inside a region, every way out of one, and regions inside regions and threads.
#include "include/digest.h"

#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr int n = 307;
using Field = std::vector<double>;

Field sample() {
  Field field(n);
  for (int i = 0; i < n; i++)
    field[i] = scrambled(i);
  return field;
}

struct Observer {
  virtual ~Observer() = default;
  virtual void visit(Field& field) = 0;
};

struct Source : Observer {
  int visits = 0;
  void visit(Field& field) override {
    field[++visits * 40] += field[n - 2];
    field.push_back(visits); // The elements may move.
  }
};

void progress(Observer& observer) {
  Field now = sample(), next(n);
#pragma weft
  for (int t = 0; t < 6; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = 0.5 * (now[i - 1] + now[i + 1]);
    std::swap(now, next);
    if (t % 2 == 1)
      printf("step %d: %.6f %.6f\n", t, now[1], now[n - 2]);
    if (t >= 3)
      observer.visit(now);
  }
  DIGEST("now", now, now.size());
  DIGEST("next", next, next.size());
}

int grow_until(Field& field, double limit, bool throws) {
#pragma weft
  for (int t = 0; t < 20; t++) {
    double sum = 0;
    for (int i = 0; i < n; i++)
      sum += field[i] *= 2;
    if (sum > limit && throws)
      throw std::overflow_error("too large");
    if (sum > limit)
      return t;
    for (int i = 0; i < n; i++)
      field[i] += 1;
  }
  return -1;
}

void ways_out() {
  Field field = sample();
  printf("returned %d\n", grow_until(field, 1e5, false));
  DIGEST("after return", field, n);
  try {
    grow_until(field, 1e7, true);
  } catch (const std::overflow_error& error) {
    DIGEST(error.what(), field, n);
  }

  for (const int count : {n, n + 5})
    try {
#pragma weft
      for (int i = 0; i < count; i++)
        field.at(i) = i + count;
    } catch (const std::out_of_range&) {
      DIGEST("out of range", field, n);
    }
}

double add_and_sum(Field& field, double amount) {
  double sum = 0;
#pragma weft
  for (std::size_t i = 0; i < field.size(); i++)
    sum += field[i] += amount;
  return sum;
}

void nested(double (*opaque)(Field&, double)) {
  Field field = sample(), sums(3);
#pragma weft
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < n; i++)
      field[i] *= 2;
    sums[t] = opaque(field, t) + add_and_sum(field, 1);
  }
  DIGEST("nested", sums, 3);
}

void threads() {
  std::vector<Field> fields(4, sample());
  std::vector<std::thread> workers;
  Field sums(4);
  for (int k = 0; k < 4; k++)
    workers.emplace_back([&, k] {
      for (int round = 0; round < 10; round++)
        sums[k] += add_and_sum(fields[k], k);
    });
  for (std::thread& worker : workers)
    worker.join();
  DIGEST("threads", sums, 4);
}

} // namespace

int main() {
  Source source;
  progress(source);
  ways_out();
  nested(add_and_sum);
  threads();
}
