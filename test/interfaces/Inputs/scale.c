#include "scale.h"

void scale(double* a, int n) {
#pragma weft
  for (int i = 0; i < n; i++)
    a[i] = FACTOR * a[i];
}
