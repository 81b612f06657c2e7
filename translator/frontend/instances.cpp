#include "frontend/instances.h"

#include "frontend/captures.h"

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

// A function that the end of the file can take the address of.
bool has_name(const clang::FunctionDecl& function) {
  const auto* arguments = function.getTemplateSpecializationArgs();
  const bool is_public = function.getAccess() == clang::AS_none || function.getAccess() == clang::AS_public;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  return is_public && (method == nullptr || method->isStatic()) && has_name(function.getDeclContext()) &&
         has_name(function.getReturnType()) &&
         llvm::all_of(function.parameters(),
                      [](const clang::ParmVarDecl* each) { return has_name(each->getType()); }) &&
         (arguments == nullptr ||
          llvm::all_of(arguments->asArray(), [](const TemplateArgument& each) { return has_name(each); }));
}

// A type that stands for a lambda's: the place of its text, and the arguments of the templates around it.
Trait key_of(const clang::CXXRecordDecl& lambda, const Marks& marks) {
  const clang::SourceManager& sources = lambda.getASTContext().getSourceManager();
  const clang::SourceLocation spelling = sources.getSpellingLoc(lambda.getLocation());
  const std::string start = "weft::Tag<weft::value<" + std::to_string(spelling.getRawEncoding()) + ">";
  std::optional<Trait> key;
  std::string common; // All instantiations share the text, so the arguments count only if all have names.
  for (const clang::CXXRecordDecl* closure : llvm::make_first_range(marks.lambdas())) {
    const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(closure->getParentFunctionOrMethod());
    if (sources.getSpellingLoc(closure->getLocation()) != spelling || function == nullptr ||
        function->isDependentContext())
      continue;
    Trait own{start, start};
    for (const Trait& trait : identify(*function, nullptr).traits) {
      llvm::StringRef inside = trait.inside, outside = trait.outside;
      if (!inside.consume_front("weft::tag") || !outside.consume_front("weft::tag"))
        return {start + ">", start + ">"};
      own = {own.inside + ", weft::Tag" + inside.drop_back(2).str(),
             own.outside + ", weft::Tag" + outside.drop_back(2).str()};
    }
    if (!common.empty() && common != own.inside)
      return {start + ">", start + ">"};
    common = own.inside;
    key = closure == &lambda ? own : key;
  }
  return {(key ? key->inside : start) + ">", (key ? key->outside : start) + ">"};
}

class Identifier {
public:
  Identifier(const clang::ASTContext& ast, const Marks* marks)
      : ast_(ast), marks_(marks), policy_(ast.getPrintingPolicy()) {
    policy_.SuppressUnwrittenScope = true;
  }

  void add_type(const std::string& spelling, clang::QualType type) {
    type = type.getCanonicalType();
    const auto* lambda = type.getNonReferenceType()->getAsCXXRecordDecl();
    const clang::LambdaExpr* text = lambda != nullptr && marks_ != nullptr ? marks_->lambda_of(lambda) : nullptr;
    if (text != nullptr && can_be_edited(*text, ast_.getSourceManager())) {
      identity.traits.push_back(
          {"weft::lambda_tag<" + spelling + ">()", "weft::tag<" + key_of(*lambda, *marks_).outside + ">()"});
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
    if (const auto* value = dyn_cast<clang::NonTypeTemplateParmDecl>(&parameter);
        value != nullptr && !value->isParameterPack() && !value->getType()->isIntegralOrEnumerationType())
      return add_constant(name, argument);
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
  // The argument of `template <auto F>`, whose type may differ among instantiations too.
  void add_constant(const std::string& name, const TemplateArgument& argument) {
    const clang::QualType type = argument.getNonTypeTemplateArgumentType();
    if (const auto* record = type->getAsCXXRecordDecl(); record != nullptr && record->isEmpty())
      return add_type("decltype(" + name + ")", type.withConst());
    const auto* function = argument.getKind() == TemplateArgument::Declaration
                               ? dyn_cast<clang::FunctionDecl>(argument.getAsDecl())
                               : nullptr;
    std::string value;
    if (function != nullptr && has_name(*function)) {
      llvm::raw_string_ostream out(value = "::");
      function->getNameForDiagnostic(out, policy_, true);
    } else if (has_name(argument)) {
      value = "(" + name_of(type) + ")" + llvm::toString(argument.getAsIntegral().extOrTrunc(64), 10, false) + "ULL";
    }
    if (value.empty())
      return identity.traits.push_back({"0UL", ""});
    identity.traits.push_back({"weft::tag<weft::constant<decltype(" + name + "), " + name + ">>()",
                               "weft::tag<weft::constant<" + name_of(type) + ", " + value + ">>()"});
  }

  [[nodiscard]] std::string name_of(clang::QualType type) const {
    return clang::TypeName::getFullyQualifiedName(type.getCanonicalType(), ast_, policy_, true);
  }

  const clang::ASTContext& ast_;
  const Marks* marks_;
  clang::PrintingPolicy policy_;
};

} // namespace

Identity identify(const clang::FunctionDecl& function, const Marks* marks) {
  Identifier identifier(function.getASTContext(), marks);
  identifier.add_function(function);
  return std::move(identifier.identity);
}

bool rules_out(const Identity& identity, const Identity& other) {
  return llvm::any_of(llvm::zip(identity.traits, other.traits), [](const auto& pair) {
    const auto& [mine, theirs] = pair;
    return !mine.outside.empty() && mine.outside != theirs.outside;
  });
}

std::string numbering_call(const clang::CXXRecordDecl& lambda, const Marks& marks) {
  return "weft::numbered<" + key_of(lambda, marks).inside + ">";
}

} // namespace weft::frontend
