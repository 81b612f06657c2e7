// Ways to reach an array, or end its life, while an earlier stretch of the region has left it on a device or a rank.
#include "include/digest.h"

#include <cstdlib>
#include <iostream>
#include <streambuf>
#include <thread>
#include <vector>

namespace {

constexpr int side = 20, n = side * side;
using Field = std::vector<double>;

struct Cell {
  double heat, scale;
};

void aliased_scalars(Field& field, double& element, Cell* cells, const Cell* one) {
#pragma weft
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < n; i++)
      field[i] += i + t;
    printf("element %g\n", element);
    for (int i = 0; i < n; i++)
      field[i] *= 2;
    puts("doubled");
    element = t;
  }
#pragma weft
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < n; i++)
      cells[i].scale += i % 5;
    puts("scaled");
    for (int i = 0; i < n; i++)
      field[i] += one->scale;
  }
  DIGEST("aliased", field, n);
}

void scalar_as_array(const Field& field) {
  double total = 0;
  double* sums = &total;
  const std::vector<int> bin(n, 0);
#pragma weft
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < n; i++)
      sums[bin[i]] += field[i];
    printf("total %g\n", total);
  }
}

// One array through two pointers and in two shapes, a window that slides, and a call that works in place.
void views(double* whole, double* tail, double* same, int width) {
#pragma weft
  for (int t = 0; t < 8; t++) {
    for (int k = 0; k < 60; k++)
      whole[t * 40 + k] += k;
    puts("slid");
    if (t == 5) {
      for (int k = 0; k < n / 2; k++)
        tail[k] *= 2;
      puts("tail");
      for (int i = 0; i < n / width; i++)
        for (int j = 1; j < width; j++)
          whole[i * width + j] += i - j;
      puts("shaped");
      for (int k = 0; k < n; k++)
        same[k] = whole[k] + 1;
      puts("in place");
    }
  }
  DIGEST("views", whole, n);
}

// The second stretch's guard fails, and the third's inspector reads what the first has stored.
void fallback_and_inspector(int* order, double* in, double* overlapping, double* out) {
#pragma weft
  for (int t = 1; t < 4; t++) {
    for (int i = 0; i < n; i++)
      in[i] += order[i] = (i * 7 + t) % (n / 4 * t);
    puts("ordered");
    if (t == 2)
      for (int i = 0; i < n - 1; i++)
        overlapping[i] += in[i];
    puts("shifted");
    for (int i = 0; i < n; i++)
      out[i] += in[order[i]];
  }
  DIGEST("gathered", out, n);
}

void short_lives(Field& field) {
#pragma weft
  for (int t = 0; t < 3; t++) {
    Field heap(n, t);
    double stack[n];
    for (int i = 0; i < n; i++)
      stack[i] = heap[i] += field[i];
    puts("filled");
    if (t == 1)
      continue;
    for (int i = 0; i < n; i++)
      field[i] = stack[n - 1 - i] + heap[i];
  }
  DIGEST("short lives", field, n);
}

void failing_output(Field& field) {
  struct Full : std::streambuf {
  } full;
  std::streambuf* const usual = std::cout.rdbuf(&full);
  std::cout.exceptions(std::ios::badbit);
  try {
#pragma weft
    for (int t = 0; t < 5; t++) {
      for (int i = 0; i < n; i++)
        field[i] += i;
      if (t == 2)
        std::cout << t;
    }
  } catch (const std::exception&) {
    DIGEST("thrown", field, n);
  }
  std::cout.rdbuf(usual);
}

void count_up(Field& field, int steps) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      field[i] += i * t;
    fflush(stdout);
  }
}

void threads() {
  std::vector<Field> fields(3, Field(n));
  std::vector<std::thread> workers;
  for (int k = 0; k < 3; k++)
    workers.emplace_back([&, k] { count_up(fields[k], 10 + k); });
  for (int k = 0; k < 3; k++) {
    workers[k].join();
    DIGEST("thread", fields[k], n);
  }
}

double last[n];

[[noreturn]] void leave() {
  DIGEST("at the end", last, n);
  std::exit(0);
}

} // namespace

int main() {
  Field field(n, 1), other(n, 2);
  std::vector<Cell> cells(n, {1, 2});
  std::vector<int> order(n);
  aliased_scalars(field, field[n - 3], cells.data(), &cells[n - 2]);
  scalar_as_array(field);
  views(field.data(), field.data() + n / 2, field.data(), side);
  fallback_and_inspector(order.data(), field.data(), field.data() + 1, other.data());
  short_lives(field);
  failing_output(field);
  threads();
#pragma weft
  for (int t = 0; t < 9; t++) {
    for (int i = 0; i < n; i++)
      last[i] += i + t;
    if (t == 4)
      leave();
  }
}
