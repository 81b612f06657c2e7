// scripts/bench puts this in place of the function of the same name in ../dot.cpp.

double dot(const double* x, const double* y, int n) {
  double sum = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}
