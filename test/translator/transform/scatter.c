// RUN: %weft --print-after=schedule %s | FileCheck %s
// RUN: %weft %s -o %t && FileCheck %s --check-prefix=WORK < %t/scatter.weft.host.cpp
double exp(double);

// Under `auto`, so light a body is not worth the entry's time.
// WORK: extern "C" int weft_scatter_[[#@LINE+10]]_
// WORK: const double work = {{.*}} / 100.0{{[[:space:]]+}}? {{.*[[:space:]]+}}: 0.0;
// CHECK-LABEL: // update,
// CHECK: out_uses[p[i]] += 1U;
// CHECK-NOT: out_uses[p[i]] += 1U;
// CHECK: if (no_collision)
// CHECK-NEXT: // kernel: a scatter
// CHECK: } else {
// CHECK-NEXT: for (Index i = 0;
void update(int n, const int* p, double* out) {
#pragma weft
  for (int i = 0; i < n; i++)
    out[p[i]] = out[p[i]] * out[p[i]] - i;
}

// An element that one iteration reads may be one that another stores.
// CHECK-LABEL: // reads_count_too,
// CHECK-DAG: out_uses[p[i]] += 1U;
// CHECK-DAG: out_uses[q[i]] += 1U;
void reads_count_too(int n, const int* p, const int* q, double* out) {
#pragma weft
  for (int i = 0; i < n; i++)
    out[p[i]] = exp(out[q[i]]);
}

int links[1000];

// The check would need the loop's own results.
// CHECK-LABEL: // follows_its_own_stores,
// CHECK-NOT: // kernel
void follows_its_own_stores(int n, const int* p) {
#pragma weft
  for (int i = 0; i < n; i++)
    links[links[p[i]]] = i;
}

// CHECK-LABEL: // carries_a_scalar,
// CHECK-NOT: // kernel
void carries_a_scalar(int n, const int* p, unsigned state) {
#pragma weft
  for (int i = 0; i < n; i++)
    links[p[i]] = state = state * state + 1;
}

// A kernel that fuses the multiply-add could name another element than the check did.
// CHECK-LABEL: // rounded_subscript,
// CHECK-NOT: // kernel
void rounded_subscript(int n, const double* x, double scale) {
#pragma weft
  for (int i = 0; i < n; i++)
    links[(int)(x[i] * scale + 0.3)] = i;
}
