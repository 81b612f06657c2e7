// Time loops whose host statements use no array. More steps must move nothing but halos and partial sums.
// Usage: resident [STEPS]
#include "include/digest.h"

#include <math.h>
#include <stdlib.h>

enum { n = 22500 };

struct settings {
  int steps, verbose;
  double rate;
};

static double a[n], b[n];
static int neighbour[n];

static int smooth(const struct settings* settings, double* now, double* next) {
#pragma weft
  for (int t = 0;; t++) {
    double sum = 0;
    for (int i = 1; i < n - 1; i++)
      sum += next[i] = now[i] + settings->rate * (now[i - 1] - 2 * now[i] + now[i + 1]);
    if (settings->verbose)
      fprintf(stdout, "%d %.3f\n", t, fabs(sum));
    double* spare = now;
    now = next;
    next = spare;
    if (t + 1 == settings->steps)
      return t;
  }
}

// The inspector reads `from`, which no stretch changes.
static void gather(int steps, const int* from, const double* source, double* sum) {
  int t = 0;
#pragma weft
  do {
    for (int i = 0; i < n; i++)
      sum[i] += source[from[i]];
    puts("gathered");
    if (++t == steps)
      goto done;
  } while (t < 1000);
  puts("too many steps");
done:
  DIGEST("sum", sum, n);
}

int main(int argc, char** argv) {
  const struct settings settings = {argc > 1 ? atoi(argv[1]) : 6, 1, 0.25};
  for (int i = 0; i < n; i++) {
    a[i] = scrambled(i);
    neighbour[i] = (i + scrambled(i)) % n;
  }
  printf("last step %d\n", smooth(&settings, a, b));
  DIGEST("a", a, n);
  DIGEST("b", b, n);
  gather(settings.steps, neighbour, a, b);
  return 0;
}
