// Loops, branches, counters and arithmetic types as C programs write them.
#include "include/digest.h"

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { size = 173 };
static int in[size], out[size];
static const short table[5] = {2, -3, 5, -7, 11};

#define SQUARE(x) ((x) * (x))
#define FOR_EACH(i, count) for (int i = 0; i < (count); i++)

static void counters(int n, int stride) {
  int i;
#pragma weft
  for (i = n - 1; i >= 2; i -= 3)
    out[i] = in[i] + i;
  printf("counter %d\n", i);
#pragma weft
  for (size_t k = n; k-- > 0;)
    out[k] += table[k % 5];
#pragma weft
  for (unsigned k = 1; k <= (unsigned)n - 2; k += stride)
    out[k] -= in[k + 1];
  i = 4;
#pragma weft
  while (i != n) {
    out[i] *= 2;
    i++;
  }
  int back = n, last = -1;
#pragma weft
  FOR_EACH(k, n) {
    last = in[--back];
    out[k] += SQUARE(last);
  }
#pragma weft
  for (int *to = out, *from = in; to < out + n; to++)
    *to ^= *from++;
  i = 0;
#pragma weft
  do
    out[i] += 3;
  while (++i < n);
  printf("after %d %d %d\n", i, back, last);
  DIGEST("counters", out, size);
}

static int clamped(int value, int low, int high) {
  if (value < low)
    return low;
  if (value > high)
    return high;
  return value;
}

static void branches(int n) {
#pragma weft
  for (int i = 0; i < n; i++) {
    int value = in[i];
    switch (value % 6) {
    case 0: continue;
    case 1: value += 100; // fall through
    case 2: value *= 2; break;
    default: value = -value; // fall through
    case 5: value = clamped(value, -40, 40);
    }
    out[i] = value;
  }
  DIGEST("switch", out, size);

#pragma weft
  for (int i = 0; i < n; i++) {
    int j, steps = 0, digits[4] = {0};
    for (j = i + 1; j < n; j++)
      if (in[j] > in[i])
        break;
    for (int value = in[i] + 1; value != 1; steps++)
      value = value % 2 ? 3 * value + 1 : value / 2;
    int rest = in[i];
    do
      digits[rest % 4]++;
    while ((rest /= 4) > 0);
    out[i] = j * 1000 + steps + digits[1] - digits[3];
  }
  DIGEST("inner exits", out, size);

  int found;
#pragma weft // sequential: it stops early
  for (found = 0; found < n; found++) {
    if (in[found] == 100)
      break;
    out[found] = 0;
  }
  printf("found %d\n", found);
  DIGEST("early exit", out, size);
}

static void integers(int n, uint64_t seed) {
  static uint8_t bytes[size];
  static int16_t halves[size];
  static uint64_t hashes[size];
  static bool flags[size];
#pragma weft
  for (int i = 0; i < n; i++) {
    bytes[i] = (uint8_t)(in[i] * 7 + 200);
    halves[i] = (int16_t)(in[i] * 997 - (i - 90) / 7 + (i - 90) % 7 + ((i - 90) >> 2));
    hashes[i] = ((seed + i) * 0x9E3779B97F4A7C15U) >> 44;
    flags[i] = in[i] & 6;
  }
  DIGEST("bytes", bytes, n);
  DIGEST("halves", halves, n);
  DIGEST("hashes", hashes, n);
  DIGEST("flags", flags, n);
#pragma weft // parallel or not, the product wraps
  for (int i = 0; i < n; i++)
    out[i] = (seed * 1000 + i) % 7 == 0;
  DIGEST("wrapping", out, n);
}

static void reals(int n) {
  static long double wide[size];
#pragma weft // on the CPU alone, since devices lack the type
  for (int i = 0; i < n; i++)
    wide[i] = (1.0L + ldexpl(in[i], -62)) - 1.0L;
  DIGEST("long double", wide, n);

  static double complex z[size];
  static double parts[size];
#pragma weft
  for (int i = 0; i < n; i++) {
    z[i] = cexp(0.1 * i * I) * (in[i] + 2.0 * I) / (1.0 + i * I);
    parts[i] = creal(z[i]) + 2 * cimag(conj(z[i])) + cabs(z[i]);
  }
  DIGEST("complex", parts, n);
#pragma weft
  for (int i = 0; i < n; i++)
    parts[i] = sqrt(in[i]) + pow(1.01, i) + atan2(i, 3) + fmod(i, 2.5) + floorf(i / 3.0f) + lround(i * 0.5);
  DIGEST("maths", parts, n);

  double sum = 0;
#pragma weft exact
  {
    for (int i = 0; i < n; i++)
      parts[i] = (i / 3.0) * (i / 7.0) - i * i / 21.0;
    for (int i = 0; i < n; i++)
      sum += parts[i] + 0.1;
  }
  uint64_t bits;
  memcpy(&bits, &sum, sizeof bits);
  printf("exact %llu\n", (unsigned long long)bits);
  DIGEST("rounding errors", parts, n);
}

// Names that mean something to CUDA, OpenCL, C++ or the generated code.
static void names(int kernel, int half, const int* local, int* global) {
  int threadIdx = 2, step = 3, min = 4, class = 5, größe = 6, Index = 7;
#pragma weft
  for (int chunk = 0; chunk < kernel; chunk++) {
    const int float4 = local[chunk] < min ? local[chunk] : min;
    global[chunk] = float4 + half * threadIdx + step * class + größe * Index;
  }
  DIGEST("names", global, kernel);
}

int main(void) {
  for (int i = 0; i < size; i++)
    in[i] = scrambled(i);
  counters(size, 4);
  branches(size);
  integers(size, 0x2545F4914F6CDD1DU);
  integers(size, 0x27FFFFFFFFFFFFFFU);
  reals(size);
  names(size, 9, in, out);
}
