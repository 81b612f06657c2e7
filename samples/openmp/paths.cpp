// scripts/bench puts this in place of the function of the same name in ../paths.cpp.

void shorten(Distances& distance) {
  const int n = static_cast<int>(distance.size());
#pragma omp parallel
  for (int via = 0; via < n; via++)
#pragma omp for schedule(static)
    for (int from = 0; from < n; from++)
      if (from != via) // The others read this row, which would not change.
#pragma omp simd
        for (int to = 0; to < n; to++)
          distance[from][to] = std::min(distance[from][to], distance[from][via] + distance[via][to]);
}
