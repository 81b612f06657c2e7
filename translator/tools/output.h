#pragma once

#include <llvm/Support/Error.h>
#include <map>
#include <string>
#include <vector>

namespace weft::tools {

// Writes all of the files, by name, or none.
llvm::Error write_files(const std::string& folder, const std::map<std::string, std::string>& files);

std::string depfile(const std::string& target, const std::vector<std::string>& dependencies);

} // namespace weft::tools
