// Which memory, of what could be a stretch's array, code on the host may use. The answer errs on the safe side.
#pragma once

#include "frontend/regions.h"

namespace weft::frontend {

// An object that can be named before the code runs, such as `this->steps`. Whether it lies inside an array shows only
// at run time. Scalar variables are not listed: the runtime never leaves so small an array away.
struct UsedObject {
  std::string name;
  std::string pointer; // The one that the name follows, which may be null. Empty if there is none.

  auto operator<=>(const UsedObject&) const = default;
};

// Nothing if the code may use any memory. Null statements are skipped.
std::optional<std::set<UsedObject>> objects_used_by(Statements code, const clang::ASTContext& ast);

// Whether its variables have no destructor, and are too small for the runtime to leave them away as arrays.
bool ends_unnoticed(const clang::DeclStmt& declaration, const clang::ASTContext& ast);

} // namespace weft::frontend
