// scripts/bench puts this in place of the function of the same name in ../wave.cpp.

void propagate(Field& previous, Field& current, Field& next, const Field& courant2, int steps) {
  const int n = current.size();
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for schedule(static)
    for (int z = 2; z < n - 2; z++)
      for (int y = 2; y < n - 2; y++)
#pragma omp simd
        for (int x = 2; x < n - 2; x++)
          next(z, y, x) = 2 * current(z, y, x) - previous(z, y, x) + courant2(z, y, x) * laplacian(current, z, y, x);
    std::swap(previous, current);
    std::swap(current, next);
  }
}
