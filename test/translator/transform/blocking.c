// RUN: %weft --explain %s | FileCheck %s

// CHECK: :[[#@LINE+3]]: region
// CHECK: matrix product
void elimination(int n, double a[n][n]) {
#pragma weft
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < n; j++)
        a[i][j] -= a[i][k] * a[k][j];
    }
}

// CHECK: :[[#@LINE+3]]: region
// CHECK: matrix product
void back_substitution(int n, int m, double u[n][n], double b[n][m]) {
#pragma weft
  for (int j = 0; j < m; j++)
    for (int i = n - 1; i >= 0; i--) {
      for (int k = i + 1; k < n; k++)
        b[i][j] -= u[i][k] * b[k][j];
      b[i][j] /= u[i][i];
    }
}

// Each pivot needs the far corner as the pivot before it left it.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: matrix product
void far_corner(int n, double a[n][n]) {
#pragma weft
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1; i < n; i++) {
      a[i][k] /= a[n - 1][n - 1];
      for (int j = k + 1; j < n; j++)
        a[i][j] -= a[i][k] * a[k][j];
    }
}

// CHECK: :[[#@LINE+4]]: region
// CHECK: closure's pivots
// CHECK: the packed kernel
void widest_paths(int n, float w[n][n]) {
#pragma weft
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        const float through = w[i][k] < w[k][j] ? w[i][k] : w[k][j];
        w[i][j] = through > w[i][j] ? through : w[i][j];
      }
}

// The pivot's own element is a fourth operand.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: closure's pivots
void with_diagonal(int n, int w[n][n]) {
#pragma weft
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        w[i][j] |= w[i][k] & w[k][j] & w[k][k];
}

// CHECK: :[[#@LINE+4]]: region
// CHECK: a wavefront of tiles
// CHECK: the packed kernel
void bracketings(int n, unsigned t[n][n]) {
#pragma weft
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      for (int k = i; k < j; k++)
        t[i][j] += t[i][k] * t[k + 1][j];
}

// This fold needs its order.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: the packed kernel
void ordered_fold(int n, unsigned t[n][n]) {
#pragma weft
  for (int i = n - 2; i >= 0; i--)
    for (int j = i + 1; j < n; j++)
      for (int k = i; k < j; k++)
        t[i][j] = 3 * t[i][j] + t[i][k] * t[k + 1][j];
}
