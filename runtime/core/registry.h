// The stretches that the program has announced.
#pragma once

#include <weft/entry.h>

namespace weft {

// The ranks start to serve, so those announced from now on are known to this process alone.
void close_registry();

// Null unless every rank knows it.
const Stretch* find_shared_stretch(unsigned long long hash);

// Null if no stretch has CUDA kernels.
decltype(Stretch::open_cuda) any_cuda_opener();

} // namespace weft
