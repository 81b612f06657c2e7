// RUN: %weft --print-after=normalise-indices %s | FileCheck %s

// CHECK-LABEL: // through_scalars,
// CHECK: a[i + 3] = 0.0;
void through_scalars(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++) {
    const int next = i + 1;
    const long further = next + 2;
    a[further] = 0;
  }
}

// CHECK-LABEL: // clamped,
// CHECK: b[i] = a[min(i + 1, n)];
void clamped(int n, const double* a, double* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    b[i] = a[i + 1 < n ? i + 1 : n];
}

// CHECK-LABEL: // may_wrap,
// CHECK: assume({{.*}} <= 4294967295);
// CHECK: a[i + {{.*}}offset] = 0.0;
void may_wrap(unsigned n, unsigned offset, double* a) {
#pragma weft
  for (unsigned i = 0; i < n; i++)
    a[i + offset] = 0;
}

// A hash is meant to wrap, so nothing is assumed of it.
// CHECK-LABEL: // hash,
// CHECK-NOT: assume(
// CHECK: * 2654435761U
void hash(unsigned n, const double* a, double* b) {
#pragma weft
  for (unsigned i = 0; i < n; i++)
    b[i] = a[i * 2654435761U % 97];
}
