// Spellings that every generated C or C++ file shares.
#pragma once

#include "ir/stretch.h"

namespace weft::ir {

std::string c_type(Type type);
// The type of an entry function's parameter, in the part of the language that C and C++ share.
std::string parameter_type(const Argument& argument);
std::string c_string_literal(std::string_view text);
// Whether the runtime's maths.h has this Call's function in a form for SIMD loops.
bool has_vector_version(const Node& call);
// Text that is safe after `//`.
std::string comment_text(std::string_view text);
// Letters, digits and single underscores, starting with a letter.
std::string identifier_from(std::string_view text);

} // namespace weft::ir
