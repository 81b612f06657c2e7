#include "frontend/captures.h"

#include <llvm/ADT/StringExtras.h>

namespace weft::frontend {
namespace {

using clang::SourceLocation;

// The whole `#define` in which a token is spelled.
llvm::StringRef definition_around(SourceLocation token, const clang::SourceManager& sources) {
  const auto [file, offset] = sources.getDecomposedSpellingLoc(token);
  const llvm::StringRef text = sources.getBufferData(file);
  const auto ends_line = [&](std::size_t k) {
    return text[k] == '\n' && !text.take_front(k).rtrim('\r').ends_with("\\");
  };
  std::size_t begin = offset, end = offset;
  while (begin > 0 && !ends_line(begin - 1))
    --begin;
  while (end < text.size() && !ends_line(end))
    ++end;
  return text.slice(begin, end);
}

} // namespace

bool can_be_edited(const clang::LambdaExpr& lambda, const clang::SourceManager& sources) {
  for (SourceLocation begin = lambda.getBeginLoc(), end = lambda.getEndLoc(); begin.isMacroID() || end.isMacroID();
       begin = sources.getImmediateSpellingLoc(begin), end = sources.getImmediateSpellingLoc(end)) {
    if (!begin.isMacroID() || !end.isMacroID())
      return false;
    const SourceLocation use = sources.getImmediateExpansionRange(begin).getBegin();
    if (use != sources.getImmediateExpansionRange(end).getBegin())
      return false;
    if (sources.isMacroArgExpansion(begin)) {
      if (definition_around(use, sources).count('#') > 1) // It may turn its argument into a string.
        return false;
      continue;
    }
    llvm::SmallVector<llvm::StringRef> parameters;
    llvm::SplitString(definition_around(begin, sources).split(')').first, parameters, "(,. \t\\\r\n");
    if (llvm::any_of(implicit_captures(lambda),
                     [&](llvm::StringRef name) { return llvm::is_contained(parameters, name.ltrim('&')); }))
      return false;
  }
  const SourceLocation spelling = sources.getSpellingLoc(lambda.getBeginLoc());
  return !sources.isInSystemHeader(spelling) && sources.getFileEntryForID(sources.getFileID(spelling)) != nullptr;
}

bool has_unsure_layout(const clang::CXXRecordDecl& closure) {
  return closure.getLambdaCaptureDefault() != clang::LCD_None &&
         (closure.capture_size() > 1 || llvm::any_of(closure.captures(), [](const clang::LambdaCapture& capture) {
            return capture.capturesVariable() && capture.getCapturedVar()->getType().isConstQualified();
          }));
}

std::vector<std::string> implicit_captures(const clang::LambdaExpr& lambda) {
  std::vector<std::string> captures;
  for (const clang::LambdaCapture& capture : lambda.implicit_captures())
    captures.push_back(capture.capturesVariable() ? (capture.getCaptureKind() == clang::LCK_ByRef ? "&" : "") +
                                                        capture.getCapturedVar()->getNameAsString()
                                                  : "this");
  return captures;
}

bool can_list_captures(const clang::CXXRecordDecl& closure, const Marks& marks) {
  const clang::SourceManager& sources = closure.getASTContext().getSourceManager();
  const clang::LambdaExpr* lambda = marks.lambda_of(&closure);
  if (lambda == nullptr)
    return false;
  const SourceLocation spelling = sources.getSpellingLoc(lambda->getBeginLoc());
  const auto is_unlistable = [](const clang::LambdaCapture& capture) {
    if (!capture.capturesVariable())
      return !capture.capturesThis();
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(capture.getCapturedVar()->getDeclContext());
    const clang::FunctionDecl* pattern = function != nullptr ? function->getTemplateInstantiationPattern() : nullptr;
    return pattern != nullptr && llvm::any_of(pattern->parameters(), [&](const clang::ParmVarDecl* parameter) {
             return parameter->isParameterPack() && parameter->getName() == capture.getCapturedVar()->getName();
           });
  };
  return llvm::none_of(lambda->implicit_captures(), is_unlistable) &&
         llvm::all_of(llvm::make_second_range(marks.lambdas()), [&](const clang::LambdaExpr* other) {
           return sources.getSpellingLoc(other->getBeginLoc()) != spelling ||
                  other->getLambdaClass()->getDeclContext()->isDependentContext() ||
                  (implicit_captures(*other) == implicit_captures(*lambda) && can_be_edited(*other, sources));
         });
}

} // namespace weft::frontend
