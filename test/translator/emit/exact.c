// `exact` forbids fused multiply-adds and reassociation, by clause or for the whole file.
// RUN: %weft %s -o %t.clause -- -DCLAUSE 2> %t.err && FileCheck %s --check-prefix=WARN < %t.err
// RUN: %weft %s --exact -o %t.flag 2> %t.err && FileCheck %s --check-prefix=WARN < %t.err
// RUN: for out in %t.clause %t.flag; do \
// RUN:   FileCheck %s --check-prefix=CUDA < $out/exact.weft.cu && \
// RUN:   FileCheck %s --check-prefix=OPENCL < $out/exact.weft.cl && \
// RUN:   FileCheck %s --check-prefix=CPU < $out/exact.weft.host.cpp || exit 1; \
// RUN: done
// RUN: %weft %s -o %t.plain -- -Werror
// RUN: not grep -E 'rounded_product|FP_CONTRACT OFF|WEFT_EXACT' %t.plain/exact.weft.{cu,cl,host.cpp}

#ifdef CLAUSE
#define REGION _Pragma("weft exact")
#else
#define REGION _Pragma("weft")
#endif

// CUDA: y[i] += weft::rounded_product(alpha, x[i]);
// OPENCL: FP_CONTRACT OFF
// CPU: WEFT_EXACT{{.*}} void loop_at_line_
void multiply_add(int n, double alpha, const double* x, double* y) {
  REGION
  for (int i = 0; i < n; i++)
    y[i] += alpha * x[i];
}

double real_sum(int n, const double* x, double sum) {
  REGION
  for (int i = 0; i < n; i++)
    // WARN: :[[@LINE+1]]:{{.*}} warning: {{.*}}'exact'{{.*}}'sum'
    sum += x[i];
  return sum;
}

// Integers add up to the same in any order.
// WARN-NOT: warning:
// CUDA: count += x[i];
int whole_sum(int n, const int* x, int count) {
  REGION
  for (int i = 0; i < n; i++)
    count += x[i];
  return count;
}
