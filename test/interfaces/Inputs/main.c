// Has no region. Prints "last: 2997".
#include "scale.h"

#include <stdio.h>

int main(void) {
  static double a[1000];
  for (int i = 0; i < 1000; i++)
    a[i] = i;
  scale(a, 1000);
  printf("last: %g\n", a[999]);
}
