// Time loops: edges, colours, swaps, rotations and memory layouts.
#include "include/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { height = 19, width = 23, cells = height * width };
static double first[cells], second[cells], third[cells];

static void reset(void) {
  for (int i = 0; i < cells; i++) {
    first[i] = scrambled(i);
    second[i] = scrambled(i + cells);
    third[i] = -1;
  }
}

static void print(const char* label) {
  DIGEST(label, first, cells);
  DIGEST(label, second, cells);
  DIGEST(label, third, cells);
  reset();
}

static int mirrored(int i, int n) { return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i; }

static void edges(int m, int n, double* now, double* next) {
#pragma weft
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        next[i * n + j] = now[(i + m - 1) % m * n + j] - now[(i + 1) % m * n + j] + now[i * n + (j + 1) % n];
    double* old = now;
    now = next;
    next = old;
  }
  printf("the newest is the %s\n", now == first ? "first" : "second");
#pragma weft
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      const int up = i > 0 ? i - 1 : 0, right = j + 1 < n ? j + 1 : n - 1;
      next[i * n + j] = now[up * n + j] + 2 * now[i * n + right];
    }
#pragma weft
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int di = -2; di <= 2; di++)
        for (int dj = -1; dj <= 1; dj++)
          sum += next[mirrored(i + di, m) * n + mirrored(j + dj, n)];
      third[i * n + j] = sum;
    }
  print("edges");
}

static void red_black(int m, int n, double u[m][n]) {
#pragma weft
  for (int half_step = 0; half_step < 5; half_step++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 1 + (i + half_step) % 2; j < n - 1; j += 2)
        u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
#pragma weft
  for (int colour = 0; colour < 2; colour++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        if (((i + j) & 1) == colour)
          u[i][j] += u[i - 1][j] - u[i][j + 1];
  print("red-black");
}

static void rotation(int n, int steps, double* before, double* now, double* next) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = 2 * now[i] - before[i] + 0.25 * (now[i - 1] - 2 * now[i] + now[i + 1]);
    next[n / 2] += t;
    double* spare = before;
    before = now;
    now = next;
    next = spare;
  }
  DIGEST("newest", now, n);
  print("rotation");
}

static void until_converged(int n, register double* now, register double* next) {
  int steps = 0;
  double change;
#pragma weft
  do {
    change = 0;
    for (int i = 1; i < n - 1; i++) {
      next[i] = 0.25 * now[i - 1] + 0.5 * now[i] + 0.25 * now[i + 1];
      change = fmax(change, fabs(next[i] - now[i]));
    }
    memcpy(now + 1, next + 1, (n - 2) * sizeof(double));
  } while (++steps < 50 && change > 2);
  printf("converged after %d\n", steps);
  print("converged");
}

static void two_levels(void) {
  static double level[2][cells];
  memcpy(level[0], first, sizeof first);
#pragma scop
  for (int t = 0; t < 5; t++)
    for (int i = 1; i < cells - 1; i++)
      level[(t + 1) % 2][i] = level[t % 2][i - 1] - level[t % 2][i + 1];
#pragma endscop
  DIGEST("levels", (double*)level, 2 * cells);
}

static void layouts(int m, int n, int pitch) {
#pragma weft
  for (int j = 1; j <= n; j++)
    for (int i = 1; i <= m; i++)
      second[(i - 1) + (j - 1) * pitch] += first[(j - 1) + (i - 1) * n];
#pragma weft
  for (int i = 1; i < 4; i++)
    for (int j = 1; j < m / 3; j++)
      for (int k = 0; k < n / 2; k++)
        third[(i * (m / 3) + j) * (n / 2) + k] = first[((i - 1) * (m / 3) + j - 1) * (n / 2) + k];

  double** row = malloc(m * sizeof *row);
  for (int i = 0; i < m; i++)
    row[i] = calloc(n, sizeof **row);
#pragma weft
  for (int i = 0; i < m; i++)
    for (int j = 1; j < n; j++)
      row[i][j] = row[i][j - 1] + first[i * n + j];
  for (int i = 0; i < m; i++) {
    DIGEST("row", row[i], n);
    free(row[i]);
  }
  free(row);
  print("layouts");
}

int main(void) {
  reset();
  edges(height, width, first, second);
  edges(3, 2, first, second);
  red_black(height, width, (double(*)[width])first);
  for (int steps = 0; steps < 5; steps++)
    rotation(cells, steps, first, second, third);
  until_converged(cells, first, second);
  two_levels();
  layouts(height - 3, width, height);
  layouts(height - 3, width, 5); // The columns overlap.
}
