// Reductions, histograms, scans and compaction, with the ties and NaNs that show a change of order.
#include "include/digest.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>

enum { size = 1543 };
static int whole[size], out[size];
static double real[size], running[size];

static void several_at_once(int n) {
  double sum = 0.5, product = 1;
  unsigned wrapped = 1, bits = 0;
  unsigned char narrow = 3;
  int count = 0, last = -1;
  bool any = false, all = true;
#pragma weft
  for (int i = 0; i < n; i++) {
    sum = real[i] + sum - 1;
    product *= 1 + real[i] / 65536;
    wrapped *= 2 * whole[i] + 1;
    bits ^= whole[i] << i % 20;
    narrow += whole[i];
    any |= whole[i] == 100;
    all = all && whole[i] < 100;
    if (whole[i] > 90) {
      count++;
      last = i;
    }
  }
  printf("several %.1f %.10e %u %u %d %d %d %d %d\n", sum, product, wrapped, bits, narrow, count, last, any, all);
}

static void extremes(int n, double start) {
  double first = start, final = start, skipping = start, taking = start, library = start;
  int first_at = -1, final_at = -1;
#pragma weft
  for (int i = 0; i < n; i++) {
    if (real[i] > first) {
      first = real[i];
      first_at = i;
    }
    if (real[i] <= final) {
      final_at = i;
      final = real[i];
    }
    skipping = real[i] > skipping ? real[i] : skipping;
    taking = taking > real[i] ? taking : real[i];
    library = fmin(library, real[i]);
  }
  printf("extremes %g at %d, %g at %d, %g %g %g\n", first, first_at, final, final_at, skipping, taking, library);
}

static void in_single_precision(int n) {
  float largest = 0;
#pragma weft
  for (int i = 0; i < n; i++)
    largest = fmax(largest, (float)whole[i]);
  printf("largest %g\n", largest);
}

static void first_of_tied_zeros(int n) {
  for (int i = 0; i < n; i++)
    running[i] = i < 3 ? -1.0 : i == 3 ? -0.0 : 0.0;
  double greatest = -5;
#pragma weft
  for (int i = 0; i < n; i++)
    if (running[i] > greatest)
      greatest = running[i];
  printf("zero is %s\n", signbit(greatest) ? "negative" : "positive");
}

static void position_alone(int n) {
  int best = 0;
#pragma weft
  for (int i = 1; i < n; i++)
    if (whole[i] > whole[best])
      best = i;
  printf("position %d\n", best);
}

// Only the first element wins, and only it has a divisor.
static void payload_that_could_trap(int n) {
  for (int i = 0; i < n; i++)
    out[i] = i == 0 ? 4 : 0;
  int greatest = INT_MIN, quotient = 0;
#pragma weft // parallel or not, it must not divide by zero
  for (int i = 0; i < n; i++)
    if (out[i] > greatest) {
      greatest = out[i];
      quotient = 100 / out[i];
    }
  printf("payload %d %d\n", greatest, quotient);
}

static void into_arrays(int n) {
  static int counts[101];
  static double weights[7], columns[11], peaks[11], cell[1];
  static unsigned char small[3];
#pragma weft
  for (int i = 0; i < n; i++) {
    counts[whole[i]]++;
    weights[whole[i] % 7] -= real[i];
  }
#pragma weft // on the CPU alone, since devices cannot add to a byte atomically
  for (int i = 0; i < n; i++)
    small[whole[i] % 3]++;
#pragma weft
  for (int i = 0; i < n / 11; i++)
    for (int j = 0; j < 11; j++)
      columns[j] += real[i * 11 + j];
#pragma weft
  for (int i = 0; i < n / 11; i++)
    for (int j = 0; j < 11; j++)
      peaks[j] = fmax(peaks[j], real[i * 11 + j] - i);
#pragma weft
  for (int i = 0; i < n; i++)
    cell[0] += real[i];
  DIGEST("counts", counts, 101);
  DIGEST("weights", weights, 7);
  DIGEST("small", small, 3);
  DIGEST("columns", columns, 11);
  DIGEST("peaks", peaks, 11);
  DIGEST("cell", cell, 1);
}

static void scans(int n) {
  int sum = 7;
#pragma weft
  for (int i = 0; i < n; i++) {
    out[i] = sum;
    sum += whole[i];
  }
  DIGEST("exclusive", out, n);
#pragma weft
  for (int i = 1; i < n; i++)
    out[i] = out[i - 1] + out[i] % 5;
  DIGEST("in place", out, n);
  double peak = -1;
#pragma weft
  for (int i = n - 1; i >= 0; i--) {
    if (real[i] - i / 16 > peak)
      peak = real[i] - i / 16;
    running[i] = peak;
  }
  DIGEST("running maximum", running, n);
  int kept = 2;
#pragma weft
  for (int i = 0; i < n - 2; i++)
    if (whole[i] % 3 == 0)
      out[kept++] = i;
  DIGEST("compacted", out, n);
  printf("scans %d %g %d\n", sum, peak, kept);

  double filtered = 0;
#pragma weft // sequential: each step scales the sum
  for (int i = 0; i < n; i++)
    running[i] = filtered = 0.5 * filtered + real[i];
  DIGEST("filtered", running, n);
}

int main(void) {
  for (int i = 0; i < size; i++)
    real[i] = whole[i] = scrambled(i);
  const int lengths[] = {size, 0, 1, 3};
  for (int k = 0; k < 4; k++) {
    several_at_once(lengths[k]);
    extremes(lengths[k], 50);
    into_arrays(lengths[k]);
    scans(lengths[k]);
  }
  first_of_tied_zeros(size);
  position_alone(size);
  in_single_precision(size);
  payload_that_could_trap(size);
  extremes(size, NAN);
  real[0] = real[700] = real[size - 4] = NAN;
  extremes(size, 50);
  extremes(size - 3, -INFINITY);
}
