// scripts/bench puts this in place of the function of the same name in ../kmeans.cpp.

void refine(const std::vector<double>& points, Clustering& model, int iterations) {
  const int n = static_cast<int>(model.labels.size()), k = model.clusters, dimensions = model.dimensions;
  std::vector<double> sums(k * dimensions);
  std::vector<int> members(k);
  for (int iteration = 0; iteration < iterations; iteration++) {
    std::fill(sums.begin(), sums.end(), 0.0);
    std::fill(members.begin(), members.end(), 0);
    double inertia = 0;
    double* sum = sums.data();
    int* count = members.data();
#pragma omp parallel for schedule(static) reduction(+ : inertia, sum[ : k * dimensions], count[ : k])
    for (int i = 0; i < n; i++) {
      int nearest = 0;
      double least = std::numeric_limits<double>::max();
      for (int c = 0; c < k; c++) {
        const double distance = squared_distance(&points[i * dimensions], &model.centres[c * dimensions], dimensions);
        if (distance < least) {
          least = distance;
          nearest = c;
        }
      }
      model.labels[i] = nearest;
      inertia += least;
      count[nearest]++;
      for (int d = 0; d < dimensions; d++)
        sum[nearest * dimensions + d] += points[i * dimensions + d];
    }
    for (int c = 0; c < k; c++)
      if (members[c] > 0)
        for (int d = 0; d < dimensions; d++)
          model.centres[c * dimensions + d] = sums[c * dimensions + d] / members[c];
    model.inertia = inertia;
  }
}
