#include "device/gemm.h"

#include "core/policy.h"

#include <algorithm>
#include <climits>
#include <cmath>

namespace weft {
namespace {

struct Block {
  char* data;
  Index rows, columns, row_stride, column_stride;

  [[nodiscard]] Block transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  // Nothing unless the block is column-major. The stride of a dimension of one element does not matter.
  [[nodiscard]] std::optional<int> leading_dimension() const {
    const Index leading = columns == 1 ? rows : column_stride;
    if ((row_stride != 1 && rows != 1) || leading < rows || std::max(leading, columns) > INT_MAX)
      return std::nullopt;
    return static_cast<int>(leading);
  }

  [[nodiscard]] std::optional<Gemm::Factor> factor() const {
    if (const std::optional<int> leading = leading_dimension())
      return Gemm::Factor{data, *leading, false};
    if (const std::optional<int> leading = transposed().leading_dimension())
      return Gemm::Factor{data, *leading, true};
    return std::nullopt;
  }
};

} // namespace

bool is_for_library(const Product& product, Range rows, bool forced) {
  return product.alpha != 0 && std::isfinite(product.alpha) &&
         suits_library(rows.size(), product.columns.size(), product.depth.size(), forced);
}

std::optional<Gemm> gemm_for(const ProductInMemory& operands, Range rows, Range columns) {
  if (operands.type != Type::f32 && operands.type != Type::f64)
    return std::nullopt;
  const Index size = operands.type == Type::f32 ? sizeof(float) : sizeof(double);
  const auto block = [&](char* origin, const Matrix& matrix, Range down, Range across) {
    const Index first = matrix.offset + down.begin * matrix.row_stride + across.begin * matrix.column_stride;
    return Block{origin + first * size, down.size(), across.size(), matrix.row_stride, matrix.column_stride};
  };
  const Product& product = operands.product;
  Block c = block(operands.c, product.c, rows, columns);
  Block a = block(operands.a, product.a, rows, product.depth);
  Block b = block(operands.b, product.b, product.depth, columns);
  if (!c.leading_dimension()) { // A row-major c is the column-major product of the transposes, in the other order.
    c = c.transposed();
    a = std::exchange(b, a.transposed()).transposed();
  }
  const std::optional<Gemm::Factor> result = c.factor(), left = a.factor(), right = b.factor();
  if (!result || result->transposed || !left || !right)
    return std::nullopt;
  return Gemm{operands.type,
              static_cast<int>(c.rows),
              static_cast<int>(c.columns),
              static_cast<int>(a.columns),
              product.alpha,
              *result,
              *left,
              *right};
}

} // namespace weft
