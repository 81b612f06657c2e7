// What the translator and the runtime must agree on about a GPU block.
#pragma once

namespace weft {

// The most threads in one. Kernels size their shared arrays by it. Every block shape is a power of two.
inline constexpr unsigned max_block_threads = 256;

} // namespace weft
