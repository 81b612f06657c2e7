// RUN: %weft %s -o %t 2> %t.err && FileCheck %s < %t/rows.weft.host.cpp
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning: < %t.err
#include <stddef.h>
#include <vector>

using Rows = std::vector<std::vector<int>>;

// CHECK: extern "C" int weft_rows_[[#@LINE+4]]_
// CHECK: entry.ragged_rows<int>
// CHECK: a.uses_whole_vectors(
void own_sizes(const Rows& a, int* sums) {
#pragma weft
  for (size_t i = 0; i < a.size(); i++)
    for (const int x : a[i])
      sums[i] += x;
}

// CHECK: extern "C" int weft_rows_[[#@LINE+5]]_
// CHECK: rows_are_alike
// CHECK-NOT: ragged_rows
// CHECK: entry.run(
void rectangle(Rows& a) {
#pragma weft
  for (size_t i = 0; i < a.size(); i++)
    for (size_t j = 0; j < a[i].size(); j++)
      a[i].at(j) = a[0].size();
}

// The inspector notes each row once, and does not walk along it.
// CHECK: extern "C" int weft_rows_[[#@LINE+6]]_
// CHECK: entry.inspect_in_parts(
// CHECK: a.uses(i, {0, {{.*}}lengths[i]
// CHECK-NOT: for (
// CHECK: entry.run(
void pointers(int n, const int* lengths, double** a) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 0; j < lengths[i]; j++)
      a[i][j] *= 2;
}

void ends_at_its_own_mark(int n, double** a) {
#pragma weft
  for (int i = 0; i < n; i++)
    // WARN: :[[@LINE+2]]:{{.*}} warning: {{.*}}the size of 'a' is unknown
    // WARN: :[[@LINE+1]]:{{.*}} warning: {{.*}}number of iterations
    for (int j = 0; a[i][j] > 0; j++)
      a[i][j + 1] -= 1;
}
