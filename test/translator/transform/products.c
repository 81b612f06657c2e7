// RUN: %weft --print-after=schedule %s | FileCheck %s

// CHECK-LABEL: // flat_with_scalar,
// CHECK: // kernel{{.*}}matrix product
void flat_with_scalar(int n, const double* a, const double* b, double* c) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

// CHECK-LABEL: // depth_outermost,
// CHECK: // kernel{{.*}}matrix product
void depth_outermost(int n, float alpha, float a[n][n], float b[n][n], float c[n][n]) {
#pragma weft
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++) {
      const float scaled = alpha * a[k][i];
      for (int j = 0; j < n; j++)
        c[i][j] = c[i][j] - b[j][k] * scaled;
    }
}

// CHECK-LABEL: // lower_triangle,
// CHECK: // kernel{{.*}}triangular matrix product
void lower_triangle(int n, double a[n][n], double c[n][n]) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * a[j][k];
}

// A factor changes while the product runs.
// CHECK-LABEL: // in_place,
// CHECK-NOT: matrix product
void in_place(int n, double a[n][n], double c[n][n]) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * c[k][j];
}

// The second factor does not move with the sum.
// CHECK-LABEL: // not_a_contraction,
// CHECK-NOT: matrix product
void not_a_contraction(int n, double a[n][n], double b[n][n], double c[n][n]) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[i][j];
}

// BLAS would round in another order.
// CHECK-LABEL: // exact_bits,
// CHECK-NOT: matrix product
// CHECK: // kernel
// CHECK-NOT: matrix product
void exact_bits(int n, double a[n][n], double b[n][n], double c[n][n]) {
#pragma weft exact
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}
