// Starts a call's driver, on every rank that takes part.
#pragma once

#include "core/policy.h"
#include "core/stats.h"

#include <span>

namespace weft {

// On the program's thread. The tally covers all ranks if WEFT_STATS is set. The call runs where earlier ones of
// its scope left their arrays, if it can, and `placement` then becomes that place.
Tally dispatch(Call& call, Placement& placement, void* scalars);

// On a serving rank: takes part in the call that rank 0 has dispatched.
void follow_order(std::span<const char> order);

} // namespace weft
