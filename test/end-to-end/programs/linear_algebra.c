// Products, factorisations and wavefronts, on sides that fill no tile.
#include "include/digest.h"

#include <math.h>

enum { rows = 37, columns = 29, depth = 43, side = 41 };
static double a[rows * depth], b[depth * columns], c[rows * columns], square[side][side], other[side][side];

static void reset(void) {
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) {
      square[i][j] = i == j ? 9000 + i : scrambled(i * j + i + j);
      other[i][j] = scrambled(i * side + j);
    }
}

static void products(int m, int n, int k, double alpha) {
#pragma weft
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int p = 0; p < k; p++)
        sum += a[i * k + p] * b[p * n + j];
      c[i * n + j] = alpha * sum + 0.5 * c[i * n + j];
    }
  DIGEST("product", c, rows * columns);
#pragma weft
  for (int p = 0; p < k; p++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < m; i++)
        c[j * m + i] -= b[j * k + p] * alpha * a[p * m + i];
  DIGEST("transposed", c, rows * columns);
#pragma weft
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int p = 0; p < k; p++)
        c[i * n + j] += a[i + p] * b[(k - 1 - p) * n + j];
  DIGEST("overlapping and reversed rows", c, rows * columns);
}

static void other_products(int n) {
  static float x[3][11][11], y[3][11][11];
  static int distance[side][side];
  for (int i = 0; i < 3 * 11 * 11; i++)
    x[i / 121][i / 11 % 11][i % 11] = (float)scrambled(i);
#pragma weft
  for (int batch = 0; batch < 3; batch++)
    for (int i = 0; i < 11; i++)
      for (int p = 0; p < 11; p++)
        for (int j = 0; j < 11; j++)
          y[batch][i][j] += x[batch][i][p] * x[batch][j][p];
  DIGEST("batched", (float*)y, 3 * 11 * 11);

  reset();
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int p = 0; p < n; p++)
        square[i][j] += other[i][p] * other[j][p];
  DIGEST("lower triangle", (double*)square, side * side);
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int p = i; p < n; p++)
        square[i][j] += other[i][p] * other[p][j];
  DIGEST("triangular factor", (double*)square, side * side);

  double left[side] = {0}, right[side] = {0};
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      left[j] += other[i][j] * a[i];
      right[i] += other[i][j] * a[j];
    }
  DIGEST("left", left, n);
  DIGEST("right", right, n);

  for (int i = 0; i < n * n; i++)
    distance[i / n][i % n] = scrambled(i) + 1;
#pragma weft
  for (int via = 0; via < n; via++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (distance[i][via] + distance[via][j] < distance[i][j])
          distance[i][j] = distance[i][via] + distance[via][j];
  DIGEST("shortest paths", (int*)distance, side * side);
}

static void eliminate_with_pivots(int n, double m[n][n]) {
#pragma weft
  for (int k = 0; k < n; k++) {
    int pivot = k;
    double largest = 0;
    for (int i = k; i < n; i++)
      if (fabs(m[i][k]) > largest) {
        largest = fabs(m[i][k]);
        pivot = i;
      }
    for (int j = 0; j < n; j++) {
      const double kept = m[k][j];
      m[k][j] = m[pivot][j];
      m[pivot][j] = kept;
    }
    for (int i = k + 1; i < n; i++) {
      m[i][k] /= m[k][k];
      for (int j = k + 1; j < n; j++)
        m[i][j] -= m[i][k] * m[k][j];
    }
  }
}

static void factorisations(int n) {
  reset();
  for (int i = 0; i < n; i++)
    other[i][i * 7 % n] += 9000;
  eliminate_with_pivots(n, other);
  DIGEST("pivoted", (double*)other, side * side);
#pragma weft tile(8)
  for (int row = 0; row < n; row++)
    for (int column = 0; column <= row; column++) {
      double rest = square[row][column];
      for (int p = 0; p < column; p++)
        rest -= square[row][p] * square[column][p];
      square[row][column] = row == column ? sqrt(rest) : rest / square[column][column];
    }
  DIGEST("Cholesky", (double*)square, side * side);
#pragma weft
  for (int i = n - 1; i >= 0; i--) {
    for (int j = i + 1; j < n; j++)
      a[i] -= square[j][i] * a[j];
    a[i] /= square[i][i];
  }
  DIGEST("substitution", a, n);
}

static void wavefronts(int m, int n) {
  static int cost[131][151];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      cost[i][j] = i + j;
#pragma weft
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++) {
      const int gap = 1 + (cost[i - 1][j] < cost[i][j - 1] ? cost[i - 1][j] : cost[i][j - 1]);
      const int match = cost[i - 1][j - 1] + (scrambled(i) % 4 != scrambled(j + 500) % 4);
      cost[i][j] = gap < match ? gap : match;
    }
  DIGEST("edit distance", (int*)cost, 131 * 151);
#pragma weft
  for (int sweep = 0; sweep < 3; sweep++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        cost[i][j] = (cost[i - 1][j] + 3 * cost[i][j - 1] + cost[i][j + 1] + 5 * cost[i + 1][j]) % 1009;
  DIGEST("in-place sweeps", (int*)cost, 131 * 151);
}

int main(void) {
  for (int i = 0; i < rows * depth; i++)
    a[i] = scrambled(i);
  for (int i = 0; i < depth * columns; i++)
    b[i] = scrambled(i + 5000) - 50;
  products(rows, columns, depth, 1.5);
  products(1, columns, 2, -1);
  products(rows, 3, 0, 2);
  other_products(side);
  factorisations(side);
  wavefronts(131, 151);
  wavefronts(2, 5);
  a[5] = INFINITY;
  products(rows, columns, depth, 0); // Zero times infinity is not zero.
}
