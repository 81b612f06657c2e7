// A pointer names one array at each point: it may move along it, or trade arrays with another.
// RUN: %weft --print-after=schedule %s 2> %t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning: < %t.err

// CHECK-LABEL: // row_pointer,
// CHECK: // kernel
// CHECK: a[i][j] = 1.0;
void row_pointer(int m, int n, double* a) {
#pragma weft
  for (int i = 0; i < m; i++) {
    double* row = a + i * n;
    for (int j = 0; j < n; j++)
      row[j] = 1;
  }
}

// CHECK-LABEL: // moving,
// CHECK: // kernel
// CHECK: b[{{.*}}] = a[{{.*}}];
void moving(int n, const double* a, double* b) {
#pragma weft
  while (n-- > 0)
    *b++ = *a++;
}

// CHECK-LABEL: // rotation,
// CHECK: // kernel
// CHECK: c[i] = a[i] + b[i];
// CHECK-COUNT-2: std::swap(
// CHECK-NOT: std::swap(
void rotation(int steps, int n, double* a, double* b, double* c) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      c[i] = a[i] + b[i];
    double* spare = a;
    a = b;
    b = c;
    c = spare;
  }
}

// Both names end up on one array, so the assignment stays on the host.
// CHECK-LABEL: // not_a_swap,
// CHECK-NOT: std::swap(
void not_a_swap(int steps, int n, double* a, double* b) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      b[i] = a[i] + 1;
    // WARN: :[[@LINE+1]]:{{.*}} warning: {{.*}}not a swap
    a = b;
  }
}

void chosen_by_data(int n, double* a, double* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    // WARN: :[[@LINE+1]]:{{.*}} warning: {{.*}}chosen at run time
    (a[i] > 0 ? a : b)[i] = 0;
}
