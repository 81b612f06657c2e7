// Compilers may order the members of a closure differently where it captures by default. The rewritten file lists the
// captures, which fixes their order.
#pragma once

#include "frontend/regions.h"

namespace weft::frontend {

// Whether its text is the user's, and the macros that it passes through would treat a longer text just the same.
bool can_be_edited(const clang::LambdaExpr& lambda, const clang::SourceManager& sources);

bool has_unsure_layout(const clang::CXXRecordDecl& closure);

// What the default captures, as a capture list would spell it.
std::vector<std::string> implicit_captures(const clang::LambdaExpr& lambda);

// Whether one list is right for every instantiation and macro expansion of the lambda's text.
bool can_list_captures(const clang::CXXRecordDecl& closure, const Marks& marks);

} // namespace weft::frontend
