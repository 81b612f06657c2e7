// Where data chooses the elements of an array of unknown size, the entry finds them before anything is copied.
// RUN: %weft %s -o %t 2> %t.err && FileCheck %s < %t/inspector.weft.host.cpp
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning: < %t.err

// CHECK: extern "C" int weft_inspector_[[#@LINE+6]]_
// CHECK: for (Index i = i_begin; i < i_end; i++)
// CHECK-NEXT: if (p[i] >= 0)
// CHECK-NEXT: least_p = weft::min(least_p, p[i]);
// CHECK: a_operand.was_inspected(a_first, a_last);
void gather(int n, const int* p, const double* a, double* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    b[i] = p[i] >= 0 ? a[p[i]] : 0;
}

double table[256];

// CHECK: extern "C" int weft_inspector_[[#@LINE+5]]_
// CHECK: table_operand.lies_within(
// CHECK-NOT: was_inspected
// CHECK: entry.run(
void known_size(int n, const int* p, double* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    b[i] = table[p[i]];
}

// The indices do not exist yet at the entry, so the loops become separate calls.
// CHECK: extern "C" int weft_inspector_[[#@LINE+5]]_
// CHECK-NOT: was_inspected
// CHECK: extern "C" int weft_inspector_[[#@LINE+3]]_
// CHECK: a_operand.was_inspected(
void own_indices(int n, int* p, const double* a, double* b) {
#pragma weft
  {
    for (int i = 0; i < n; i++)
      p[i] = p[i] * 7 % n;
    for (int i = 0; i < n; i++)
      // WARN: :[[@LINE+1]]:{{.*}} warning: {{.*}}'a[p[i]]'
      b[i] = a[p[i]];
  }
}
