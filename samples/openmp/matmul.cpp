// scripts/bench puts this in place of the function of the same name in ../matmul.cpp.

#include <algorithm>

void multiply(const std::vector<double>& a, const std::vector<double>& b, std::vector<double>& c, int n) {
  constexpr int tile = 64; // Rows of b that stay in the cache while a tile of c's rows uses them.
#pragma omp parallel for schedule(static)
  for (int first_i = 0; first_i < n; first_i += tile) {
    const int end_i = std::min(first_i + tile, n);
    std::fill(c.begin() + first_i * n, c.begin() + end_i * n, 0.0);
    for (int first_k = 0; first_k < n; first_k += tile)
      for (int i = first_i; i < end_i; i++)
        for (int k = first_k; k < std::min(first_k + tile, n); k++) {
          const double factor = a[i * n + k];
#pragma omp simd
          for (int j = 0; j < n; j++)
            c[i * n + j] += factor * b[k * n + j];
        }
  }
}
