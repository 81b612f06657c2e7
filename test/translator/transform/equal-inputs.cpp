// RUN: %weft --print-after=delinearise %s | FileCheck %s
#include <utility>
#include <vector>

struct Grid {
  int n;
  std::vector<float> cells;
  float& operator()(int y, int x) { return cells[y * n + x]; }
};

// Grids that trade places are assumed to be equally wide, so all of their subscripts get the same rows.
// CHECK-LABEL: // rotated,
// CHECK: next_cells[y][x] = now_cells[y - 1][x] - old_cells[y][x];
void rotated(Grid& old, Grid& now, Grid& next, int n, int steps) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < n; y++)
      for (int x = 0; x < n; x++)
        next(y, x) = now(y - 1, x) - old(y, x);
    std::swap(old, now);
    std::swap(now, next);
  }
}

// A grid that is not swapped keeps its own width.
// CHECK-LABEL: // one_apart,
// CHECK: next_cells[y][x] = now_cells[y - 1][x] + source_cells[y * source_n + x];
void one_apart(Grid& source, Grid& now, Grid& next, int n, int steps) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < n; y++)
      for (int x = 0; x < n; x++)
        next(y, x) = now(y - 1, x) + source(y, x);
    std::swap(now, next);
  }
}
