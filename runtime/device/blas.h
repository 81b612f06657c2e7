// Matrix products by OpenBLAS, which runs single-threaded on each of the pool's threads.
#pragma once

#include "device/gemm.h"

namespace weft {

// Whether it ran on several threads. Nothing if there is no BLAS, or the product does not fit it.
std::optional<bool> multiply_with_blas(const ProductInMemory& operands, Range rows, int threads, bool forced);

} // namespace weft
