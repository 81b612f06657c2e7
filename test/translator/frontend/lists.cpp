// RUN: %weft --print-after=schedule %s | FileCheck %s
#include <algorithm>

// CHECK-LABEL: // of_numbers,
// CHECK: // kernel{{.*}}maximum of peak
// CHECK-NOT: [3];
double of_numbers(int n, const double* a, const double* b, double peak) {
#pragma weft
  for (int i = 0; i < n; i++)
    peak = std::max({peak, std::min({a[i], b[i], 1.0}), b[i] / 2, a[i] / 3});
  return peak;
}

// The maximum so far is needed on the way, so this is no reduction.
// CHECK-LABEL: // used_between,
// CHECK-NOT: // kernel
double used_between(int n, const double* a, double peak) {
#pragma weft
  for (int i = 0; i < n; i++)
    peak = std::max({peak, a[i], a[i] - peak});
  return peak;
}

// With an order of the user's, the library's own loop runs over the list's array.
// CHECK-LABEL: // with_an_order,
// CHECK: // kernel
// CHECK: int {{.*}}[3];
void with_an_order(int n, const int* a, int* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    b[i] = std::max({a[i], a[i + 1], 5}, [](int x, int y) { return x % 7 < y % 7; });
}
