// Containers and classes become plain arrays.
// RUN: %weft --print-after=schedule %s -- -std=c++20 -Werror | FileCheck %s
#include <array>
#include <complex>
#include <memory>
#include <span>
#include <vector>

// CHECK-LABEL: // range_for,
// CHECK: // kernel
// CHECK-NEXT: for (Index [[K:[a-zA-Z_0-9]+]] = 0;
// CHECK-NEXT: values{{.*}}[[[K]]] += 1.0;
void range_for(std::vector<double>& values) {
#pragma weft
  for (double& value : values)
    value += 1;
}

// CHECK-LABEL: // spans,
// CHECK: // kernel
// CHECK: to{{.*}}[i] = from{{.*}}[i + 2];
void spans(std::span<const double> from, std::span<double> to) {
#pragma weft
  for (std::size_t i = 0; i < to.size(); i++)
    to[i] = from.subspan(2)[i];
}

// CHECK-LABEL: // fixed_and_owned,
// CHECK: // kernel
// CHECK-NEXT: i < 40;
// CHECK-NEXT: owned{{.*}}[i] = fixed{{.*}}[i];
void fixed_and_owned(const std::array<int, 40>& fixed, std::unique_ptr<int[]>& owned) {
#pragma weft
  for (std::size_t i = 0; i < fixed.size(); i++)
    owned[i] = fixed[i];
}

// CHECK-LABEL: // nested,
// CHECK: // kernel
// CHECK: rows[i][j] = 0.0f;
void nested(std::vector<std::vector<float>>& rows) {
#pragma weft
  for (std::size_t i = 0; i < rows.size(); i++)
    for (std::size_t j = 0; j < rows[i].size(); j++)
      rows[i][j] = 0;
}

// CHECK-LABEL: // complex_parts,
// CHECK: // kernel
// CHECK: z[i].{{.*re_?}} =
// CHECK: z[i].{{.*im_?}} =
void complex_parts(int n, std::complex<double>* z) {
#pragma weft
  for (int i = 0; i < n; i++)
    z[i] = std::conj(z[i]);
}

class Grid {
public:
  double& operator()(int i, int j) { return cells_[i * width_ + j]; }
  void clear();

private:
  int height_, width_;
  std::vector<double> cells_;
};

// CHECK-LABEL: // clear,
// CHECK: // array {{cells_?}}[][{{width_?}}]
// CHECK: // kernel
// CHECK: {{cells_?}}[i][j] = 0.0;
void Grid::clear() {
#pragma weft
  for (int i = 0; i < height_; i++)
    for (int j = 0; j < width_; j++)
      (*this)(i, j) = 0;
}
