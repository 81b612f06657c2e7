// The text of statements, for wrapping other text around it.
#pragma once

#include "frontend/regions.h"

namespace weft::frontend {

struct Site {
  clang::SourceLocation begin, end;

  bool operator==(const Site&) const = default;
  bool operator<(const Site& other) const { return std::pair(begin, end) < std::pair(other.begin, other.end); }
};

// With the last semicolon, and the pragmas that belong to the first statement. Nothing if they are part of a macro.
std::optional<Site> site_of(Statements statements, const clang::ASTContext& ast, const Marks& marks);
std::optional<Site> site_of_operand(const clang::Expr& operand, const clang::ASTContext& ast);

} // namespace weft::frontend
