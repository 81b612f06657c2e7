#include "frontend/regions.h"

#include <clang/AST/RecursiveASTVisitor.h>

namespace weft::frontend {
namespace {

using clang::SourceLocation;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

class FunctionFinder : public clang::RecursiveASTVisitor<FunctionFinder> {
public:
  explicit FunctionFinder(const clang::SourceManager& sources) : sources_(sources) {}

  static bool shouldVisitTemplateInstantiations() { return true; }

  bool TraverseDecl(clang::Decl* decl) {
    if (decl != nullptr && decl->getLocation().isValid() && sources_.isInSystemHeader(decl->getLocation()))
      return true;
    return RecursiveASTVisitor::TraverseDecl(decl);
  }

  bool VisitFunctionDecl(clang::FunctionDecl* function) {
    if (function->doesThisDeclarationHaveABody() && function->getBody() != nullptr)
      functions.insert(function);
    return true;
  }

  bool VisitLambdaExpr(clang::LambdaExpr* lambda) {
    lambdas[lambda->getLambdaClass()] = lambda;
    VisitFunctionDecl(lambda->getCallOperator());
    if (const auto* generic = lambda->getDependentCallOperator())
      for (clang::FunctionDecl* instantiation : generic->specializations())
        TraverseDecl(instantiation);
    return true;
  }

  llvm::SetVector<const clang::FunctionDecl*> functions;
  llvm::DenseMap<const clang::CXXRecordDecl*, const clang::LambdaExpr*> lambdas;

private:
  const clang::SourceManager& sources_;
};

// What follows a directive: the statements from the next one to the end of its block.
struct Position {
  const Stmt* parent = nullptr; // Null if the directive belongs to another function.
  std::vector<const Stmt*> following{};
};

class Locator {
public:
  explicit Locator(const clang::SourceManager& sources) : sources_(sources) {}

  [[nodiscard]] bool precedes(SourceLocation a, SourceLocation b) const {
    return sources_.isBeforeInTranslationUnit(sources_.getExpansionLoc(a), sources_.getExpansionLoc(b));
  }

  [[nodiscard]] bool encloses(const Stmt* statement, SourceLocation location) const {
    return statement->getSourceRange().isValid() && precedes(statement->getBeginLoc(), location) &&
           precedes(location, statement->getEndLoc());
  }

