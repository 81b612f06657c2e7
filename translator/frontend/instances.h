// Tells a template's instantiations apart in the rewritten file, where all of them share the text of one call.
#pragma once

#include "frontend/regions.h"

namespace weft::frontend {

// One property of an instantiation, as two C++ expressions that are equal in that instantiation alone.
struct Trait {
  std::string inside;  // In terms of the template's parameters.
  std::string outside; // Valid at the end of the file; empty if the argument has no name there.
};

struct Identity {
  std::vector<Trait> traits;
  std::vector<const clang::CXXRecordDecl*> numbered_lambdas; // Their traits rely on `numbering_call`.
};

// Without `marks`, the types of lambdas have no name.
Identity identify(const clang::FunctionDecl& function, const Marks* marks);

// Whether the traits that can be tested prove that a call is not from `other`.
bool rules_out(const Identity& identity, const Identity& other);

// The function to wrap around a lambda expression, so that its type can be recognised.
std::string numbering_call(const clang::CXXRecordDecl& lambda, const Marks& marks);

} // namespace weft::frontend
