// A region with no parallel loop gets one warning, at the line that prevents it and in the user's names.
// RUN: rm -rf %t && %weft %s -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: test -s %t/refusals.weft.cpp
// RUN: %weft %s -o %t -- -Werror -Wno-error
// RUN: rm -rf %t; %weft %s -o %t -- -Werror 2> %t.err; test $? = 1 && test ! -e %t
// RUN: sed 's/ error:/ warning:/' %t.err | FileCheck %s
// RUN: not grep ' warning:' %t.err

void recurrence(int n, double* heat) {
#pragma weft
  for (int i = 1; i < n; i++)
    // CHECK: refusals.cpp:[[@LINE+4]]:5: warning: {{.*}}'heat[i]'{{.*}}'i'
    // CHECK: ^
    // CHECK: refusals.cpp:[[@LINE+2]]:15: note: {{.*}}'heat[i - 1]'
    // CHECK: ^
    heat[i] = heat[i - 1] * heat[i - 1];
}

void carried_scalar(int n, double* a, double state) {
#pragma weft
  for (int i = 0; i < n; i++)
    // CHECK: refusals.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}}'state'
    a[i] = state = state * state + 1;
}

void unknown_elements(int n, const int* p, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    // CHECK: refusals.cpp:[[@LINE+2]]:{{.*}} warning: {{.*}}'a[{{.*}}]'
    // CHECK: note: {{.*}}#pragma weft independent
    a[p[i]] = a[i] * 2;
}

double opaque(double);
void invisible(int n, double* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    // CHECK: refusals.cpp:[[@LINE+1]]:12: warning: {{.*}}'opaque'
    a[i] = opaque(a[i]);
}

int factorial(int k) { return k < 2 ? 1 : k * factorial(k - 1); }
void recursive(int n, int* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    // CHECK: refusals.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}}'factorial'{{.*}}recursive
    a[i] = factorial(i);
}

void device_register(int n, volatile int* port) {
#pragma weft
  for (int i = 0; i < n; i++)
    // CHECK: refusals.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}}volatile
    port[i] = 0;
}

int no_loop(int x) {
  // CHECK: refusals.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}}no loop
#pragma weft
  x += 1;
  return x;
}

double elsewhere(double);
void hidden_call_beside_a_parallel_loop(int n, double* a) {
#pragma weft
  {
    for (int i = 0; i < n; i++)
      a[i] = i;
    for (int i = 0; i < n; i++)
      // CHECK: refusals.cpp:[[@LINE+1]]:{{.*}} warning: this part {{.*}}'elsewhere'
      a[i] = elsewhere(a[i]);
  }
}
