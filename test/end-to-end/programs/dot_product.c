// A map and a reduction in C, over a length that no thread or rank count divides.
#include <stdio.h>

enum { n = 10007 };
static double x[n], y[n];

int main(void) {
  for (int i = 0; i < n; i++) {
    x[i] = 1.0 / (i + 1);
    y[i] = i % 17;
  }
#pragma weft
  for (int i = 0; i < n; i++)
    y[i] += 2.5 * x[i];

  double dot = 0;
#pragma weft
  for (int i = 0; i < n; i++)
    dot += x[i] * y[i];
  printf("%.10g %.10g\n", dot, y[n - 1]);
}
