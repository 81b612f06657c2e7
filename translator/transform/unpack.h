// Compilers do not vectorise a loop that loads fields of several sizes from an array of structs.
#pragma once

#include "ir/walk.h"

namespace weft::transform {

// Splits a SIMD loop into strips, whose fields are first copied to arrays of their own.
ir::Block with_fields_unpacked(const ir::Stmt& loop);

} // namespace weft::transform
