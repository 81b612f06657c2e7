// Where subscripts or conditions depend on data, the entry runs just the part of the loops that computes them, to learn
// each array's span before anything is copied or stored.
#pragma once

#include "ir/stretch.h"

#include <functional>

namespace weft::transform {

// `body` is the stretch's before scheduling. Throws ir::Refusal if a span can be found in no way.
void add_inspector(const ir::Block& body, const std::function<bool(const ir::Stmt&)>& in_driver, ir::Stretch& stretch);

} // namespace weft::transform
