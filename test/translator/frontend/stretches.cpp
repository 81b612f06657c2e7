// Host statements stay in the user's file, and the loops between them become separate calls.
// RUN: rm -rf %t && %weft %s -o %t -- -Werror
// RUN: grep -v '^//' %t/stretches.weft.cpp | FileCheck %s
void report(const double*);

// CHECK-LABEL: void unknown_call(
// CHECK-NOT: weft_outcome
// CHECK: for (int t = 0;
// CHECK: weft_outcome = weft_stretches_
// CHECK: a[i] += 1;
// CHECK: weft_compare();
// CHECK: report(a);
// CHECK: weft_outcome = weft_stretches_
// CHECK: a[i] *= 2;
void unknown_call(int n, double* a) {
#pragma weft
  for (int t = 0; t < 10; t++) {
    for (int i = 0; i < n; i++)
      a[i] += 1;
    report(a);
    for (int i = 0; i < n; i++)
      a[i] *= 2;
  }
}

// CHECK-LABEL: int leaves(
// CHECK: for (int t = 0;
// CHECK: weft_outcome = weft_stretches_
// CHECK: weft_compare();
// CHECK: return t;
// CHECK: throw t;
int leaves(int n, double* a) {
#pragma weft
  for (int t = 0; t < 10; t++) {
    for (int i = 0; i < n; i++)
      a[i] += 1;
    if (a[0] > 5)
      return t;
    if (a[1] > 5)
      throw t;
  }
  return -1;
}

// Without host statements, one call holds the time loop.
// CHECK-LABEL: void whole(
// CHECK: weft_outcome = weft_stretches_
// CHECK: for (int t = 0;
// CHECK-NOT: weft_outcome = weft
void whole(int n, double* a) {
#pragma scop
  for (int t = 0; t < 10; t++)
    for (int i = 0; i < n; i++)
      a[i] += t;
  for (int i = 0; i < n; i++)
    a[i] *= 2;
#pragma endscop
}
