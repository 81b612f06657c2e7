// RUN: %weft --print-after=schedule %s | FileCheck %s

// CHECK-LABEL: // sums,
// CHECK: // kernel{{.*}}sum of s
// CHECK-LABEL: // sums,
// CHECK: // kernel{{.*}}sum of s
// CHECK-LABEL: // sums,
// CHECK: // kernel{{.*}}sum of s
double sums(int n, const double* a, double s) {
#pragma weft
  for (int i = 0; i < n; i++)
    s += a[i];
#pragma weft
  for (int i = 0; i < n; i++)
    s = a[i] + s - 1;
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      s -= a[i];
    else
      s++;
  return s;
}

// CHECK-LABEL: // several,
// CHECK: // kernel
// CHECK-DAG: product of p
// CHECK-DAG: xor of x
// CHECK-DAG: last value of last
unsigned several(int n, const unsigned* a, unsigned p, unsigned x, unsigned last) {
#pragma weft
  for (int i = 0; i < n; i++) {
    p *= a[i];
    x ^= a[i];
    if (a[i] == 0)
      last = i;
  }
  return p + x + last;
}

double fmax(double, double);

// CHECK-LABEL: // maxima,
// CHECK: // kernel{{.*}}maximum of m
// CHECK-LABEL: // maxima,
// CHECK: // kernel{{.*}}maximum of m
// CHECK-LABEL: // maxima,
// CHECK: // kernel{{.*}}maximum of m
double maxima(int n, const double* a, double m) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (m < a[i])
      m = a[i];
#pragma weft
  for (int i = 0; i < n; i++)
    m = m > a[i] ? m : a[i];
#pragma weft
  for (int i = 0; i < n; i++)
    m = fmax(a[i], m);
  return m;
}

// CHECK-LABEL: // argmin,
// CHECK: // kernel{{.*}}minimum{{.*}}position
int argmin(int n, const double* a, double m, int at) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i] <= m) {
      at = i;
      m = a[i];
    }
  return at;
}

// CHECK-LABEL: // histogram,
// CHECK: // kernel{{.*}}into counts
void histogram(int n, const unsigned char* a, int* counts) {
#pragma weft
  for (int i = 0; i < n; i++)
    counts[a[i]]++;
}

// The sign of a term depends on how many follow it.
// CHECK-LABEL: // alternating,
// CHECK-NOT: // kernel
double alternating(int n, const double* a, double s) {
#pragma weft
  for (int i = 0; i < n; i++)
    s = a[i] - s;
  return s;
}

// Each step rounds towards zero.
// CHECK-LABEL: // truncating,
// CHECK-NOT: // kernel
int truncating(int n, const double* a, int s) {
#pragma weft
  for (int i = 0; i < n; i++)
    s += a[i];
  return s;
}

// Whether a term is added depends on the sum so far.
// CHECK-LABEL: // saturating,
// CHECK-NOT: // kernel
int saturating(int n, const int* a, int s) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (s < 1000)
      s += a[i];
  return s;
}

// Sums and products do not commute with each other.
// CHECK-LABEL: // two_operators,
// CHECK-NOT: // kernel
double two_operators(int n, const double* a, double s) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i] > 0)
      s += a[i];
    else
      s *= a[i];
  return s;
}

// What is kept is not what was compared.
// CHECK-LABEL: // other_candidate,
// CHECK-NOT: // kernel
double other_candidate(int n, const double* a, double m) {
#pragma weft
  for (int i = 0; i < n; i++)
    if (a[i] > m)
      m = a[i] + 1;
  return m;
}

// A bin's count is used before it is final.
// CHECK-LABEL: // ranks_in_bins,
// CHECK: // kernel: a check for collisions in 'counts'
// CHECK-NOT: sums into counts{{$}}
void ranks_in_bins(int n, const unsigned char* a, int* counts, int* rank) {
#pragma weft
  for (int i = 0; i < n; i++)
    rank[i] = counts[a[i]]++;
}
