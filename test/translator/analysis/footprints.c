// The boxes that a chunk reads and writes. Only a store that fills its box may skip fetching it.
// RUN: %weft %s -o %t -- -Werror
// One call to a line, wherever the formatter broke it.
// RUN: tr -s ' \n' ' ' < %t/footprints.weft.host.cpp | sed 's/( /(/g; s/step[.]/\n&/g' | FileCheck %s

// CHECK: namespace region_at_line_[[#@LINE+5]] {
// CHECK: step.fetch(a, {{.*}}{chunk.begin - 2, chunk.end + 1}, {0, n}
// CHECK-NOT: step.fetch(b
// CHECK: step.overwrite(b, {{.*}}{chunk.begin, chunk.end}, {0, n}
void stencil(int m, int n, const double* a, double* b) {
#pragma weft
  for (int i = 2; i < m - 1; i++)
    for (int j = 0; j < n; j++)
      b[i * n + j] = a[(i - 2) * n + j] + a[(i + 1) * n + j];
}

// CHECK: namespace region_at_line_[[#@LINE+4]] {
// CHECK-NOT: step.overwrite
// CHECK: step.modify(b,
void conditional(int n, const double* a, double* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      b[i] = 1;
}

// CHECK: namespace region_at_line_[[#@LINE+4]] {
// CHECK-NOT: step.overwrite
// CHECK: step.modify(b,
void with_gaps(int n, double* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    b[3 * i] = 1;
}

// CHECK: namespace region_at_line_[[#@LINE+4]] {
// CHECK: step.fetch(bin, {{.*}}{chunk.begin, chunk.end}
// CHECK: step.accumulate(counts,
void histogram(int n, const int* bin, int* counts) {
#pragma weft
  for (int i = 0; i < n; i++)
    counts[bin[i]]++;
}
