// An inspector takes each index array's range once, and keeps only the loops that it cannot do without.
// RUN: %weft %s -o %t -- -Werror
// RUN: sed -n '/needs_exact_spans/,/entry.run/p' %t/shorten-inspector.weft.host.cpp \
// RUN:   | FileCheck %s --implicit-check-not='for ('

// CHECK-LABEL: needs_exact_spans
// CHECK: for (Index i = i_begin; i < i_end; i++)
// CHECK-NEXT: least_north = weft::min(least_north, north[i]);
// CHECK: for (Index j = 0; j < m; j++)
// CHECK-NEXT: least_west = weft::min(least_west, west[j]);
// CHECK: was_inspected
void neighbours(int n, int m, const int* north, const int* west, const float* a, float* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      b[i * m + j] = a[north[i] * m + j] + a[i * m + west[j]];
}

// The rows are one loop if they ascend, and otherwise each is searched.
// CHECK-LABEL: needs_exact_spans
// CHECK: for (Index i = i_begin; i < i_end; i++)
// CHECK-NEXT: start[i + 1] < start[i]
// CHECK: for (Index k = start[i_begin]; k < start[i_end]; k++)
// CHECK-COUNT-3: for (Index i = i_begin; i < i_end; i++)
// CHECK: for (Index k = start[i]; k < start[i + 1]; k++)
// CHECK: was_inspected
void rows(int n, const int* start, const int* column, const double* x, double* y) {
#pragma weft
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int k = start[i]; k < start[i + 1]; k++)
      y[i] += x[column[k]];
  }
}

// If no row is wanted, the program never reads `column`, so its loop stays under the test.
// CHECK-LABEL: needs_exact_spans
// CHECK: for (Index i = i_begin; i < i_end; i++)
// CHECK-NEXT: if (wanted[i] != 0 && 0 < m)
// CHECK: for (Index i = i_begin; i < i_end; i++)
// CHECK-NEXT: if (wanted[i] != 0)
// CHECK: for (Index j = 0; j < m; j++)
// CHECK-NEXT: least_column
// CHECK: was_inspected
void guarded(int n, int m, const int* wanted, const int* column, const double* x, double* y) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (wanted[i])
      for (int j = 0; j < m; j++)
        y[i] += x[column[j]];
}
