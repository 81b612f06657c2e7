// The driver runs on every rank, so whatever uses memory between kernels becomes a kernel of one iteration.
// RUN: %weft --print-after=outline %s -- -Werror | FileCheck %s

// CHECK-LABEL: // boundary,
// CHECK: for (Index t =
// CHECK-NEXT: // sequential
// CHECK: a[0] = a[{{.*}}n];
// CHECK: // kernel
void boundary(int steps, int n, double* a) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    a[0] = a[n];
    for (int i = 1; i <= n; i++)
      a[i] += a[0];
  }
}

// CHECK-LABEL: // loaded_test,
// CHECK: // sequential
// CHECK: [[HOLDS:[a-z_]+]] = a[0] < 9.0;
// CHECK: while ([[HOLDS]])
// CHECK-NEXT: // kernel
// CHECK: // sequential
// CHECK: [[HOLDS]] = a[0] < 9.0;
void loaded_test(int n, double* a) {
#pragma weft
  while (a[0] < 9)
    for (int i = 0; i < n; i++)
      a[i] += 1;
}

// CHECK-LABEL: // scalars_alone,
// CHECK-NOT: // sequential
// CHECK: factor *= 0.5;
void scalars_alone(int steps, int n, double* a, double factor) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      a[i] *= factor;
    factor *= 0.5;
  }
}
