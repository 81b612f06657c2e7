// scripts/bench puts this in place of the function of the same name in ../product.cpp.

#include <cblas.h>

template <typename Real> void multiply(const Real* a, const Real* b, Real* c, int n) {
  if constexpr (sizeof(Real) == sizeof(float))
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
  else
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
}
