// Products in each storage order. Their numbers are whole, so the results are exact.
#include "kernels.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

namespace weft::test {
namespace {

WEFT_TEST_STRETCH(multiplying, 100) {
  const Product& p = scalars.product;
  const Index columns = p.columns.end;
  Step step(run, product, {0, scalars.n}, much_work);
  step.modify(p.c.array, any_element);
  step.fetch(p.a.array, any_element);
  step.fetch(p.b.array, any_element);
  step.spread(columns);
  step.multiply(p, p.c.array, p.a.array, p.b.array, p.c.row_stride, p.c.column_stride, p.a.row_stride,
                p.a.column_stride, p.b.row_stride, p.b.column_stride, columns, p.depth.end, p.alpha);
}

constexpr Index m = 203, n = 190, depth = 170;

// Checks the result, and returns whether this rank's CPU ran the kernel.
bool falls_back(int transposes, double alpha = 2, Index spacing = 1) {
  const auto matrix = [&](int id, Index rows, Index columns) {
    return transposes >> id & 1 ? Matrix{{id}, 0, spacing, (rows + 3) * spacing}
                                : Matrix{{id}, 0, (columns + 3) * spacing, spacing};
  };
  Scalars scalars{m};
  const Product& p =
      scalars.product = {matrix(0, m, n), matrix(1, m, depth), matrix(2, depth, n), {0, n}, {0, depth}, alpha};
  const Index size = (m + 3) * (m + 3) * spacing;
  std::vector<double> c = numbers(size), a = numbers(size, 1), b = numbers(size, 2), expected = c;
  const auto at = [](const Matrix& of, Index i, Index j) { return i * of.row_stride + j * of.column_stride; };
  for (Index i = 0; i < m; i++)
    for (Index j = 0; j < n; j++)
      for (Index k = 0; k < depth; k++)
        expected[at(p.c, i, j)] += alpha * a[at(p.a, i, k)] * b[at(p.b, k, j)];

  cpu_product_calls = 0;
  Entry entry(multiplying, {much_work, much_work});
  entry.array("c", c.data(), {}, Access::write).touches({0}, {size - 1});
  entry.array("a", a.data(), {}, Access::read).touches({0}, {size - 1});
  entry.array("b", b.data(), {}, Access::read).touches({0}, {size - 1});
  EXPECT_EQ(entry.run(&scalars), WEFT_DONE);
  EXPECT_TRUE(c == expected) << "transposes " << transposes;
  return cpu_product_calls > 0;
}

bool is_automatic() { return std::getenv("WEFT_BACKEND") == nullptr; }
bool is_on_cpu() { return is_automatic() || std::getenv("WEFT_BACKEND") == std::string("cpu"); }

// Asked after a product, so that Weft is the first to load it.
bool has_blas() { return dlopen("libopenblas.so.0", RTLD_LAZY) != nullptr; }

TEST(Product, TakesEveryStorageOrder) {
  for (int transposes = 0; transposes < 8; transposes++) {
    const bool fell_back = falls_back(transposes);
    EXPECT_EQ(fell_back, is_automatic() || (is_on_cpu() && !has_blas())); // It is too small to pay for loading BLAS.
  }
}

TEST(Product, FallsBackToTheKernel) {
  EXPECT_EQ(falls_back(0, 0), is_on_cpu());
  EXPECT_EQ(falls_back(0, 2, 2), is_on_cpu());
}

} // namespace
} // namespace weft::test
