// WEFT_VERIFY: a call's results are put aside, and weft_compare() checks them against the original loops'.
#pragma once

#include "core/call.h"

namespace weft {

// Before the run: saves everything that it may write.
void begin_verification(const Call& call);

// After the run: exchanges the results with what was saved.
void put_results_aside();

} // namespace weft
