// RUN: %weft --print-after=schedule %s | FileCheck %s

// CHECK-LABEL: // same_element,
// CHECK: // kernel
void same_element(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] = a[i] * a[i];
}

// CHECK-LABEL: // even_from_odd,
// CHECK: // kernel
void even_from_odd(int n, double* a) {
#pragma weft
  for (int i = 1; i < n; i++)
    a[2 * i] = a[2 * i - 1] * a[2 * i + 1];
}

// CHECK-LABEL: // other_half,
// CHECK: // kernel
void other_half(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] = a[i + n];
}

// The halves share one element.
// CHECK-LABEL: // touching_halves,
// CHECK-NOT: // kernel
void touching_halves(int n, double* a) {
#pragma weft
  for (int i = 0; i <= n; i++)
    a[i + n] = a[i] * a[i];
}

struct Pair {
  double x, y;
};

// CHECK-LABEL: // other_member,
// CHECK: // kernel
void other_member(int n, struct Pair* p) {
#pragma weft
  for (int i = 1; i < n; i++)
    p[i].x = p[i - 1].y * p[i - 1].y;
}

// CHECK-LABEL: // same_member,
// CHECK-NOT: // kernel
void same_member(int n, struct Pair* p) {
#pragma weft
  for (int i = 1; i < n; i++)
    p[i].x = p[i - 1].x * p[i - 1].x;
}

// A later iteration overwrites what this one reads.
// CHECK-LABEL: // shift_down,
// CHECK-NOT: // kernel
void shift_down(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] = a[i + 1];
}

// Two iterations store each element, and the later must win.
// CHECK-LABEL: // stored_twice,
// CHECK-NOT: // kernel
void stored_twice(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i / 2] = i;
}
