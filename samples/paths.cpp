// The shortest routes between all pairs of towns, by Floyd and Warshall's algorithm.
// Usage: paths [TOWNS]

#include "sample.h"

#include <algorithm>
#include <vector>

using Distances = std::vector<std::vector<int>>;

constexpr int unreachable = 1'000'000'000; // Twice this still fits an int.

void shorten(Distances& distance) {
  const int n = static_cast<int>(distance.size());
#pragma weft
  for (int via = 0; via < n; via++)
    for (int from = 0; from < n; from++)
      for (int to = 0; to < n; to++)
        distance[from][to] = std::min(distance[from][to], distance[from][via] + distance[via][to]);
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1, 120, 46340);
  Distances distance(n, std::vector<int>(n, unreachable));
  Random random;
  for (int town = 0; town < n; town++) {
    for (int road = 0; road < 4; road++) {
      const int neighbour = static_cast<int>(random.between(0, n));
      distance[town][neighbour] = static_cast<int>(random.between(1, 100));
    }
    distance[town][town] = 0;
  }

  const Stopwatch stopwatch;
  shorten(distance);
  stopwatch.report();

  long long routes = 0, total = 0;
  int longest = 0;
  for (const auto& row : distance)
    for (const int length : row)
      if (length < unreachable) {
        routes++;
        total += length;
        longest = std::max(longest, length);
      }
  std::printf("routes: %lld\ntotal length: %lld\nlongest: %d\n", routes, total, longest);
}
