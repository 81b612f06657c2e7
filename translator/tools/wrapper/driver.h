#pragma once

#include "command_line.h"

namespace weft::wrapper {

// Builds each source that has a region, and leaves the rest of the command to the compiler.
void drive(const CommandLine& line, const std::string& prefix);

} // namespace weft::wrapper