  [[nodiscard]] Position locate(const Stmt* statement, SourceLocation location) const {
    if (isa<clang::LambdaExpr>(statement))
      return {};
    for (const Stmt* child : statement->children())
      if (child != nullptr && encloses(child, location))
        return locate(child, location);
    if (isa<clang::DeclStmt>(statement)) // A local class's method.
      return {};
    Position position{statement};
    for (const Stmt* child : substatements(statement))
      if (!precedes(child->getBeginLoc(), location) &&
          (position.following.empty() || isa<clang::CompoundStmt>(statement)))
        position.following.push_back(child);
    return position;
  }

private:
  const clang::SourceManager& sources_;
};

bool opens_region(const Directive& directive) {
  return directive.kind == Directive::Kind::Weft || directive.kind == Directive::Kind::Scop;
}

} // namespace

std::vector<const Stmt*> substatements(const Stmt* statement) {
  std::vector<const Stmt*> result;
  if (const auto* block = dyn_cast<clang::CompoundStmt>(statement))
    result.assign(block->body_begin(), block->body_end());
  else if (const auto* branch = dyn_cast<clang::IfStmt>(statement))
    result = {branch->getThen(), branch->getElse()};
  else if (const auto* loop = dyn_cast<clang::DoStmt>(statement))
    result = {loop->getBody()};
  else if (const auto* label = dyn_cast<clang::SwitchCase>(statement))
    result = {label->getSubStmt()};
  else if (isa<clang::CXXTryStmt>(statement))
    result.assign(statement->child_begin(), statement->child_end());
  else if (is_loop(statement) ||
           isa<clang::SwitchStmt, clang::LabelStmt, clang::AttributedStmt, clang::CXXCatchStmt>(statement))
    for (const Stmt* child : statement->children())
      result = {child}; // The body comes last.
  std::erase(result, nullptr);
  return result;
}

bool is_loop(const Stmt* statement) {
  return isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(statement);
}

void report(clang::ASTContext& ast, Severity severity, SourceLocation location, const std::string& message) {
  using Engine = clang::DiagnosticsEngine;
  Engine& engine = ast.getDiagnostics();
  const auto level = severity == Severity::Error     ? Engine::Error
                     : severity == Severity::Warning ? Engine::Warning
                                                     : Engine::Note;
  engine.Report(location, engine.getCustomDiagID(level, "%0")) << message;
}

Marks::Marks(clang::ASTContext& ast, const std::vector<Directive>& directives) : directives_(directives) {
  if (llvm::none_of(directives,
                    [](const Directive& d) { return opens_region(d) || d.kind == Directive::Kind::EndScop; }))
    return;
  const Locator locator(ast.getSourceManager());
  FunctionFinder finder(ast.getSourceManager());
  finder.TraverseAST(ast);
  lambdas_ = std::move(finder.lambdas);

  const Directive* closed = nullptr;
  SourceLocation region_end; // Of the latest region, within which a `#pragma weft` only adds clauses.
  for (auto directive = directives.begin(); directive != directives.end(); ++directive) {
    const auto error = [&](const std::string& message) { report(ast, Severity::Error, directive->begin, message); };
    if (directive->kind == Directive::Kind::EndScop) {
      if (&*directive != closed)
        error("'#pragma endscop' has no '#pragma scop'");
      continue;
    }
    if (directive->kind == Directive::Kind::Scop) {
      const auto end = std::find_if(directive + 1, directives.end(), [](const Directive& d) {
        return d.kind == Directive::Kind::Scop || d.kind == Directive::Kind::EndScop;
      });
      if (end == directives.end() || end->kind != Directive::Kind::EndScop) {
        error("'#pragma scop' has no '#pragma endscop'");
        continue;
      }
      closed = &*end;
    }

    MarkedRegion region{&*directive, directive->options, {}};
    std::vector<const Stmt*> marked;
    bool balanced = true;
    for (const clang::FunctionDecl* function : finder.functions) {
      if (!locator.encloses(function->getBody(), directive->begin))
        continue;
      Position position = locator.locate(function->getBody(), directive->begin);
      if (position.following.empty())
        continue;
      if (directive->kind == Directive::Kind::Scop) {
        balanced &= locator.locate(function->getBody(), closed->begin).parent == position.parent ||
                    !isa<clang::CompoundStmt>(position.parent);
        std::erase_if(position.following,
                      [&](const Stmt* s) { return !locator.precedes(s->getBeginLoc(), closed->begin); });
      } else {
        position.following.resize(1);
      }
      marked = position.following;
      if (!function->isDependentContext())
        region.instances.push_back({function, marked});
    }
    if (!marked.empty() && directive->kind != Directive::Kind::Scop)
      before_[marked[0]->getBeginLoc()].push_back(&*directive);
    if (!opens_region(*directive))
      continue;

    const bool promises = directive->promises.independent || !directive->promises.private_names.empty();
    if (marked.empty() && directive->begin.isMacroID()) {
      report(ast, Severity::Warning, directive->begin, "a region that lies wholly inside a macro stays sequential");
    } else if (marked.empty()) {
      error("this pragma must stand before a statement inside a function");
    } else if (!balanced) {
      error("'#pragma scop' and '#pragma endscop' must stand in the same block");
    } else if (promises && !is_loop(marked[0]->stripLabelLikeStatements())) {
      error("'independent' and 'private' must stand before a loop");
    } else if (region_end.isValid() && locator.precedes(directive->begin, region_end)) {
      regions_.back().options.exact |= directive->options.exact;
      if (directive->options.backend != "automatic" || !directive->options.tile.empty())
        error("'backend' and 'tile' belong on the pragma that opens the region");
    } else {
      region_end = marked.back()->getEndLoc();
      regions_.push_back(std::move(region));
    }
  }
}

llvm::ArrayRef<const Directive*> Marks::before(const Stmt* statement) const {
  const auto found = before_.find(statement->getBeginLoc());
  return found != before_.end() ? llvm::ArrayRef(found->second) : llvm::ArrayRef<const Directive*>();
}

} // namespace weft::frontend
