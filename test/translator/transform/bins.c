// RUN: %weft --print-after=schedule %s | FileCheck %s

double high[64];
int where[64];

// CHECK-LABEL: // with_position,
// CHECK: // kernel{{.*}}bins of their own
// CHECK: where_bin_by_block[i_block][{{.*}}] = (int)i;
// CHECK: // kernel{{.*}}combined in order
void with_position(int n, const int* bin, const double* x) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (x[i] > high[bin[i]]) {
      high[bin[i]] = x[i];
      where[bin[i]] = i;
    }
}

// CHECK-LABEL: // tests_another_bin,
// CHECK-NOT: bins of their own
void tests_another_bin(int n, const int* a, const int* b, const double* x) {
#pragma weft
  for (int i = 0; i < n; i++) {
    if (x[i] > high[a[i]])
      high[b[i]] = x[i];
    if (x[i] > high[b[i]])
      high[a[i]] = x[i];
  }
}

// CHECK-LABEL: // position_in_another_bin,
// CHECK-NOT: bins of their own
void position_in_another_bin(int n, const int* a, const int* b, const double* x) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (x[i] > high[a[i]]) {
      high[a[i]] = x[i];
      where[b[i]] = i;
    }
}

// CHECK-LABEL: // both_directions,
// CHECK-NOT: bins of their own
void both_directions(int n, const int* a, const int* b, const double* x) {
#pragma weft
  for (int i = 0; i < n; i++) {
    if (x[i] > high[a[i]])
      high[a[i]] = x[i];
    if (x[i] < high[b[i]])
      high[b[i]] = x[i];
  }
}

// CHECK-LABEL: // read_before_it_is_final,
// CHECK-NOT: bins of their own
void read_before_it_is_final(int n, const int* bin, double* x) {
#pragma weft
  for (int i = 0; i < n; i++) {
    if (x[i] > high[bin[i]])
      high[bin[i]] = x[i];
    x[i] = high[bin[i]];
  }
}
