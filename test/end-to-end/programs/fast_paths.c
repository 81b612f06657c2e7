// The CPU's fast paths, at sizes that span several of their tiles. All numbers stay whole, so results are exact.
#include "include/digest.h"

#include <math.h>

enum { side = 150, depth = 300 };
static double a[side][depth], b[depth][side], c[side][side], u[side][side], v[side][side], x[depth], y[depth];
static int table[side][side], other[side][side];

static void reset(void) {
  for (int i = 0; i < side; i++) {
    for (int k = 0; k < depth; k++) {
      a[i][k] = (i * 3 + k * 7) % 11 - 5;
      b[k][i] = (i * 5 + k) % 13 - 6;
      x[k] = y[k] = k % 5;
    }
    for (int j = 0; j < side; j++) {
      c[i][j] = u[i][j] = v[i][j] = (i * 7 + j * j) % 9;
      table[i][j] = other[j][i] = (i * i + j * 13) % 97;
    }
  }
}

// Elements outside the triangle must not take part, even as a factor of zero.
static void triangles(int n) {
  reset();
  for (int i = 0; i < n; i++)
    for (int k = i + 1; k < depth; k++)
      a[i][k] = NAN;
  b[n - 2][3] = INFINITY;
#pragma weft
  for (int i = 1; i < n; i++)
    for (int k = 0; k < i; k++)
      for (int j = 0; j < n - 3; j++)
        c[i][j] += a[i][k] * b[k][j];
  c[n - 1][3] = isfinite(c[n - 1][3]);
  DIGEST("triangular product", (double*)c, side * side);

  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      u[i][j] = i - j == 1 || i - j == 70 ? (i + j) % 3 - 1 : 0;
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < i; k++)
        v[i][j] -= u[i][k] * v[k][j];
  DIGEST("triangular solve", (double*)v, side * side);
}

static void nearest_centres(int n, int centres, int dimensions) {
  reset();
#pragma weft
  for (int i = 0; i < n; i++) {
    double least = INFINITY;
    for (int centre = 0; centre < centres; centre++) {
      double distance = 0;
      for (int d = 0; d < dimensions; d++)
        distance += (a[i][d] - b[d][centre]) * (a[i][d] - b[d][centre]);
      if (distance < least) {
        least = distance;
        x[i] = centre;
      }
    }
    y[i] = least;
  }
  DIGEST("nearest", x, depth);
  DIGEST("distances", y, depth);
}

// Unlike a minimum, this update changes the pivot's own row and column, and their order shows.
static void programmes(int n) {
  reset();
  unsigned(*mixed)[side] = (unsigned(*)[side])other;
#pragma weft
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        mixed[i][j] = mixed[i][j] * 3U + (mixed[i][k] ^ mixed[k][j]);
  DIGEST("closure", (int*)other, side * side);
#pragma weft
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      int best = table[i + 1][j - 1] + table[i][j] % 3;
      for (int k = i; k < j; k++)
        if (table[i][k] + table[k + 1][j] > best)
          best = table[i][k] + table[k + 1][j];
      table[i][j] = best;
    }
  DIGEST("intervals", (int*)table, side * side);
}

static void stencils(int n, int steps) {
  reset();
  int(*now)[side] = table, (*next)[side] = other;
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 2; i < n - 2; i++)
      for (int j = 1; j < n - 1; j++)
        next[i][j] = (now[i - 2][j] + 2 * now[i + 1][j - 1] + 3 * now[i][j + 1] + t) % 1009;
    for (int j = 0; j < n; j++) {
      next[1][j] = next[2][j];
      next[n - 2][j] = next[n - 3][j] + 1;
    }
    int(*done)[side] = now;
    now = next;
    next = done;
  }
  DIGEST("time steps", (int*)now, side * side);
}

static void sweeps(int n, int m) {
  reset();
#pragma weft
  for (int i = 1; i < n - 1; i++)
    for (int k = 1; k < m - 1; k++)
      a[i][k] = floor((a[i - 1][k + 1] + 5 * a[i][k - 1] + a[i + 1][k] + a[i][k + 1] + x[k]) / 8);
  DIGEST("in place", (double*)a, side * depth);
#pragma weft
  for (int i = 1; i < n; i++) {
    for (int j = 1; j < n; j++)
      u[i][j] = v[i - 1][j] + v[i][j - 1] - u[i][j - 1];
    for (int j = n - 2; j >= 0; j--)
      c[i][j] = u[i][j] + c[i][j + 1];
  }
  DIGEST("lines", (double*)c, side * side);
}

// Every alignment of the first element, and of the last.
static void long_rows(int rows, int first, int last) {
  reset();
  double(*out)[depth] = (double(*)[depth])b;
#pragma weft
  for (int i = 0; i < rows; i++)
    for (int k = first + i % 8; k < last - i / 8; k++)
      out[i][k] = a[i][k - 3] + 2 * a[i][k] + 3 * a[i][k + 1] - a[i][k + 2];
  DIGEST("long rows", (double*)b, side * depth);
}

static void one_pass(int n) {
  reset();
#pragma weft
  {
    double doubled[side];
    for (int i = 0; i < n; i++)
      doubled[i] = 2 * x[i];
    for (int i = 0; i < n; i++)
      x[i] += doubled[i];
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < i; j++) {
        y[i] += c[i][j] * x[j];
        y[j] += c[i][j] * x[i];
      }
      y[i] += c[i][i] * x[i];
    }
  }
  DIGEST("symmetric", y, depth);
}

// Forms that look like the fast paths', and must not be taken for them.
static void near_misses(int n) {
  reset();
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n / 2; j++)
      for (int k = 0; k < n; k++)
        c[i][j + j / 8] += a[i][k] * b[k][j];
  DIGEST("uneven target", (double*)c, side * side);

  x[3] = NAN;
#pragma weft
  for (int i = 0; i < n; i++) {
    double largest = x[i];
    for (int k = 0; k < depth; k++)
      if (fabs(a[i][k]) > largest)
        largest = fabs(a[i][k]);
    y[i] = largest != largest ? -1 : largest;
  }
  DIGEST("maxima from NaN", y, depth);

  static _Bool seen[side][side];
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++)
      seen[i][j] = seen[i][j - 1] != (table[i][j] > 80);
  DIGEST("parities", (_Bool*)seen, side * side);
}

int main(void) {
  near_misses(side - 5);
  triangles(side - 1);
  nearest_centres(side, 37, 263);
  nearest_centres(7, 2, 3);
  programmes(side - 3);
  stencils(side, 45);
  stencils(5, 3);
  sweeps(side, depth);
  long_rows(64, 3, depth - 2);
  one_pass(side - 1);
}
