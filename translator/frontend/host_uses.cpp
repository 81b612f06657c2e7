#include "frontend/host_uses.h"

#include "frontend/lowering.h"

#include <clang/Basic/Builtins.h>

namespace weft::frontend {
namespace {

using clang::Expr;
using llvm::dyn_cast;
using llvm::isa;

bool is_number(clang::QualType type) { return type->isBuiltinType() && type->isRealType(); }
bool is_scalar(clang::QualType type) { return type->isRealType() || type->isEnumeralType() || type->isPointerType(); }

bool declares_only(const clang::DeclStmt& declaration, llvm::function_ref<bool(clang::QualType)> is_allowed) {
  return llvm::all_of(declaration.decls(), [&](const clang::Decl* decl) {
    const auto* var = dyn_cast<clang::VarDecl>(decl);
    return var == nullptr || (!var->hasAttr<clang::CleanupAttr>() && !var->getType()->isVariablyModifiedType() &&
                              is_allowed(var->getType()));
  });
}

bool has_name(const clang::NamedDecl* decl, std::initializer_list<llvm::StringRef> names) {
  return decl != nullptr && decl->getIdentifier() != nullptr && llvm::is_contained(names, decl->getName());
}

const clang::ValueDecl* named_by(const Expr* expr) {
  const auto* name = dyn_cast<clang::DeclRefExpr>(expr->IgnoreParenImpCasts());
  return name != nullptr ? name->getDecl() : nullptr;
}

// Each `is_` method says whether its part of the code uses nothing but scalar variables and `objects`.
class Examiner {
public:
  explicit Examiner(const clang::ASTContext& ast) : ast_(ast) {}

  bool is_quiet(const clang::Stmt* code) {
    if (code == nullptr)
      return true;
    if (const auto* expr = dyn_cast<Expr>(code))
      return is_quiet_expression(expr);
    if (const auto* declaration = dyn_cast<clang::DeclStmt>(code)) {
      for (const clang::Decl* decl : declaration->decls())
        if (const auto* var = dyn_cast<clang::VarDecl>(decl))
          moves_pointers |= var->getType()->isPointerType();
      return declares_only(*declaration, is_scalar) && are_children_quiet(code);
    }
    return isa<clang::CompoundStmt, clang::NullStmt, clang::IfStmt, clang::ForStmt, clang::WhileStmt, clang::DoStmt,
               clang::SwitchStmt, clang::SwitchCase, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt,
               clang::ReturnStmt, clang::AttributedStmt>(code) &&
           are_children_quiet(code);
  }

  std::set<UsedObject> objects;
  bool moves_pointers = false;

private:
  bool are_children_quiet(const clang::Stmt* code) {
    return llvm::all_of(code->children(), [&](const clang::Stmt* child) { return is_quiet(child); });
  }

  bool is_quiet_expression(const Expr* expr) {
    const clang::QualType type = expr->getType();
    if (type.isNull() || type.isVolatileQualified() || type->isAtomicType()) // These may order threads.
      return false;
    if (const auto* call = dyn_cast<clang::CallExpr>(expr))
      return is_quiet_call(call);
    if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) {
      if (cast->getCastKind() == clang::CK_ArrayToPointerDecay && named_by(cast) != nullptr)
        return true;
      return cast->getCastKind() != clang::CK_Dynamic && cast->getCastKind() != clang::CK_LValueBitCast &&
             cast->getCastKind() != clang::CK_BaseToDerived && !cast->getType()->isVariablyModifiedType() &&
             is_quiet(cast->getSubExpr());
    }
    if (const auto* op = dyn_cast<clang::UnaryOperator>(expr)) {
      moves_pointers |= op->isIncrementDecrementOp() && type->isPointerType();
      return op->getOpcode() == clang::UO_Deref ? is_known_object(op) : is_quiet(op->getSubExpr());
    }
    if (const auto* op = dyn_cast<clang::BinaryOperator>(expr)) {
      moves_pointers |= op->isAssignmentOp() && !type->isArithmeticType();
      return !op->isPtrMemOp() && are_children_quiet(op);
    }
    if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(expr))
      return !size->getTypeOfArgument()->isVariablyModifiedType();
    if (isa<clang::DeclRefExpr, clang::MemberExpr>(expr))
      return is_known_object(expr);
    return isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral, clang::StringLiteral,
               clang::CXXBoolLiteralExpr, clang::CXXNullPtrLiteralExpr, clang::GNUNullExpr, clang::PredefinedExpr,
               clang::CXXThisExpr, clang::CXXScalarValueInitExpr, clang::SubstNonTypeTemplateParmExpr,
               clang::ConstantExpr, clang::ParenExpr, clang::ConditionalOperator, clang::InitListExpr, clang::StmtExpr,
               clang::ExprWithCleanups, clang::MaterializeTemporaryExpr>(expr) &&
           are_children_quiet(expr);
  }

