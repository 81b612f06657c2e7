// Index arrays, scratch space, the user's promises, and pointers that turn out to overlap.
#include "include/digest.h"

#include <stdlib.h>

enum { size = 157 };
static double in[size], out[size];
static int permutation[size], repeating[size];

static void through_indices(int n, const int* index, const int* colliding, const double* from, double* to) {
#pragma weft
  for (int i = 0; i < n; i++)
    to[i] = colliding[i] > 20 ? from[colliding[i] - 21] : -1;
  DIGEST("gather", to, n);
#pragma weft independent
  for (int i = 0; i < n; i++)
    if (i % 3 != 0)
      to[index[i]] = from[i] + i;
  DIGEST("scatter", to, n);
#pragma weft // parallel or not, the last writer wins
  for (int i = 0; i < n; i++)
    to[colliding[i]] = i;
  DIGEST("colliding scatter", to, n);
#pragma weft
  for (int i = 0; i < n; i++) {
    to[index[i]] += from[i];
    to[colliding[i]] -= from[i];
  }
  DIGEST("edges", to, n);
}

static void into_members(int n, const int* index) {
  static struct {
    double x, y;
  } points[size];
#pragma weft independent
  for (int i = 0; i < n; i++)
    points[index[i]].y += in[i];
  DIGEST("members", (double*)points, 2 * size);
}

static void sparse_rows(int n, const double* x, double* y) {
  int* start = calloc(n + 1, sizeof *start);
  for (int i = 0; i < n; i++)
    start[i + 1] = start[i] + scrambled(i) % 5;
  int* column = malloc(start[n] * sizeof *column);
  for (int k = 0; k < start[n]; k++)
    column[k] = scrambled(k) + 9;
#pragma weft
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int k = start[i]; k < start[i + 1]; k++)
      y[i] += k * x[column[k]];
  }
  DIGEST("sparse rows", y, n);
  free(start);
  free(column);
}

static void all_pairs(int n) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      const double force = (in[i] - in[j]) * (j - i);
      out[i] += force;
      out[j] -= force;
    }
  DIGEST("pairs", out, n);
}

static void scratch(int n, int width, double* work) {
#pragma weft
  for (int i = 0; i < n - width; i++) {
    for (int k = 0; k < width; k++)
      work[k] = in[i + k] * k;
    out[i] = 0;
    for (int k = 0; k < width; k++)
      out[i] += work[k] * work[width - 1 - k];
  }
  DIGEST("scratch", out, n);
  DIGEST("left in the scratch", work, width);
#pragma weft independent private(work[0 : width])
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < width; k++)
      work[k] = 0;
    work[repeating[i] % width] = in[i];
    out[i] = work[1] - work[width - 1];
  }
  DIGEST("promised scratch", out, n);
}

static void directives(int n, const int* index) {
  double sum = 0, value;
#pragma weft
  {
#pragma omp parallel for private(value) reduction(+ : sum)
    for (int i = 0; i < n; i++) {
      value = in[i] * 2;
      out[index[i]] = value;
      sum += value;
    }
  }
#pragma weft
  {
#pragma acc loop independent
    for (int i = 0; i < n; i++)
      out[index[i]] *= i;
  }
#pragma weft
  {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
#pragma omp atomic
      out[repeating[i]] += 1;
    }
  }
  printf("sum %.1f\n", sum);
  DIGEST("directives", out, n);
}

static void add_scaled(const int* count, const double* factor, const double* from, double* to) {
#pragma weft
  for (int i = 0; i < *count; i++)
    to[i] += *factor * from[i];
}

static void overlaps(void) {
  const int count = size - 1;
  const double half = 0.5;
  add_scaled(&count, &half, in, out);
  add_scaled(&count, &half, out, out);
  add_scaled(&count, &half, out, out + 1);
  add_scaled(&count, &half, out + 1, out);
  out[40] = 1;
  add_scaled(&count, &out[40], in, out);
  DIGEST("overlaps", out, size);
}

static void optional_inputs(int n, const double* bias, const int* index, const double* from, double* to) {
#pragma weft
  for (int i = 0; i < n; i++)
    to[i] = bias ? from[i] + bias[i] : from[i];
#pragma weft
  {
    double sum = 0;
    for (int i = 0; i < n; i++)
      sum += from[i];
    if (sum < 0)
      for (int i = 0; i < n; i++)
        to[i] = from[index[i]];
  }
  DIGEST("optional inputs", to, n);
}

int main(void) {
  for (int i = 0; i < size; i++) {
    in[i] = repeating[i] = scrambled(i);
    permutation[i] = i * 29 % size;
  }
  double work[9];
  through_indices(size, permutation, repeating, in, out);
  sparse_rows(size, in, out);
  into_members(size, permutation);
  all_pairs(size);
  scratch(size, 9, work);
  directives(size, permutation);
  overlaps();
  optional_inputs(size, NULL, NULL, in, out);
  optional_inputs(size, in, permutation, in, out);
}
