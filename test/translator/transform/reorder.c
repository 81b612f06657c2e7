// RUN: %weft --print-after=schedule %s | FileCheck %s

// CHECK-LABEL: // down_the_columns,
// CHECK: // kernel
// CHECK-NEXT: for (Index j =
// CHECK-NEXT: for (Index i =
void down_the_columns(int n, double a[n][n]) {
#pragma weft
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] *= a[i - 1][j];
}

// Each row needs its neighbours' columns, so the loops keep their order.
// CHECK-LABEL: // spreading,
// CHECK: for (Index i =
// CHECK-NEXT: // kernel
// CHECK-NEXT: for (Index j =
void spreading(int n, double a[n][n]) {
#pragma weft
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n - 1; j++)
      a[i][j] = a[i - 1][j - 1] * a[i - 1][j + 1];
}

// CHECK-LABEL: // both_directions,
// CHECK: // kernel{{.*}}wavefront
// CHECK: // kernel{{.*}}wavefront of tiles
void both_directions(int n, double a[n][n]) {
#pragma weft
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      a[i][j] = (a[i - 1][j] + a[i][j - 1]) / 2;
}

// A row starts from the end of the one before it, which leaves no diagonal.
// CHECK-LABEL: // one_chain,
// CHECK-NOT: // kernel
void one_chain(int n, double a[n][n]) {
#pragma weft
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      a[i][j] = a[i - 1][n - 1] * a[i][j - 1] + a[i][j];
}
