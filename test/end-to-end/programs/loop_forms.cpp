// Ways to write a loop and its body that take some recognising.
#include "include/digest.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <vector>

static double total_of(std::initializer_list<double> terms) {
  double total = 0;
  for (const double term : terms)
    total = 2 * total + term;
  return total + terms.size();
}

static void lists(int n, const double* in, double* out) {
  double peak = 0;
#pragma weft
  for (int i = 1; i < n - 1; i++) {
    out[i] = std::max({in[i - 1], in[i], in[i + 1]}) - std::min({in[i], 50.0}) + total_of({in[i], 1.0 * i});
    for (const int side : {-1, 1})
      out[i] += side * in[i + side];
    peak = std::max({peak, in[i] + i, in[i - 1]});
  }
  DIGEST("lists", out, n);
  printf("peak %g\n", peak);
  // A NaN wins only as the first item.
#pragma weft
  for (int i = 0; i < n; i++)
    out[i] = std::isnan(std::max({i % 2 ? NAN : in[i], i % 3 ? in[i] : NAN, 7.0}));
  DIGEST("lists with NaN", out, n);
}

static void descending(size_t n, size_t start, const double* in, double* out) {
#pragma weft
  for (size_t i = n - 1; i != (size_t)-1; --i)
    out[i] = in[i] + i;
  DIGEST("down to -1", out, n);
#pragma weft
  for (size_t i = n - 1; i < n; i--)
    out[i] += in[i];
  DIGEST("down while below n", out, n);
  unsigned last = 0, k;
#pragma weft
  for (k = start; k < (unsigned)n; k--)
    if (in[k] > 50)
      last = k;
  printf("from a start %u %u\n", last, k);
#pragma weft
  for (unsigned i = n - 1; i + 1 > 0; i--)
    out[i] -= i;
  DIGEST("down while the next is positive", out, n);
}

// The stack's subscripts depend on what it holds, so only the section tells its size.
static void private_sections(int n, int depth, const double* in, double* out, int* stack) {
#pragma weft private(stack[0 : depth + 1])
  for (int i = 0; i < n; i++) {
    int top = 0;
    stack[top++] = (int)in[i] % depth;
    for (out[i] = 0; top > 0; out[i]++)
      if (const int level = stack[--top]; level > 0) {
        stack[top++] = level - 1;
        stack[top++] = level / 2;
      }
  }
  DIGEST("private stack", out, n);
  int seen[8];
#pragma weft private(seen)
  for (int i = 0; i < n - 3; i++) {
    std::fill(seen, seen + 8, 0);
    for (int k = 0; k < 4; k++)
      out[i] += seen[(int)in[i + k] % 8]++;
  }
  DIGEST("private table", out, n);
}

static double halve(double x) { return x / 2; }
static float halve(float x) { return x; }
template <int Offset> double shift(double x) { return x + Offset; }

template <auto Function> void apply(int n, double* values) {
#pragma weft
  for (int i = 0; i < n; i++)
    values[i] = Function(values[i]);
  DIGEST("function as argument", values, n);
}

template <auto Amount> void add(int n, double* values) {
#pragma weft
  for (int i = 0; i < n; i++)
    values[i] += Amount * sizeof Amount;
  DIGEST("number as argument", values, n);
}

template <class Body> void for_all(int n, Body body) {
#pragma weft
  for (int i = 0; i < n; i++)
    body(i);
}

template <class T> void captured_in_template(int n, T factor, const double* in, double* out) {
  for_all(n, [&](int i) { out[i] += factor * in[i]; });
  DIGEST("lambda in a template", out, n);
}

#define ONCE(statement) statement
#define FORWARDED(statement) ONCE(statement)
#define ADD_TO_OUT(count) for_all(count, [=](int i) { out[i] += in[i]; })

static void captured_in_macros(int n, const double* in, double* out) {
  FORWARDED(for_all(n, [&](int i) { out[i] = in[i] - 3 * out[i] + n; }));
  ADD_TO_OUT(n / 2);
  DIGEST("lambdas in macros", out, n);
}

int main() {
  constexpr int n = 157;
  std::vector<double> in(n), out(n);
  for (int i = 0; i < n; i++)
    in[i] = scrambled(i);
  lists(n, in.data(), out.data());
  for (const size_t count : {n, 1, 0})
    for (const size_t start : {100, n})
      descending(count, start, in.data(), out.data());
  apply<static_cast<double (*)(double)>(halve)>(n, out.data());
  apply<static_cast<float (*)(float)>(halve)>(n, out.data());
  apply<shift<3>>(n, out.data());
  add<2>(n, out.data());
  add<2L>(n, out.data());
  captured_in_template(n, 2, in.data(), out.data());
  captured_in_template(n, 0.5, in.data(), out.data());
  captured_in_macros(n, in.data(), out.data());
  std::vector<int> stack(7);
  private_sections(n, 6, in.data(), out.data(), stack.data());
}
