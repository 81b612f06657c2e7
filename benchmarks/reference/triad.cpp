// scripts/bench puts this in place of the function of the same name in ../triad.cpp.

void triad(double* a, const double* b, const double* c, double factor, int n) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < n; i++)
    a[i] = b[i] + factor * c[i];
}
