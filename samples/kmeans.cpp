// Lloyd's algorithm groups points around centres.
// Usage: kmeans [POINTS [CLUSTERS [ITERATIONS [DIMENSIONS]]]]

#include "sample.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

struct Clustering {
  int clusters, dimensions;
  std::vector<double> centres; // A row for each cluster.
  std::vector<int> labels;     // The cluster of each point.
  double inertia = 0;          // The sum of the squared distances from points to their centres.
};

inline double squared_distance(const double* a, const double* b, int dimensions) {
  double sum = 0;
  for (int d = 0; d < dimensions; d++)
    sum += (a[d] - b[d]) * (a[d] - b[d]);
  return sum;
}

void refine(const std::vector<double>& points, Clustering& model, int iterations) {
  const int n = static_cast<int>(model.labels.size()), k = model.clusters, dimensions = model.dimensions;
  std::vector<double> sums(k * dimensions);
  std::vector<int> members(k);
#pragma weft
  for (int iteration = 0; iteration < iterations; iteration++) {
    std::fill(sums.begin(), sums.end(), 0.0);
    std::fill(members.begin(), members.end(), 0);
    double inertia = 0;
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
      members[nearest]++;
      for (int d = 0; d < dimensions; d++)
        sums[nearest * dimensions + d] += points[i * dimensions + d];
    }
    for (int c = 0; c < k; c++)
      if (members[c] > 0)
        for (int d = 0; d < dimensions; d++)
          model.centres[c * dimensions + d] = sums[c * dimensions + d] / members[c];
    model.inertia = inertia;
  }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 5000, 10'000'000);
  const int clusters = size_argument(argc, argv, 2, std::min(n, 10), n);
  const int iterations = size_argument(argc, argv, 3, 5);
  const int dimensions = size_argument(argc, argv, 4, 16, 200);
  std::vector<double> points(n * dimensions);
  Random().fill(points, 0, 1);
  Clustering model{clusters, dimensions, {points.begin(), points.begin() + clusters * dimensions}, std::vector<int>(n)};

  const Stopwatch stopwatch;
  refine(points, model, iterations);
  stopwatch.report();

  std::printf("inertia: %.10g\n", model.inertia);
  std::printf("sum of the centres: %.10g\n", std::accumulate(model.centres.begin(), model.centres.end(), 0.0));
  std::printf("points in the first cluster: %td\n", std::count(model.labels.begin(), model.labels.end(), 0));
}
