// Finds the statements that directives mark, in every function and template instantiation.
#pragma once

#include "frontend/directives.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

namespace weft::frontend {

using Statements = llvm::ArrayRef<const clang::Stmt*>;

struct Instance {
  const clang::FunctionDecl* function;
  std::vector<const clang::Stmt*> statements;
};

struct MarkedRegion {
  const Directive* directive;
  ir::Options options;
  std::vector<Instance> instances; // One, unless the region lies in a template.
};

class Marks {
public:
  // Reports misplaced directives as errors.
  Marks(clang::ASTContext& ast, const std::vector<Directive>& directives);

  [[nodiscard]] const std::vector<MarkedRegion>& regions() const { return regions_; }
  [[nodiscard]] const std::vector<Directive>& directives() const { return directives_; }
  // The directives that stand directly before a statement, in source order.
  [[nodiscard]] llvm::ArrayRef<const Directive*> before(const clang::Stmt* statement) const;
  [[nodiscard]] const auto& lambdas() const { return lambdas_; }
  [[nodiscard]] const clang::LambdaExpr* lambda_of(const clang::CXXRecordDecl* closure) const {
    return lambdas_.lookup(closure);
  }

private:
  const std::vector<Directive>& directives_;
  llvm::DenseMap<const clang::CXXRecordDecl*, const clang::LambdaExpr*> lambdas_;
  std::vector<MarkedRegion> regions_;
  llvm::DenseMap<clang::SourceLocation, std::vector<const Directive*>> before_;
};

// The statements in statement position directly inside a statement: a block's items, a loop's body, the branches.
std::vector<const clang::Stmt*> substatements(const clang::Stmt* statement);
bool is_loop(const clang::Stmt* statement);

enum class Severity : std::uint8_t { Error, Warning, Note };
void report(clang::ASTContext& ast, Severity severity, clang::SourceLocation location, const std::string& message);

} // namespace weft::frontend
