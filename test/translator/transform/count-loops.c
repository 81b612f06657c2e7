// RUN: %weft --print-after=count-loops %s | FileCheck %s

// CHECK-LABEL: // inclusive,
// CHECK: for (Index i = 1; i < {{.*}}n + 1; i++)
void inclusive(int n, double* a) {
#pragma weft
  for (int i = 1; n >= i; ++i)
    a[i] = 0;
}

// CHECK-LABEL: // as_while,
// CHECK: for (Index [[I:i[_0-9]*]] = i; [[I]] < n; [[I]]++)
// CHECK: {{^}}i = {{.*}}max(
int as_while(int n, double* a, int i) {
#pragma weft
  while (i < n) {
    a[i] = 0;
    i = i + 1;
  }
  return i;
}

// CHECK-LABEL: // descending,
// CHECK-NOT: while
// CHECK: for (Index [[STEP:[a-z_]+]] = 0; {{.*}}, 3);
void descending(int n, double* a) {
#pragma weft
  for (int i = n; i > 0; i -= 3)
    a[i] = 0;
}

// CHECK-LABEL: // second_counter,
// CHECK: for (Index i =
// CHECK-NOT: k +=
// CHECK: k + i * 2
void second_counter(int n, double* a, int k) {
#pragma weft
  for (int i = 0; i < n; i++, k += 2)
    a[k] = 0;
}

// CHECK-LABEL: // doubling,
// CHECK: while (i < n)
void doubling(int n, double* a) {
#pragma weft
  for (int i = 1; i < n; i *= 2)
    a[i] = 0;
}

// CHECK-LABEL: // bound_changes,
// CHECK: while (i < n)
void bound_changes(int n, int* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    n -= a[i]++;
}

// CHECK-LABEL: // extra_step,
// CHECK: while (i < n)
void extra_step(int n, int* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i]++ > 0)
      i++;
}

// CHECK-LABEL: // down_until_it_wraps,
// CHECK-NOT: wraps around
// CHECK: for (Index i_step = 0;
void down_until_it_wraps(unsigned long n, int* a) {
#pragma weft
  for (unsigned long i = n - 1; i < n; i--)
    a[i] = 0;
}

// After the wrap, the counter is still below a wider bound.
// CHECK-LABEL: // wraps_below_its_bound,
// CHECK: while
void wraps_below_its_bound(unsigned long n, int* a) {
#pragma weft
  for (unsigned i = 9; i < n; i--)
    a[i] = 0;
}
