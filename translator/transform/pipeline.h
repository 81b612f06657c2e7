#pragma once

#include "ir/stretch.h"

#include <functional>

namespace weft::transform {

using Observer = std::function<void(std::string_view pass, const ir::Stretch&)>;

// Runs every pass, and calls `observe` after each. Throws ir::Refusal.
void compile(ir::Stretch& stretch, const Observer& observe);

std::vector<std::string_view> pass_names();
std::string isl_version_text();

} // namespace weft::transform
