// From the user's compiler flags to a command that Clang can parse the file with.
#pragma once

#include "frontend/frontend.h"

#include <llvm/Support/Error.h>

namespace weft::tools {

// The flags come from the compilation database in `build_folder`, if there is one, followed by `flags`.
llvm::Expected<frontend::Request> request_for(const std::string& source, const std::string& build_folder,
                                              const std::vector<std::string>& flags);

} // namespace weft::tools
