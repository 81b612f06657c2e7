// RUN: %weft --print-after=count-loops %s | FileCheck %s

// A scalar that each iteration assigns first moves into the loop.
// CHECK-LABEL: // reused,
// CHECK: for (Index i =
// CHECK-NEXT: const double [[FIRST:t[_0-9]*]] = a[i];
// CHECK-NEXT: b[i] = [[FIRST]] * [[FIRST]];
// CHECK-NEXT: const double [[SECOND:t[_0-9]*]] = b[i] + 1.0;
// CHECK-NEXT: a[i] = [[SECOND]] * [[SECOND]];
// CHECK-NEXT: }
void reused(int n, double* a, double* b) {
  double t;
#pragma weft
  for (int i = 0; i < n; i++) {
    t = a[i];
    b[i] = t * t;
    t = b[i] + 1;
    a[i] = t * t;
  }
}

// The program reads it afterwards, so the outer variable is still assigned.
// CHECK-LABEL: // read_later,
// CHECK: for (Index i =
// CHECK: {{^ *}}t =
double read_later(int n, double* a, double t) {
#pragma weft
  for (int i = 0; i < n; i++) {
    t = a[i];
    a[i] = t * t;
  }
  return t;
}

// CHECK-LABEL: // dead,
// CHECK: for (Index i =
// CHECK-NEXT: a[i] = 0.0;
// CHECK-NEXT: }
void dead(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++) {
    double unused = a[i] * 3;
    a[i] = 0;
  }
}

// The load must not move past the store.
// CHECK-LABEL: // exchange,
// CHECK: const double kept = a[i];
// CHECK-NEXT: a[i] = b[i];
// CHECK-NEXT: b[i] = kept;
void exchange(int n, double* a, double* b) {
#pragma weft
  for (int i = 0; i < n; i++) {
    const double kept = a[i];
    a[i] = b[i];
    b[i] = kept;
  }
}
