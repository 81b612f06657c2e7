#include "frontend/sites.h"

#include <clang/Lex/Lexer.h>

namespace weft::frontend {
namespace {

using clang::Lexer;
using clang::SourceLocation;

// Moves `end` out of its macro if nothing but a semicolon follows it there.
bool ends_macro(SourceLocation& end, const clang::SourceManager& sources, const clang::LangOptions& language) {
  if (Lexer::isAtEndOfMacroExpansion(end, sources, language, &end))
    return true;
  const SourceLocation spelling = sources.getSpellingLoc(end);
  const auto next = Lexer::findNextToken(spelling, sources, language);
  return next && next->is(clang::tok::semi) &&
         Lexer::isAtEndOfMacroExpansion(
             end.getLocWithOffset(
                 static_cast<int>(sources.getFileOffset(next->getLocation()) - sources.getFileOffset(spelling))),
             sources, language, &end);
}

// The first and the last token in the file's own text.
std::optional<Site> tokens_of(Statements statements, const clang::ASTContext& ast) {
  const clang::SourceManager& sources = ast.getSourceManager();
  SourceLocation begin = statements.front()->getBeginLoc(), end = statements.back()->getEndLoc();
  if ((begin.isMacroID() && !Lexer::isAtStartOfMacroExpansion(begin, sources, ast.getLangOpts(), &begin)) ||
      (end.isMacroID() && !ends_macro(end, sources, ast.getLangOpts())) ||
      sources.getFileID(begin) != sources.getFileID(end))
    return std::nullopt;
  return Site{begin, end};
}

bool ends_in_expression(const clang::Stmt* statement) {
  if (llvm::isa<clang::CompoundStmt>(statement))
    return false;
  const std::vector<const clang::Stmt*> inner = substatements(statement);
  return inner.empty() || ends_in_expression(inner.back());
}

} // namespace

std::optional<Site> site_of(Statements statements, const clang::ASTContext& ast, const Marks& marks) {
  const std::optional<Site> tokens = tokens_of(statements, ast);
  if (!tokens)
    return std::nullopt;
  auto [begin, end] = *tokens;
  const clang::SourceManager& sources = ast.getSourceManager();
  for (const Directive* directive : llvm::reverse(marks.before(statements.front())))
    if (const SourceLocation start = sources.getExpansionLoc(directive->begin);
        directive->kind != Directive::Kind::Weft && sources.isBeforeInTranslationUnit(start, begin))
      begin = start;
  const char last = *sources.getCharacterData(end);
  const auto next = Lexer::findNextToken(end, sources, ast.getLangOpts());
  if (last != ';' && next && next->is(clang::tok::semi) && (last != '}' || ends_in_expression(statements.back())))
    end = next->getLocation();
  return Site{begin, Lexer::getLocForEndOfToken(end, 0, sources, ast.getLangOpts())};
}

std::optional<Site> site_of_operand(const clang::Expr& operand, const clang::ASTContext& ast) {
  std::optional<Site> site = tokens_of(&operand, ast);
  if (site)
    site->end = Lexer::getLocForEndOfToken(site->end, 0, ast.getSourceManager(), ast.getLangOpts());
  return site;
}

} // namespace weft::frontend
