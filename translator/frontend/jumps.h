// Turns break, continue and return into structured control flow. Until then, `flag = true` stands for the jump.
#pragma once

#include "ir/stmt.h"

namespace weft::frontend {

bool always_jumps(const ir::Block& block, const ir::Var& flag);

// Makes sure that nothing in the block runs once the flag is set.
void structure_jumps(ir::Block& block, const ir::Var& flag);

} // namespace weft::frontend
