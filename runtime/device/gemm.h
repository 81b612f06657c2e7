// From a Product to the arguments of a column-major GEMM, as both BLAS and cuBLAS take them.
#pragma once

#include <optional>
#include <weft/entry.h>

namespace weft {

// A product, and the address of element 0 of each of its arrays, on the host or on a device.
struct ProductInMemory {
  Product product;
  Type type;
  char *c, *a, *b;
};

// c = alpha * op(a) * op(b) + c, where c is m by n.
struct Gemm {
  struct Factor {
    char* data;
    int leading_dimension;
    bool transposed;
  };

  Type type; // f32 or f64.
  int m, n, k;
  double alpha;
  Factor c, a, b;
};

// Whether to try a library for these rows. Libraries skip the product if alpha is 0, and apply it once for each sum, so
// they would treat NaN and infinity differently from the loops.
bool is_for_library(const Product& product, Range rows, bool forced);

// One block of c. Nothing if the type or the strides do not fit.
// If a block fits, so does every block inside it.
std::optional<Gemm> gemm_for(const ProductInMemory& operands, Range rows, Range columns);

} // namespace weft
