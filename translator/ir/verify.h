#pragma once

#include "ir/stretch.h"

namespace weft::ir {

// Checks types and scopes. Throws std::logic_error, since a failure is a fault in the pass that just ran.
void verify(const Stretch& stretch);

} // namespace weft::ir
