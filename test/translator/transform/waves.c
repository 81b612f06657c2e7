// RUN: %weft --explain %s | FileCheck %s

// CHECK: :[[#@LINE+4]]: region
// CHECK: tiles shared with the launches around it
// CHECK: tiles shared with the launches around it
void two_fields(int n, int steps, float e[n][n], float h[n][n], float c[n][n]) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++)
        e[i][j] += c[i][j] * (h[i][j] - h[i - 1][j]);
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < n; j++)
        h[i][j] += e[i + 1][j] - e[i][j > 0 ? j - 1 : 0];
  }
}

// CHECK: :[[#@LINE+3]]: region
// CHECK: tiles shared with the launches around it
void clamped(int n, int steps, double* u, double* v) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      v[i] = u[i > 0 ? i - 1 : 0] + u[i < n - 1 ? i + 1 : n - 1];
    double* done = u;
    u = v;
    v = done;
  }
}

// The first element needs the last.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: tiles shared with the launches around it
void periodic(int n, int steps, double* u, double* v) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      v[i] = u[i > 0 ? i - 1 : n - 1] + u[i];
    double* done = u;
    u = v;
    v = done;
  }
}

// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: tiles shared with the launches around it
void transposed(int n, int steps, double u[n][n], double v[n][n]) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        v[i][j] = u[j][i] + 1;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        u[i][j] = v[j][i] * 2;
  }
}

// CHECK: :[[#@LINE+3]]: region
// CHECK: SIMD lanes along 'lane'
void in_place(int n, double u[n][n]) {
#pragma weft
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      u[i][j] = (u[i - 1][j] + u[i][j - 1] + u[i + 1][j] + u[i][j + 1]) / 4;
}

// A copy of the tile would store elements that the program does not.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: SIMD lanes along 'lane'
void masked(int n, double u[n][n], int mask[n][n]) {
#pragma weft
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      if (mask[i][j])
        u[i][j] = (u[i - 1][j] + u[i][j - 1]) / 2;
}

// CHECK: :[[#@LINE+3]]: region
// CHECK: on transposed copies
void lines(int n, double u[n][n]) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++)
      u[i][j] += u[i][j - 1] / 2;
}

// The gaps belong to others.
// CHECK: :[[#@LINE+3]]: region
// CHECK-NOT: on transposed copies
void every_other(int n, double u[n][n]) {
#pragma weft
  for (int i = 0; i < n; i++)
    for (int j = 2; j < n; j += 2)
      u[i][j] += u[i][j - 2] / 2;
}

// CHECK: :[[#@LINE+3]]: region
// CHECK: threads over 'z', SIMD lanes along 'x', tiles shared with the launches around it
void typed_backwards(int n, int steps, float u[n][n][n], float v[n][n][n]) {
#pragma weft
  for (int t = 0; t < steps; t++) {
    for (int x = 1; x < n; x++)
      for (int y = 1; y < n; y++)
        for (int z = 1; z < n; z++)
          v[z][y][x] = u[z - 1][y][x] + u[z][y - 1][x] + u[z][y][x - 1];
    for (int x = 1; x < n; x++)
      for (int y = 1; y < n; y++)
        for (int z = 1; z < n; z++)
          u[z][y][x] = v[z - 1][y][x] + v[z][y - 1][x] + v[z][y][x - 1];
  }
}
