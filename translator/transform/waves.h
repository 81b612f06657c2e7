// Finds the kernels that the runtime may tile in time: those that use only elements near the ones that they store.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

// The arrays' dimensions along which one wave runs.
struct Wave {
  int number = 0;
  ir::ArraySet changing;
  std::array<std::map<ir::Array, std::size_t, ir::ById>, 2> dimensions;
};

// For the kernels that a block of the driver launches itself, and not from inner loops. Empty if they gain nothing.
std::optional<Wave> plan_wave(const analysis::Setting& setting, const ir::Block& launches, bool repeats,
                              const ir::Block& driver);

// If the kernel can take part, gives it a window and narrows the chunk to that.
void join_wave(const analysis::Setting& setting, const Wave& wave, ir::Kernel& kernel, ir::Stmt& chunk);

} // namespace weft::transform
