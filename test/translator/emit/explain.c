// Each loop gets a line, and nothing is written.
// RUN: rm -rf %t && mkdir %t && cd %t && %weft --explain %s | FileCheck %s
// RUN: test -z "$(ls -A %t)"
void report(void);

void simulate(int steps, int n, double* a) {
  // CHECK: explain.c:[[@LINE+1]]: region
#pragma weft
  for (int t = 0; t < steps; t++) {
    // CHECK: explain.c:[[@LINE+4]]: {{.*}}parallel
    // CHECK-NEXT: CPU:
    // CHECK-NEXT: GPU:
    // CHECK-NEXT: ranks: {{.*}}'a'
    for (int i = 0; i < n; i++)
      a[i] += t;
    // CHECK: explain.c:[[@LINE+1]]: {{.*}}host{{.*}}'report'
    report();
    // CHECK: explain.c:{{[0-9]+}}: {{.*}}sequential{{.*}}'a[i]'
    for (int i = 1; i < n; i++)
      a[i] = a[i - 1] * a[i - 1];
  }
}
