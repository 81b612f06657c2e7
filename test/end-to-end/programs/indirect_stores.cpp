// Stores at subscripts that depend on data, with no promise from the user.
#include "include/digest.h"

#include <algorithm>
#include <cmath>
#include <vector>

constexpr int size = 157, bin_count = 11;

// Tells NaN and the two zeros apart.
static void show(const char* label, const double* values, int count) {
  printf("%s", label);
  for (int k = 0; k < count; k++)
    printf(" %s", std::isnan(values[k]) ? "nan" : values[k] != 0 ? "" : std::signbit(values[k]) ? "-zero" : "zero");
  std::vector<double> finite(count);
  std::transform(values, values + count, finite.begin(), [](double x) { return std::isfinite(x) ? x : 0; });
  DIGEST("", finite, count);
}

static void scatters(int n, const int* index, const double* in, double* out) {
#pragma weft
  for (int i = 0; i < n; i++)
    out[index[i]] = in[i] + i;
  DIGEST("scatter", out, size);
  double total = 0;
#pragma weft
  for (int i = 0; i < n; i++)
    if (in[i] > 30) {
      out[index[i]] = 2 * out[index[i]] - i;
      total += out[index[i]];
    }
  DIGEST("update", out, size);
  printf("total %.12e\n", total);
#pragma weft
  for (int i = 0; i < n / 2; i++)
    std::swap(out[index[2 * i]], out[index[2 * i + 1]]);
  DIGEST("pairs", out, size);
}

static void extremes(int n, const int* bin, const double* x) {
  std::vector<double> high(bin_count, -1), low(bin_count, 1), last(bin_count, 0), clean(bin_count, NAN);
  std::vector<int> where(bin_count, -1);
  high[3] = NAN;
#pragma weft
  for (int i = 0; i < n; i++) {
    if (x[i] >= high[bin[i]]) {
      high[bin[i]] = x[i];
      where[bin[i]] = i;
    }
    low[bin[i]] = std::min(low[bin[i]], x[i]);
    last[bin[i]] = last[bin[i]] > x[i] ? last[bin[i]] : x[i];
    clean[bin[i]] = std::fmax(clean[bin[i]], x[i] + 1);
  }
  show("high", high.data(), bin_count);
  show("low", low.data(), bin_count);
  show("last", last.data(), bin_count);
  show("clean", clean.data(), bin_count);
  DIGEST("where", where, bin_count);
}

static void through_pointers(int n, const int* bin, const double* x, double* high, int* where) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (bin[i] > 0 && x[i] > high[bin[i] - 1])
      high[bin[i] - 1] = x[i];
  DIGEST("high through a pointer", high, bin_count);
#pragma weft // stays on this process's CPU
  for (int i = 0; i < n; i++)
    if (-x[i] < high[bin[i]]) {
      high[bin[i]] = -x[i];
      where[bin[i]] = i;
    }
  DIGEST("where through a pointer", where, bin_count);
}

struct Summary {
  int lightest;
  unsigned char seen;
  long count;
};

static void edges(int n, const int* from, const int* to, Summary* nodes) {
#pragma weft
  for (int e = 0; e < n; e++) {
    const int weight = scrambled(e);
    nodes[from[e]].lightest = std::min(nodes[from[e]].lightest, weight);
    nodes[to[e]].lightest = std::min(nodes[to[e]].lightest, weight + 1);
    nodes[to[e]].seen |= 1 << weight % 8;
    nodes[from[e]].count++;
  }
  for (int k = 0; k < bin_count; k++)
    printf("%d %d %ld\n", nodes[k].lightest, nodes[k].seen, nodes[k].count);
}

int main() {
  std::vector<int> permutation(size), one_collision, bin(size);
  std::vector<double> in(size), out(size), special(size);
  for (int i = 0; i < size; i++) {
    in[i] = scrambled(i);
    permutation[i] = i * 29 % size;
    bin[i] = scrambled(i + 500) % (bin_count - 1);
    special[i] = i % 37 == 0 ? NAN : bin[i] < 3 ? (in[i] > 50 ? 0.0 : -0.0) : scrambled(i) % 7 - 3;
  }
  one_collision = permutation;
  one_collision[size - 2] = permutation[1];
  for (const int n : {size, 1, 0}) {
    for (const std::vector<int>* index : {&permutation, &one_collision, &bin})
      scatters(n, index->data(), in.data(), out.data());
    extremes(n, bin.data(), special.data());
  }
  std::vector<int> where(bin_count);
  through_pointers(size, bin.data(), in.data(), std::vector<double>(bin_count).data(), where.data());
  std::vector<Summary> nodes(bin_count, {1000, 0, 0});
  edges(size - 1, bin.data(), bin.data() + 1, nodes.data());
}
