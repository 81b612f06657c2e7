// RUN: %weft --print-after=schedule %s | FileCheck %s

// The element is touched only if the loop runs.
// CHECK-LABEL: // through_a_pointer,
// CHECK: double [[SUM:[a-z_]+]] = {{.*}}n{{.*}} ? result[0] : 0.0;
// CHECK-NEXT: // kernel{{.*}}sum of [[SUM]]
// CHECK: if ({{.*}}n
// CHECK-NEXT: result[0] = [[SUM]];
void through_a_pointer(int n, const double* a, double* result) {
#pragma weft
  for (int i = 0; i < n; i++)
    *result += a[i];
}

// CHECK-LABEL: // beyond_the_terms,
// CHECK: // kernel{{.*}}product of
void beyond_the_terms(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[n] *= a[i];
}

// The element may be one of the terms, so no scalar can stand in for it over the whole loop.
// CHECK-LABEL: // among_the_terms,
// CHECK-NOT: for (Index i = 0; i < n;
void among_the_terms(int n, int k, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[k] *= a[i];
}
