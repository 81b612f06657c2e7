// Clauses, and the OpenMP and OpenACC directives that do or do not say the same.
// RUN: %weft --print-after=schedule %s | FileCheck %s

// CHECK-LABEL: // no_promise,
// CHECK: // kernel: a check for collisions
void no_promise(int n, const int* p, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[p[i]] = a[p[i]] * a[p[i]] + i;
}

// CHECK-LABEL: // clause,
// CHECK: // kernel: a parallel loop
void clause(int n, const int* p, double* a) {
#pragma weft independent
  for (int i = 0; i < n; i++)
    a[p[i]] = a[p[i]] * a[p[i]] + i;
}

// CHECK-LABEL: // openmp,
// CHECK: // kernel: a parallel loop
void openmp(int n, const int* p, double* a) {
#pragma weft
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++)
    a[p[i]] = a[p[i]] * a[p[i]] + i;
}

// CHECK-LABEL: // openacc,
// CHECK: // kernel: a parallel loop
void openacc(int n, const int* p, double* a) {
#pragma weft
#pragma acc loop independent
  for (int i = 0; i < n; i++)
    a[p[i]] = a[p[i]] * a[p[i]] + i;
}

// CHECK-LABEL: // openacc_seq,
// CHECK: // kernel: a check for collisions
void openacc_seq(int n, const int* p, double* a) {
#pragma weft
#pragma acc parallel loop seq
  for (int i = 0; i < n; i++)
    a[p[i]] = a[p[i]] * a[p[i]] + i;
}

// A critical section says that iterations do share something.
// CHECK-LABEL: // critical,
// CHECK: // kernel: a check for collisions
void critical(int n, const int* p, double* a) {
#pragma weft
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp critical
    a[p[i]] = a[p[i]] * a[p[i]] + i;
  }
}

// No promise covers a store that plainly hits one element every time.
// CHECK-LABEL: // plainly_false,
// CHECK-NOT: // kernel
void plainly_false(int n, double* a) {
#pragma weft independent
  for (int i = 0; i < n; i++)
    a[0] = a[0] * a[0] + i;
}
