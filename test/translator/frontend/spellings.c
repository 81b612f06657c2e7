// Unusual spellings translate like clean ones, and the rewritten file compiles with its lines in place.
// RUN: rm -rf %t && mkdir -p %t/plain %t/crlf %t/bom
// RUN: cp %s %t/plain/in.c
// RUN: sed 's/$/\r/' %s > %t/crlf/in.c
// RUN: (printf '\357\273\277'; cat %s) > %t/bom/in.c
// RUN: for form in plain crlf bom; do \
// RUN:   %weft --print-after=schedule %t/$form/in.c -o %t/$form -- -Werror | FileCheck %s && \
// RUN:   cc -fsyntax-only -I %{include} %t/$form/in.weft.c && cmp %t/plain/in.weft.cl %t/$form/in.weft.cl || exit 1; \
// RUN: done

// clang-format off
// CHECK-LABEL: // continued,
// CHECK: // kernel
void continued(int n, const int* p, double* a) {
#  pragma \
  weft /* vouched for */ \
  independent // by the caller
  for (int i = 0; i < n; i++) a[p[i]] = i;
  _Static_assert(__LINE__ == 19, "a line has moved");
}

// CHECK-LABEL: // as_operator,
// CHECK: // kernel
void as_operator(int n, double* a) {
  _Pragma("weft") for (int i = 0; i < n; i++) a[i] = i; _Static_assert(__LINE__ == 25, "a line has moved");
}

#define PARALLEL _Pragma("weft independent")
// CHECK-LABEL: // in_macro,
// CHECK: // kernel
void in_macro(int n, const int* p, double* a) {
  if (n > 0)
    PARALLEL for (int i = 0; i < n; i++) a[p[i]] = i;
  else
    a[0] = 0;
}

// CHECK-LABEL: // größe,
// CHECK: // kernel
void größe(int länge, double* θ) {
#pragma weft // 温度
  for (int ι = 0; ι < länge; ι++) θ[ι] = /* ½ */ 0.5;
}
