// A capture default gives way to a list, which fixes the order of the closure's members.
// RUN: %weft %s -o %t -- -std=c++20 2> %t.err && FileCheck %s < %t/captures.weft.cpp
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning: < %t.err

template <class T> void in_template(int n, T* a, T factor) {
  // CHECK: {{^ *}}auto scale = [&a, &factor](int i)
  auto scale = [&](int i) { a[i] *= factor; };
#pragma weft
  for (int i = 0; i < n; i++)
    scale(i);
}

template <bool Shifts> void captures_differ(int n, int* a, int factor, int shift) {
  auto change = [&](int i) {
    a[i] *= factor;
    if constexpr (Shifts)
      a[i] += shift;
  };
#pragma weft
  // WARN: :[[@LINE+1]]:{{.*}} warning: {{.*}}captures by default
  for (int i = 0; i < n; i++)
    change(i);
}

#define NAMED(name, value) auto name = value
#define DESCRIBED(name, value) auto name = (sizeof #value, value)

void in_macros(int n, int* a, int factor) {
  // CHECK: {{^ *}}NAMED(scale, ([&a, &factor](int i) { a[i] *= factor; }));
  NAMED(scale, [&](int i) { a[i] *= factor; });
#pragma weft
  for (int i = 0; i < n; i++)
    scale(i);
  DESCRIBED(shift, [&](int i) { a[i] += factor; });
#pragma weft
  // WARN: :[[@LINE+1]]:{{.*}} warning: {{.*}}captures by default
  for (int i = 0; i < n; i++)
    shift(i);
}

template <auto Function> void apply(int n, int* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] = Function(a[i]);
}

int twice(int x) { return 2 * x; }
constexpr auto square = [](int x) { return x * x; };

// CHECK: {{^}}static int {{.*}}_by_instance({{.*}} {
// CHECK: {{^ *}}if ({{.*}} == weft::tag<weft::constant<int (*)(int), ::twice>>())
void use(int n, int* a, double* b) {
  in_template(n, a, 2);
  in_template(n, b, 2.0);
  captures_differ<true>(n, a, 2, 3);
  captures_differ<false>(n, a, 2, 3);
  apply<twice>(n, a);
  apply<square>(n, a);
}
