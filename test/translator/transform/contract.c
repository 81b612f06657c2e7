// RUN: %weft --explain %s | FileCheck %s

// CHECK: :[[#@LINE+3]]: region
// CHECK: the packed kernel
void min_plus(int n, int a[n][n], int b[n][n], int c[n][n]) {
#pragma weft
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        if (a[i][k] + b[k][j] < c[i][j])
          c[i][j] = a[i][k] + b[k][j];
}

// CHECK: :[[#@LINE+3]]: region
// CHECK: the packed kernel
void batched(int count, int n, signed char a[][n][n], signed char b[][n][n], int c[][n][n]) {
#pragma weft
  for (int p = 0; p < count; p++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          c[p][i][j] += a[p][i][k] * b[p][j][k];
}

// CHECK: :[[#@LINE+3]]: region
// CHECK: the packed kernel
void convolution(int n, float in[][n + 2], float weights[][n][3], float out[][n]) {
#pragma weft
  for (int f = 0; f < n; f++)
    for (int x = 0; x < n; x++) {
      float sum = 0;
      for (int c = 0; c < n; c++)
        for (int d = 0; d < 3; d++)
          sum += weights[f][c][d] * in[c][x + d];
      out[f][x] = sum > 0 ? sum : 0;
    }
}

// One operand follows both the row and the column.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: the packed kernel
void three_way(int n, double a[n][n], double b[n][n][n], double c[n][n]) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][i][j];
}

// A padded lane would divide by zero.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: the packed kernel
void divides(int n, int a[n][n], int b[n][n], int c[n][n]) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] / b[k][j];
}

// The packed kernel fuses its multiplies and adds.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: the packed kernel
void exact(int n, double a[n][n], double b[n][n], double c[n][n]) {
#pragma weft exact
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
}
