// Prints one number for a whole array, weighted so that a misplaced element shows.
#pragma once

#include <stdio.h>

#define DIGEST(label, elements, count)                                                                                 \
  do {                                                                                                                 \
    long double digest = 0;                                                                                            \
    for (long position = 0; position < (long)(count); position++)                                                      \
      digest += (long double)(elements)[position] * (1 + position % 251);                                              \
    printf("%s %.12Le\n", label, digest);                                                                              \
  } while (0)

// Small whole numbers in no order, from 0 to 100. Sums of them are exact in any order.
static inline int scrambled(int position) { return (int)((position * 2654435761U >> 7) % 101); }
