// scripts/bench puts this in place of the function of the same name in ../adi.cpp.

void diffuse(Grid& u, const Grid& r, int steps) {
  const int n = u.n;
  Grid half(n);
  std::vector<double> upper(n), right(n); // What Thomas's algorithm leaves of a line's system.
#pragma omp parallel firstprivate(upper, right)
  for (int t = 0; t < steps; t++) {
#pragma omp for schedule(static)
    for (int i = 1; i < n - 1; i++) {
      upper[0] = right[0] = 0;
      for (int j = 1; j < n - 1; j++) {
        const double source = u(i, j) + r(i, j) * (u(i - 1, j) - 2 * u(i, j) + u(i + 1, j));
        const double pivot = 1 / (1 + 2 * r(i, j) + r(i, j) * upper[j - 1]);
        upper[j] = -r(i, j) * pivot;
        right[j] = (source + r(i, j) * right[j - 1]) * pivot;
      }
      for (int j = n - 2; j >= 1; j--)
        half(i, j) = right[j] - upper[j] * half(i, j + 1);
    }
#pragma omp for schedule(static)
    for (int j = 1; j < n - 1; j++) {
      upper[0] = right[0] = 0;
      for (int i = 1; i < n - 1; i++) {
        const double source = half(i, j) + r(i, j) * (half(i, j - 1) - 2 * half(i, j) + half(i, j + 1));
        const double pivot = 1 / (1 + 2 * r(i, j) + r(i, j) * upper[i - 1]);
        upper[i] = -r(i, j) * pivot;
        right[i] = (source + r(i, j) * right[i - 1]) * pivot;
      }
      for (int i = n - 2; i >= 1; i--)
        u(i, j) = right[i] - upper[i] * u(i + 1, j);
    }
  }
}
