// Only the scalars that the program may read go back to it.
// RUN: %weft %s -o %t -- -Werror && FileCheck %s < %t/bind.weft.host.cpp

// CHECK: extern "C" int weft_bind_[[#@LINE+6]]_
// CHECK-NOT: entry.writes("i"
// CHECK: entry.writes("sum"
// CHECK-NOT: entry.writes("i"
double counter_is_dead(int n, const double* a, double sum) {
  int i;
#pragma weft
  for (i = 0; i < n; i++)
    sum += a[i];
  for (i = 0; i < 3; i++)
    sum *= i;
  return sum;
}

// CHECK: extern "C" int weft_bind_[[#@LINE+4]]_
// CHECK: entry.writes("i"
int counter_is_read(int n, double* a) {
  int i;
#pragma weft
  for (i = 0; i < n; i++)
    a[i] = 0;
  return i;
}

void watch(const int*);

// CHECK: extern "C" int weft_bind_[[#@LINE+5]]_
// CHECK: entry.writes("i"
void counter_has_escaped(int n, double* a) {
  int i;
  watch(&i);
#pragma weft
  for (i = 0; i < n; i++)
    a[i] = 0;
  watch(0);
}
