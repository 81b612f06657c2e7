// scripts/bench puts this in place of the function of the same name in ../symmetric.cpp.

#include <cblas.h>

void multiply(const double* a, const double* x, double* y, int n) {
  cblas_dsymv(CblasRowMajor, CblasLower, n, 1, a, n, x, 1, 0, y, 1);
}
