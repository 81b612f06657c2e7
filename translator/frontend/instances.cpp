#include "frontend/instances.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/QualTypeNames.h>
#include <llvm/ADT/StringExtras.h>

namespace weft::frontend {
namespace {

using clang::TemplateArgument;
using llvm::dyn_cast;

bool has_name(clang::QualType type);

bool has_name(const TemplateArgument& argument) {
  if (argument.getKind() == TemplateArgument::Pack)
    return llvm::all_of(argument.pack_elements(), [](const TemplateArgument& each) { return has_name(each); });
  return argument.getKind() == TemplateArgument::Type
             ? has_name(argument.getAsType())
             : argument.getKind() == TemplateArgument::Integral && has_name(argument.getIntegralType());
}

bool has_name(const clang::DeclContext* scope) {
  if (scope->isFileContext() || scope->isTransparentContext())
    if (!llvm::isa<clang::EnumDecl>(scope))
      return true;
  const auto* tag = dyn_cast<clang::TagDecl>(scope);
  if (tag == nullptr || !tag->hasNameForLinkage() || tag->getAccess() == clang::AS_private ||
      tag->getAccess() == clang::AS_protected)
    return false;
  const auto* specialisation = dyn_cast<clang::ClassTemplateSpecializationDecl>(tag);
  return has_name(tag->getDeclContext()) &&
         (specialisation == nullptr || llvm::all_of(specialisation->getTemplateArgs().asArray(),
                                                    [](const TemplateArgument& each) { return has_name(each); }));
}

bool has_name(clang::QualType type) {
  if (!type->getPointeeType().isNull())
    return !type->isMemberPointerType() && has_name(type->getPointeeType());
  if (type->isConstantArrayType())
    return has_name(type->getAsArrayTypeUnsafe()->getElementType());
  return type->getAsTagDecl() != nullptr ? has_name(type->getAsTagDecl())
                                         : type->isBuiltinType() || type->isAnyComplexType();
}

unsigned number_of(const clang::CXXRecordDecl& lambda) { return lambda.getLocation().getRawEncoding(); }

class Identifier {
public:
  explicit Identifier(const clang::ASTContext& ast) : ast_(ast), policy_(ast.getPrintingPolicy()) {
    policy_.SuppressUnwrittenScope = true;
  }

  void add_type(const std::string& spelling, clang::QualType type) {
    type = type.getCanonicalType();
    const auto* lambda = type.getNonReferenceType()->getAsCXXRecordDecl();
    if (lambda != nullptr && lambda->isLambda() && lambda->getLocation().isFileID() &&
        !ast_.getSourceManager().isInSystemHeader(lambda->getLocation())) {
      identity.traits.push_back({"weft::lambda_tag<" + spelling + ">()", std::to_string(number_of(*lambda)) + "UL"});
      identity.numbered_lambdas.push_back(lambda);
    } else if (has_name(type)) {
      identity.traits.push_back({"weft::tag<" + spelling + ">()", "weft::tag<" + name_of(type) + ">()"});
    } else {
      identity.traits.push_back({"weft::tag<" + spelling + ">()", ""});
    }
  }

  void add_argument(const clang::NamedDecl& parameter, const TemplateArgument& argument) {
    const std::string name = parameter.getNameAsString();
    if (parameter.isImplicit() || name.empty())
      return;
    if (argument.getKind() == TemplateArgument::Type)
      return add_type(name, argument.getAsType());
    const bool is_type = llvm::isa<clang::TemplateTypeParmDecl>(parameter);
    const llvm::ArrayRef<TemplateArgument> items =
        argument.getKind() == TemplateArgument::Pack ? argument.pack_elements() : argument;
    if (!has_name(argument) || (items.empty() && !is_type))
      return identity.traits.push_back({"0UL", ""});
    std::vector<std::string> names;
    for (const TemplateArgument& item : items)
      names.push_back(is_type
                          ? name_of(item.getAsType())
                          : "weft::value<" + llvm::toString(item.getAsIntegral().extOrTrunc(64), 10, false) + "ULL>");
    const std::string inside = is_type ? name : "weft::value<(unsigned long long)" + name + ">";
    identity.traits.push_back({"weft::tag<" + inside + (parameter.isParameterPack() ? "..." : "") + ">()",
                               "weft::tag<" + llvm::join(names, ", ") + ">()"});
  }

  void add_function(const clang::FunctionDecl& function) {
    const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
    if (const auto* arguments = function.getTemplateSpecializationArgs(); arguments != nullptr && pattern != nullptr) {
      const clang::TemplateParameterList* parameters = pattern->getDescribedFunctionTemplate()->getTemplateParameters();
      for (const auto& [parameter, argument] : llvm::zip(*parameters, arguments->asArray()))
        add_argument(*parameter, argument);
      // An `auto` parameter's type has no name of its own.
      for (const auto& [written, actual] : llvm::zip(pattern->parameters(), function.parameters()))
        if (llvm::any_of(*parameters, [](const clang::NamedDecl* p) { return p->isImplicit(); }) &&
            written->getType()->isDependentType() && !written->getName().empty() && !written->isParameterPack())
          add_type("decltype(" + written->getNameAsString() + ")", actual->getType());
    }
    const auto* owner = dyn_cast<clang::CXXRecordDecl>(function.getDeclContext());
    if (const auto* outer = llvm::dyn_cast_or_null<clang::FunctionDecl>(function.getParentFunctionOrMethod()))
      add_function(*outer);
    else if (owner != nullptr && !owner->isLambda() && owner->getTemplateInstantiationPattern() != nullptr)
      add_type(owner->getNameAsString(), ast_.getRecordType(owner));
  }

  Identity identity;

private:
  [[nodiscard]] std::string name_of(clang::QualType type) const {
    return clang::TypeName::getFullyQualifiedName(type.getCanonicalType(), ast_, policy_, true);
  }

  const clang::ASTContext& ast_;
  clang::PrintingPolicy policy_;
};

} // namespace

Identity identify(const clang::FunctionDecl& function) {
  Identifier identifier(function.getASTContext());
  identifier.add_function(function);
  return std::move(identifier.identity);
}

bool rules_out(const Identity& identity, const Identity& other) {
  return llvm::any_of(llvm::zip(identity.traits, other.traits), [](const auto& pair) {
    const auto& [mine, theirs] = pair;
    return !mine.outside.empty() && mine.outside != theirs.outside;
  });
}

std::string numbering_call(const clang::CXXRecordDecl& lambda) {
  return "weft::numbered<" + std::to_string(number_of(lambda)) + "UL>";
}

} // namespace weft::frontend
