// One array passed as both input and output: parallel where no iteration can tell, and in order where one can.
#include <stdio.h>

enum { count = 1003 };

static void blend(int n, const double* x, const double* y, double* out) {
#pragma weft
  for (int i = 0; i < n; i++)
    out[i] = 2 * x[i] + y[i];
}

static void shift(int n, const double* x, double* out) {
#pragma weft // Its only call overlaps, so the original runs.
  for (int i = 1; i < n; i++)
    out[i] = x[i - 1] + 1;
}

static void read_after_store(int n, const double* x, double* out, double* copy) {
#pragma weft // The second statement would see the first one's store.
  for (int i = 0; i < n; i++) {
    out[i] = x[i] + 1;
    copy[i] = x[i];
  }
}

static void repeated(int n, const double* x, double* out) {
#pragma weft // Each round would see the one before.
  for (int round = 0; round < n % 10; round++)
    for (int i = 0; i < n; i++)
      out[i] = x[i] + 1;
}

static void show(const double* values) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += values[i] * (1 + i % 17);
  printf("%.12g\n", sum);
}

int main(void) {
  static double a[count], b[count];
  for (int i = 0; i < count; i++) {
    a[i] = i % 13;
    b[i] = i % 7;
  }
  blend(count, a, b, a);
  blend(count, b, b, b);
  show(a);
  show(b);
  read_after_store(count, a, a, b);
  show(b);
  repeated(count, a, a);
  show(a);
  shift(count, a, a);
  show(a);
}
