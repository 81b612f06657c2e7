// Stretches share a scope, and each host statement between them asks only for the memory that it may use.
// RUN: rm -rf %t && %weft %s -o %t -- -Werror
// RUN: grep -v '^ *//' %t/scopes.weft.cpp | FileCheck %s --implicit-check-not=weft_use_anything \
// RUN:   --implicit-check-not=WEFT_USE --implicit-check-not=WEFT_SCOPE
#include <cmath>
#include <cstdio>

void report(const double*);
struct Settings {
  int steps;
  Settings* next;
};

// CHECK-LABEL: void scalars(
// CHECK: WEFT_SCOPE([[SCOPE:weft_scope_[0-9]+]]);
// CHECK: weft_outcome = weft_scopes_{{.*}}, __builtin_addressof([[SCOPE]])
// CHECK: weft_make_current(&[[SCOPE]]);
// CHECK: sum += a[i];
// CHECK: if (t % 100 == 0)
// CHECK-NEXT: weft_use_anything(&[[SCOPE]]);
// CHECK: report(a);
void scalars(int n, double* a) {
#pragma weft
  for (int t = 0; t < 1000; t++) {
    double sum = 0;
    for (int i = 0; i < n; i++)
      sum += a[i];
    std::printf("%d %g\n", t, std::sqrt(sum));
    if (t % 100 == 0)
      report(a);
  }
}

// CHECK-LABEL: void objects(
// CHECK: WEFT_SCOPE(
// CHECK: (settings ? WEFT_USE({{.*}}, settings->steps) : (void)0),
// CHECK: t < settings->steps
// CHECK: WEFT_USE({{.*}}, limit);
// CHECK: "%g", limit
void objects(int n, double* a, const Settings* settings, const double& limit) {
#pragma weft
  for (int t = 0; t < settings->steps; t++) {
    for (int i = 0; i < n; i++)
      a[i] += 1;
    std::printf("%g", limit);
  }
}

// CHECK-LABEL: void near_misses(
// CHECK: WEFT_SCOPE(
// CHECK: weft_use_anything
// CHECK: a[0]
// CHECK: weft_use_anything
// CHECK: "%s", text
// CHECK: weft_use_anything
// CHECK: fprintf(file
// CHECK: weft_use_anything
// CHECK: settings->next->steps
// CHECK: weft_use_anything
// CHECK: settings = other
// CHECK: weft_use_anything
// CHECK: "%d", flag
void near_misses(int n, double* a, const char* text, FILE* file, Settings* settings, Settings* other) {
  static volatile int flag;
#pragma weft
  for (int t = 0; t < 10; t++) {
    for (int i = 0; i < n; i++)
      a[i] += 1;
    std::printf("%g", a[0]);
    std::printf("%s", text);
    std::fprintf(file, "%d", t);
    std::printf("%d", settings->next->steps);
    std::printf("%d", (settings = other, settings->steps));
    std::printf("%d", flag);
  }
}

// The scope ends before the array does.
// CHECK-LABEL: void short_life(
// CHECK: double local[64];
// CHECK: WEFT_SCOPE(
// CHECK: local[i] = a[i];
void short_life(double* a) {
#pragma weft
  for (int t = 0; t < 10; t++) {
    double local[64];
    for (int i = 0; i < 64; i++)
      local[i] = a[i];
    std::puts("copied");
    for (int i = 0; i < 64; i++)
      a[i] = local[63 - i];
  }
}

// Other threads may read the array after the barrier, and a jump may not enter a scope.
// CHECK-LABEL: void no_scope(
void no_scope(int n, double* a, bool skip) {
#pragma weft
  for (int t = 0; t < 10; t++) {
    for (int i = 0; i < n; i++)
      a[i] += 1;
    std::puts("added");
#pragma omp barrier
  }
  int t = 0;
  if (skip)
    goto inside;
#pragma weft
  while (t++ < 10) {
    for (int i = 0; i < n; i++)
      a[i] += 1;
  inside:
    std::puts("added");
  }
}
