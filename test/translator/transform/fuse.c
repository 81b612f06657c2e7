// RUN: %weft --explain %s | FileCheck %s

// CHECK: :[[#@LINE+4]]: region
// CHECK: fused loops with the sums into z
// CHECK: several 'i' at once
void both_ways(int n, double a[n][n], double* x, double* y, double* z) {
#pragma weft
  {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        y[i] += a[i][j] * x[j];
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        z[i] += a[j][i] * x[j];
  }
}

// CHECK: :[[#@LINE+3]]: region
// CHECK: fused loops with the sum of norm
double with_norm(int n, double* x, double* y, double norm) {
#pragma weft
  {
    for (int i = 0; i < n; i++)
      y[i] += x[i];
    for (int i = 0; i < n; i++)
      norm += y[i] * y[i];
  }
  return norm;
}

// The second loop needs the whole sum.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: fused loops
void normalise(int n, double* x, double sum) {
#pragma weft
  {
    for (int i = 0; i < n; i++)
      sum += x[i];
    for (int i = 0; i < n; i++)
      x[i] /= sum;
  }
}

// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: fused loops
void looks_ahead(int n, double* x, double* y) {
#pragma weft
  {
    for (int i = 0; i < n; i++)
      x[i] *= 2;
    for (int i = 0; i < n; i++)
      y[i] = x[i + 1];
  }
}

// RUN: %weft --print-after=bind %s | FileCheck %s --check-prefix=TEMPORARY
// CHECK: : region
// TEMPORARY-LABEL: // contracted,
// TEMPORARY-NOT: square[
// TEMPORARY: const double square = x[i] * x[i];
// TEMPORARY-LABEL: // still_needed,
// TEMPORARY: square[i] = x[i] * x[i];
void contracted(int n, double* x) {
#pragma weft
  {
    double square[n];
    for (int i = 0; i < n; i++)
      square[i] = x[i] * x[i];
    for (int i = 0; i < n; i++)
      x[i] += square[i];
  }
}

void still_needed(int n, double* x, double* y) {
#pragma weft
  {
    double square[n];
    for (int i = 0; i < n; i++)
      square[i] = x[i] * x[i];
    for (int i = 0; i < n; i++)
      x[i] += square[i];
    for (int i = 1; i < n; i++)
      y[i] = square[i - 1];
  }
}

// Together they would be sums into the whole matrix, of which each thread needs a copy.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: fused loops
void two_rows(int n, double e[n + 1][n], double f[n][n]) {
#pragma weft
  {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        e[i][j] += f[i][j];
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        e[i + 1][j] -= f[i][j];
  }
}
