// If-conversion for calls. A vector function takes all lanes, so compilers give up on a loop that calls one in a
// branch.
#pragma once

#include "ir/walk.h"

namespace weft::transform {

// Makes the calls in a SIMD loop's body unconditional. Loads and stores keep their conditions.
void speculate_calls(ir::Block& body);

// Whether it calls a function that costs far more than a division.
bool has_costly_call(ir::Stmts stmts);

} // namespace weft::transform
