#pragma once

#include <llvm/ADT/StringRef.h>

namespace weft::wrapper {

// Whether a preprocessor's output marks a region. There every pragma, even a _Pragma, has a line of its own.
bool marks_region(llvm::StringRef preprocessed);

} // namespace weft::wrapper
