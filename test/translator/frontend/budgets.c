// Past a budget, a region stays sequential with a warning.
// RUN: timeout 60 %weft %s -o %t 2>&1 | FileCheck %s

// clang-format off
#define LOOP(i) for (int i = 0; i < n; i++)
void deep(int n, double* a) {
#pragma weft
  // CHECK: budgets.c:[[@LINE+1]]:{{.*}} warning: {{.*}}more than 12 deep
  LOOP(b) LOOP(c) LOOP(d) LOOP(e) LOOP(f) LOOP(g) LOOP(h) LOOP(i) LOOP(j) LOOP(k) LOOP(l) LOOP(m) LOOP(o)
    a[o] = b + c + d + e + f + g + h + i + j + k + l + m;
}

#define EIGHTFOLD(outer, inner) \
  static double outer(double x) { return inner(inner(inner(inner(inner(inner(inner(inner(x)))))))); }
static double level0(double x) { return x * x + 1; }
EIGHTFOLD(level1, level0) EIGHTFOLD(level2, level1) EIGHTFOLD(level3, level2) EIGHTFOLD(level4, level3)
EIGHTFOLD(level5, level4) EIGHTFOLD(level6, level5) EIGHTFOLD(level7, level6) EIGHTFOLD(level8, level7)
void long_once_inlined(int n, double* a) {
#pragma weft
  // CHECK: budgets.c:[[@LINE+1]]:{{.*}} warning: {{.*}}more than {{[0-9]+}} statements
  for (int i = 0; i < n; i++) a[i] = level8(a[i]);
}
