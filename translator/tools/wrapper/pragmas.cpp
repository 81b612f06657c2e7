#include "pragmas.h"

#include <llvm/ADT/StringExtras.h>

namespace weft::wrapper {

bool marks_region(llvm::StringRef preprocessed) {
  for (llvm::StringRef line : llvm::split(preprocessed, '\n')) {
    line = line.ltrim();
    if (!line.consume_front("#pragma"))
      continue;
    const llvm::StringRef name = line.ltrim().take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (name == "weft" || name == "scop")
      return true;
  }
  return false;
}

} // namespace weft::wrapper
