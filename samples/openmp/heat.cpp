// scripts/bench puts this in place of the function of the same name in ../heat.cpp.

void diffuse(std::vector<double>& u, std::vector<double>& next, int n, int steps) {
#pragma omp parallel
  {
    double* from = u.data();
    double* to = next.data();
    for (int t = 0; t < steps; t++) {
#pragma omp for schedule(static)
      for (int i = 1; i < n - 1; i++)
#pragma omp simd
        for (int j = 1; j < n - 1; j++)
          to[i * n + j] =
              0.25 * (from[(i - 1) * n + j] + from[(i + 1) * n + j] + from[i * n + j - 1] + from[i * n + j + 1]);
      std::swap(from, to);
    }
  }
  if (steps % 2 == 1)
    std::swap(u, next);
}
