#include "frontend/usage.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace weft::frontend {

using llvm::dyn_cast;
using llvm::isa;

Usage::Usage(const clang::FunctionDecl& function, const clang::SourceManager& sources)
    : function_(function), sources_(sources) {
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function))
    for (const clang::CXXCtorInitializer* initialiser : constructor->inits())
      scan(initialiser->getInit(), Role::Escape, false);
  scan(function.getBody(), Role::Escape, false);
}

Usage::Extent Usage::extent_of(Statements statements) const {
  return {sources_.getFileOffset(sources_.getExpansionLoc(statements.front()->getBeginLoc())),
          sources_.getFileOffset(sources_.getExpansionRange(statements.back()->getEndLoc()).getEnd())};
}

// `role` is what the context does with the statement, if that is an lvalue.
void Usage::scan(const clang::Stmt* statement, Role role, bool in_lambda) {
  if (statement == nullptr)
    return;
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(statement))
    return uses_[name->getDecl()].push_back({extent_of(statement).begin, in_lambda ? Role::Escape : role});
  if (const auto* parentheses = dyn_cast<clang::ParenExpr>(statement))
    return scan(parentheses->getSubExpr(), role, in_lambda);
  if (const auto* cast = dyn_cast<clang::CastExpr>(statement);
      cast != nullptr && (cast->getCastKind() == clang::CK_LValueToRValue || cast->getCastKind() == clang::CK_ToVoid))
    return scan(cast->getSubExpr(), Role::Read, in_lambda);
  // In C++ an assignment is an lvalue in turn, to which a reference may bind.
  const auto* expression = dyn_cast<clang::Expr>(statement);
  const bool leaks = expression != nullptr && expression->isGLValue() && role == Role::Escape;
  if (const auto* op = dyn_cast<clang::UnaryOperator>(statement); op != nullptr && op->isIncrementDecrementOp())
    return scan(op->getSubExpr(), leaks ? Role::Escape : Role::Read, in_lambda);
  if (const auto* op = dyn_cast<clang::BinaryOperator>(statement); op != nullptr && op->isAssignmentOp()) {
    scan(op->getLHS(), leaks ? Role::Escape : op->isCompoundAssignmentOp() ? Role::Read : Role::Overwrite, in_lambda);
    return scan(op->getRHS(), Role::Escape, in_lambda);
  }
  if (const auto* op = dyn_cast<clang::BinaryOperator>(statement); op != nullptr && op->isCommaOp()) {
    scan(op->getLHS(), Role::Read, in_lambda);
    return scan(op->getRHS(), role, in_lambda);
  }

  jumps_ |= isa<clang::LabelStmt>(statement);
  if (is_loop(statement))
    loops_.push_back(extent_of(statement));
  const auto restart = [&](const clang::Stmt* first) {
    const auto* store = llvm::dyn_cast_or_null<clang::BinaryOperator>(first);
    const auto* name = store != nullptr && store->getOpcode() == clang::BO_Assign
                           ? dyn_cast<clang::DeclRefExpr>(store->getLHS()->IgnoreParens())
                           : nullptr;
    if (name != nullptr && statement->getBeginLoc().isFileID())
      restarts_[name->getDecl()].push_back({extent_of(store), {extent_of(store).end + 1, extent_of(statement).end}});
  };
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement))
    restart(loop->getInit());
  if (isa<clang::CompoundStmt>(statement) && llvm::none_of(statement->children(), llvm::IsaPred<clang::SwitchCase>))
    llvm::for_each(statement->children(), restart);
  const bool discards = expression == nullptr && !isa<clang::DeclStmt, clang::ReturnStmt, clang::AsmStmt>(statement);
  for (const clang::Stmt* child : statement->children())
    scan(child, discards ? Role::Read : Role::Escape, in_lambda || isa<clang::LambdaExpr>(statement));
}

bool Usage::is_plain(const clang::ValueDecl* decl, Statements stretch) const {
  const auto* var = dyn_cast<clang::VarDecl>(decl);
  if (var == nullptr || !var->hasLocalStorage() || var->getType()->isReferenceType() ||
      var->hasAttr<clang::CleanupAttr>() || var->getDeclContext() != &function_ || var->isInitCapture())
    return false;
  const Extent extent = extent_of(stretch);
  return llvm::none_of(uses_.lookup(var),
                       [&](const Use& use) { return use.role == Role::Escape && !extent.holds(use.offset); });
}

bool Usage::is_read_later(const clang::ValueDecl* var, Statements stretch) const {
  if (!is_plain(var, stretch))
    return true;
  const Extent extent = extent_of(stretch);
  unsigned earliest = jumps_ ? 0 : extent.begin;
  for (const Extent& loop : loops_)
    if (loop.holds(extent.begin))
      earliest = std::min(earliest, loop.begin);
  const std::vector<Restart> restarts = restarts_.lookup(var);
  return llvm::any_of(uses_.lookup(var), [&](const Use& use) {
    const auto hides = [&](const Restart& restart) {
      const bool is_apart = restart.assignment.begin > extent.end || restart.reach.end < extent.begin;
      return !jumps_ && is_apart && restart.reach.holds(use.offset);
    };
    return use.role == Role::Read && use.offset >= earliest && !extent.holds(use.offset) &&
           llvm::none_of(restarts, hides);
  });
}

bool Usage::is_named_after(const clang::ValueDecl* var, Statements stretch) const {
  const unsigned end = extent_of(stretch).end;
  return llvm::any_of(uses_.lookup(var), [&](const Use& use) { return use.offset > end; });
}

bool Usage::may_repeat(Statements stretch) const {
  const Extent extent = extent_of(stretch);
  return jumps_ || llvm::any_of(loops_, [&](const Extent& loop) {
           return loop.begin < extent.begin && loop.holds(extent.begin);
         });
}

} // namespace weft::frontend