  // A variable, `*this` or `*pointer`, or a member of one.
  bool is_known_object(const Expr* object) {
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(object)) {
      const auto* var = dyn_cast<clang::VarDecl>(name->getDecl());
      if (var == nullptr)
        return isa<clang::EnumConstantDecl, clang::FunctionDecl>(name->getDecl());
      if (is_scalar(var->getType()))
        return var->getTLSKind() != clang::VarDecl::TLS_Dynamic;
    }
    const Expr* pointer = nullptr;
    if (!can_be_named(object, pointer) || object->getType()->isIncompleteType())
      return false;
    objects.insert({text_of(object), pointer != nullptr ? text_of(pointer) : ""});
    return pointer == nullptr || is_quiet(pointer);
  }

  // Finding the address must be harmless where the program would not have, so it follows one pointer at most.
  static bool can_be_named(const Expr* object, const Expr*& pointer) {
    object = object->IgnoreParenImpCasts();
    const auto follow = [&](const Expr* next) {
      return isa<clang::CXXThisExpr>(next->IgnoreParenImpCasts()) ||
             (std::exchange(pointer, next) == nullptr && next->IgnoreParenImpCasts()->getType()->isPointerType() &&
              can_be_named(next, pointer));
    };
    const auto is_spelt_plainly = [](const clang::ValueDecl* decl) {
      return decl->getIdentifier() != nullptr && !decl->getIdentifier()->hadMacroDefinition();
    };
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(object)) {
      const auto* var = dyn_cast<clang::VarDecl>(name->getDecl());
      return var != nullptr && is_spelt_plainly(var) && name->isNonOdrUse() == clang::NOUR_None &&
             var->getStorageClass() != clang::SC_Register && var->getTLSKind() != clang::VarDecl::TLS_Dynamic &&
             !var->isParameterPack();
    }
    if (const auto* op = dyn_cast<clang::UnaryOperator>(object))
      return op->getOpcode() == clang::UO_Deref && follow(op->getSubExpr());
    const auto* member = dyn_cast<clang::MemberExpr>(object);
    const auto* field = member != nullptr ? dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
    if (field == nullptr || !is_spelt_plainly(field) || field->isBitField() ||
        field->getParent()->hasAttr<clang::PackedAttr>())
      return false;
    const Expr* outer_pointer = pointer;
    return (member->isArrow() ? follow(member->getBase()) : can_be_named(member->getBase(), pointer)) &&
           (!field->getType()->isReferenceType() || pointer == outer_pointer);
  }

  [[nodiscard]] std::string text_of(const Expr* expr) const {
    std::string text;
    llvm::raw_string_ostream out(text);
    expr->printPretty(out, nullptr, ast_.getPrintingPolicy());
    return text;
  }

  [[nodiscard]] bool is_from_library(const clang::Decl* decl) const {
    return decl != nullptr && (decl->isImplicit() || ast_.getSourceManager().isInSystemHeader(decl->getLocation()));
  }
  [[nodiscard]] bool is_from_std(const clang::Decl* decl) const {
    return is_from_library(decl) && decl->isInStdNamespace();
  }

  bool are_quiet(const clang::CallExpr* call, llvm::function_ref<bool(const Expr*)> is_allowed) {
    return llvm::all_of(call->arguments(),
                        [&](const Expr* argument) { return is_allowed(argument) && is_quiet(argument); });
  }

  static bool is_text(const Expr* expr) {
    expr = expr->IgnoreParenImpCasts();
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
      return is_text(choice->getTrueExpr()) && is_text(choice->getFalseExpr());
    return isa<clang::StringLiteral, clang::PredefinedExpr>(expr);
  }
  static bool is_printable(const Expr* expr) { return is_number(expr->getType()) || is_text(expr); }

  bool is_quiet_call(const clang::CallExpr* call) {
    const clang::FunctionDecl* function = call->getDirectCallee();
    if (!is_from_library(function) || (function->isDefined() && !is_from_library(function->getDefinition())))
      return false;
    if (const auto* op = dyn_cast<clang::CXXOperatorCallExpr>(call))
      return is_standard_output(op);
    const auto is_vector = [](const Expr* expr) { return !vector_element(expr->getType()).isNull(); };
    if (const auto* method = dyn_cast<clang::CXXMemberCallExpr>(call)) {
      const Expr* object = method->getImplicitObjectArgument();
      return has_name(function, {"size", "empty", "data", "swap"}) && is_vector(object) && is_quiet(object) &&
             are_quiet(call, is_vector);
    }
    if (is_from_std(function) && has_name(function, {"swap"})) {
      moves_pointers = true;
      return are_quiet(call, [&](const Expr* each) { return is_scalar(each->getType()) || is_vector(each); });
    }
    if (function->isExternC() && has_name(function, {"printf", "fprintf", "__printf_chk", "__fprintf_chk", "puts",
                                                     "fputs", "putchar", "putc", "fputc", "fflush", "__assert_fail"}))
      // Another stream may have been opened on the program's memory.
      return are_quiet(call, [&](const Expr* each) {
        return is_printable(each) ||
               (is_from_library(named_by(each)) && has_name(named_by(each), {"stdout", "stderr"}));
      });
    const unsigned builtin = function->getBuiltinID();
    const bool is_maths =
        builtin != 0 ? ast_.BuiltinInfo.isConst(builtin) || ast_.BuiltinInfo.isConstWithoutErrnoAndExceptions(builtin)
                     : is_from_std(function) && call->getNumArgs() > 0;
    return is_maths && is_number(call->getType()) &&
           are_quiet(call, [](const Expr* each) { return is_number(each->getType()); });
  }

  bool is_standard_output(const Expr* expr) {
    if (const clang::ValueDecl* stream = named_by(expr))
      return is_from_std(stream) && has_name(stream, {"cout", "cerr", "clog"});
    const auto* op = dyn_cast<clang::CXXOperatorCallExpr>(expr->IgnoreParenImpCasts());
    if (op == nullptr || op->getOperator() != clang::OO_LessLess || !is_from_library(op->getDirectCallee()) ||
        !is_standard_output(op->getArg(0)))
      return false;
    const Expr* item = op->getArg(1);
    if (const auto* call = dyn_cast<clang::CallExpr>(item->IgnoreImplicit());
        call != nullptr && is_from_std(call->getDirectCallee()) &&
        has_name(call->getDirectCallee(), {"setw", "setprecision", "setfill"}))
      return are_quiet(call, is_printable);
    const bool is_manipulator =
        llvm::isa_and_nonnull<clang::FunctionDecl>(named_by(item)) && is_from_std(named_by(item));
    return is_manipulator || (is_printable(item) && is_quiet(item));
  }

  const clang::ASTContext& ast_;
};

} // namespace

std::optional<std::set<UsedObject>> objects_used_by(Statements code, const clang::ASTContext& ast) {
  Examiner examiner(ast);
  if (!llvm::all_of(code, [&](const clang::Stmt* part) { return examiner.is_quiet(part); }))
    return std::nullopt;
  // The names are evaluated before the code runs.
  if (examiner.moves_pointers &&
      llvm::any_of(examiner.objects, [](const UsedObject& object) { return !object.pointer.empty(); }))
    return std::nullopt;
  return std::move(examiner.objects);
}

bool ends_unnoticed(const clang::DeclStmt& declaration, const clang::ASTContext& ast) {
  return declares_only(declaration, [&](clang::QualType type) {
    return !type->isReferenceType() && type.isDestructedType() == clang::QualType::DK_none &&
           !type->isIncompleteType() && ast.getTypeSize(type) <= ast.getTypeSize(ast.LongDoubleTy);
  });
}

} // namespace weft::frontend
