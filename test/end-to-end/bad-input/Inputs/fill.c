// Usage: fill [LENGTH]. The tests expect the region on line 8.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const long n = argc > 1 ? atol(argv[1]) : 1000;
  double* a = calloc(n, sizeof *a);
#pragma weft
  for (long i = 0; i < n; i++)
    a[i] = a[i] + 2 * i;
  printf("finished with %g\n", a[n - 1]);
  free(a);
}
