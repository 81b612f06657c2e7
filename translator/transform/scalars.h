// Clean-ups of scalar code that several passes use.
#pragma once

#include "ir/walk.h"

namespace weft::transform {

// Declares each scalar in the innermost block that needs it, and anew wherever it gets an unrelated value.
void localise(ir::Block& block, const ir::VarSet& live_after);

void remove_dead_code(ir::Block& block, ir::VarSet live_after);

// Replaces the temporaries that hold a subscript by its value, where the statements do not change that. Two uses of one
// element then look the same.
void spell_out_subscripts(ir::Block& block);

// Only what the final values of `wanted` depend on. Nothing is stored, except in local arrays and in `arrays`.
ir::Block slice(ir::Block block, ir::VarSet wanted, ir::ArraySet arrays = {});

} // namespace weft::transform
