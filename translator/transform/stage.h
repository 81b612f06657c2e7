// Transposed copies, for SIMD lanes that would otherwise each walk along a row of their own.
#pragma once

#include "analysis/parallelism.h"

namespace weft::transform {

struct Staging {
  ir::Block declarations; // Once for all strips.
  ir::Block before, after;
};

// `lanes` is a parallel loop over one strip of at most `width` iterations. Its body is changed to use the copies.
// Arrays that it uses irregularly stay where they are.
Staging stage_rows(const analysis::Setting& setting, ir::Stmt& lanes, std::int64_t width);

} // namespace weft::transform
