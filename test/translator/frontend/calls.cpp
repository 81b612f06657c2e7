// Visible calls dissolve into the loop, however the operation is packaged.
// RUN: %weft --print-after=normalise-indices %s -- -Werror | FileCheck %s

static double twice(double x) { return x + x; }

// CHECK-LABEL: // function,
// CHECK: for (Index i = 0; i < n; i++)
// CHECK-NEXT: b[i] = a[i] + a[i];
void function(int n, const double* a, double* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    b[i] = twice(a[i]);
}

// CHECK-LABEL: // lambda,
// CHECK: b[i] = a[i] * factor;
void lambda(int n, const double* a, double* b, double factor) {
  const auto scaled = [factor](double x) { return x * factor; };
#pragma weft
  for (int i = 0; i < n; i++)
    b[i] = scaled(a[i]);
}

struct Scale {
  double factor;
  double operator()(double x) const { return x * factor; }
};

// CHECK-LABEL: // functor,
// CHECK: b[i] = a[i] * {{.*}}factor;
void functor(int n, const double* a, double* b, const Scale& scale) {
#pragma weft
  for (int i = 0; i < n; i++)
    b[i] = scale(a[i]);
}

static void add_to(double& target, double amount = 3) { target += amount; }

// CHECK-LABEL: // reference_and_default,
// CHECK: b[i] += 3.0;
void reference_and_default(int n, double* b) {
#pragma weft
  for (int i = 0; i < n; i++)
    add_to(b[i]);
}

// Each instantiation is lowered with its own types and constants.
// CHECK-LABEL: // instantiated,
// CHECK: a[i] = 2.0f;
// CHECK-LABEL: // instantiated,
// CHECK: a[i] = 5;
template <int Value, class T> void instantiated(int n, T* a) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] = Value;
}
template void instantiated<2>(int, float*);
template void instantiated<5>(int, int*);
