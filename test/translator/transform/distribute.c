// RUN: %weft --print-after=schedule %s | FileCheck %s

// CHECK-LABEL: // forward,
// CHECK: // kernel
// CHECK: a[i] = c[i];
// CHECK: // kernel
// CHECK: b[i] = a[i - 1];
void forward(int n, double* a, double* b, const double* c) {
#pragma weft
  for (int i = 1; i < n; i++) {
    a[i] = c[i];
    b[i] = a[i - 1];
  }
}

// The later statement feeds the earlier one, so its loop comes first.
// CHECK-LABEL: // backward,
// CHECK: // kernel
// CHECK: a[i] = c[i];
// CHECK: // kernel
// CHECK: b[i] = a[i - 1];
void backward(int n, double* a, double* b, const double* c) {
#pragma weft
  for (int i = 1; i < n; i++) {
    b[i] = a[i - 1];
    a[i] = c[i];
  }
}

// Each statement feeds the other.
// CHECK-LABEL: // cycle,
// CHECK-NOT: // kernel
void cycle(int n, double* a, double* b) {
#pragma weft
  for (int i = 1; i < n; i++) {
    b[i] = a[i - 1] * a[i - 1];
    a[i] = b[i] + 1;
  }
}

// CHECK-LABEL: // around_a_pivot,
// CHECK: // kernel
// CHECK-NEXT: for (Index i = 0; i < min({{.*}}pivot
// CHECK: a[{{.*}}pivot] /= a[{{.*}}pivot];
// CHECK: // kernel
// CHECK-NEXT: for (Index i = max({{.*}}pivot + 1
void around_a_pivot(int n, int pivot, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] /= a[pivot];
}
