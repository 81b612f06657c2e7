// Neighbouring threads use neighbouring elements, however the nest was typed.
// RUN: %weft %s -o %t -- -Werror && FileCheck %s < %t/lower-gpu.weft.cu

// CHECK: __global__ void loop_at_line_[[#@LINE+5]](
// CHECK: for (Index i = {{.*}}threadIdx.y
// CHECK: for (Index j = {{.*}}threadIdx.x
void rows_first(int n, double a[n][n]) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = 0;
}

// CHECK: __global__ void loop_at_line_[[#@LINE+6]](
// CHECK: for (Index i = {{.*}}threadIdx.y
// CHECK: for (Index j = {{.*}}threadIdx.x
void columns_first(int n, double a[n][n]) {
#pragma weft
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i][j] = 0;
}

// A block shares each row's sum.
// CHECK: __global__ void loop_at_line_[[#@LINE+7]](
// CHECK: __shared__
// CHECK: for (Index i = {{.*}}blockIdx.x;
// CHECK: for (Index j = {{.*}}threadIdx.x;
// CHECK: __syncthreads();
void row_sums(int n, double a[n][n], double* sums) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      sums[i] += a[i][j];
}

// Ties depend on order, so a thread takes consecutive iterations.
// CHECK: __global__ void loop_at_line_[[#@LINE+4]](
// CHECK: for (Index i = first; {{.*}}; i++)
int argmax(int n, const double* a, double m, int at) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i] > m) {
      m = a[i];
      at = i;
    }
  return at;
}
