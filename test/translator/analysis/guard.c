// What the analysis assumed becomes a check at the entry, and what it proved does not.
// RUN: %weft --print-after=guard %s -- -Werror | FileCheck %s

// CHECK-LABEL: // proved,
// CHECK-NOT: check(
void proved(int m, int n, double* a) {
#pragma weft
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] = 0;
}

// CHECK-LABEL: // padded_rows,
// CHECK: check({{.*n [<>=]+ .*pitch|.*pitch [<>=]+ .*n}}
void padded_rows(int m, int n, int pitch, double* a) {
#pragma weft
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      a[i * pitch + j] = 0;
}

// CHECK-LABEL: // unknown_step,
// CHECK: check({{.*}}stride
// CHECK-NOT: assume(
void unknown_step(int n, int stride, double* a) {
#pragma weft
  for (int i = 0; i < n; i += stride)
    a[i] = 0;
}

// CHECK-LABEL: // narrow_counter,
// CHECK: check({{.*}}n {{<= 255|< 256}}
void narrow_counter(int n, double* a) {
#pragma weft
  for (unsigned char i = 0; i < n; i++)
    a[i] = 0;
}
