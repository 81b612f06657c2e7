// RUN: %weft %s -o %t -- -Werror && FileCheck %s < %t/printer.weft.cu

// CHECK: __global__ void loop_at_line_[[#@LINE+7]](
// CHECK: a[i] = x - (y - b[i]) / (x * y);
// CHECK-NEXT: b[i] -= x - y;
// CHECK-NEXT: c[i] = (c[i] + 1) << (c[i] & 3);
// CHECK-NEXT: d[i] = x - -y;
void grouping(int n, double* a, double* b, int* c, double* d, double x, double y) {
#pragma weft
  for (int i = 0; i < n; i++) {
    a[i] = x - ((y - b[i]) / (x * y));
    b[i] = b[i] - (x - y);
    c[i] = (c[i] + 1) << (c[i] & 3);
    d[i] = x - (-y);
  }
}

// CHECK: __global__ void loop_at_line_[[#@LINE+8]](
// CHECK: a[i] = 0.30000000000000004;
// CHECK-NEXT: b[i] = (float)((double)b[i] * 0.1);
// CHECK-NEXT: c[i] = (-2147483647 - 1);
// CHECK-NEXT: d[i] = -0.0;
// CHECK-NEXT: e[i] = 0.1f;
void constants(int n, double* a, float* b, int* c, double* d, float* e) {
#pragma weft
  for (int i = 0; i < n; i++) {
    a[i] = 0.1 + 0.2;
    b[i] *= 0.1;
    c[i] = -__INT_MAX__ - 1;
    d[i] = -0.0;
    e[i] = 0.1;
  }
}

// The product needs 64 bits, so one factor must keep its conversion.
// CHECK: __global__ void loop_at_line_[[#@LINE+4]](
// CHECK: a[{{.*}}(Index)m * (wide{{.*}} ? p : q)
void widths(int n, int m, _Bool wide, int p, int q, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[(long)m * (wide ? (long)p : (long)q) + i] = 0;
}
