// A declaration or `return` whose value comes from loops. The statement stays in the user's file, and the stretch is
// its expression, whose value it stores in an object that the call passes.
#include "frontend/lowering.h"

namespace weft::frontend {

using llvm::dyn_cast;
using llvm::isa;

namespace {

constexpr std::int64_t max_value_bytes = 64; // As in weft/call.h.

// Without the conversions and copies that the statement adds to what the user wrote.
const clang::Expr* as_written(const clang::Expr* expr) {
  while (true) {
    if (expr->IgnoreImplicit() != expr->IgnoreImplicitAsWritten()) // A conversion function of the user's.
      return nullptr;
    expr = expr->IgnoreImplicit();
    const auto* list = dyn_cast<clang::InitListExpr>(expr);
    const auto* copy = isa<clang::CXXTemporaryObjectExpr>(expr) ? nullptr : dyn_cast<clang::CXXConstructExpr>(expr);
    if (list != nullptr && list->getNumInits() == 1 && list->getType()->isScalarType())
      expr = list->getInit(0);
    else if (copy != nullptr && copy->getConstructor()->isCopyOrMoveConstructor() &&
             copy->getConstructor()->isTrivial())
      expr = copy->getArg(0);
    else
      return list != nullptr || copy != nullptr || isa<clang::CXXParenListInitExpr>(expr) ? nullptr : expr;
  }
}

} // namespace

const clang::Expr* Lowering::value_of_statement() const {
  const clang::Expr* value = nullptr;
  QualType destination;
  if (const auto* exit = dyn_cast<clang::ReturnStmt>(statements_[0])) {
    value = exit->getRetValue();
    destination = around_.function.getReturnType();
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(statements_[0])) {
    const auto* var = declarations->isSingleDecl() ? dyn_cast<clang::VarDecl>(declarations->getSingleDecl()) : nullptr;
    if (var == nullptr || !var->hasLocalStorage() || var->isUsableInConstantExpressions(ast_))
      return nullptr;
    value = var->getInit();
    destination = var->getType();
  }
  value = value != nullptr && statements_.size() == 1 ? as_written(value) : nullptr;
  if (value == nullptr || (value->isGLValue() && destination->isReferenceType()))
    return nullptr;
  const QualType type = value->getType();
  const auto* record = type->getAsCXXRecordDecl();
  const bool is_plain = record != nullptr ? record->hasTrivialCopyConstructor() && record->hasSimpleCopyConstructor() &&
                                                record->hasTrivialDestructor()
                                          : type->isScalarType() || type->isStructureType();
  // A C file declares the object by its type's name.
  const bool has_name = ast_.getLangOpts().CPlusPlus || type.getAsString().find("(unnamed") == std::string::npos;
  return is_plain && has_name && size_of(type) <= max_value_bytes ? value : nullptr;
}

void Lowering::hand_over(const clang::Expr* expr) {
  const QualType type = expr->getType();
  here_ = expr->getBeginLoc();
  Value value = evaluate(expr);
  if (expr->isGLValue() && !value.number)
    value = load(value.place, type);
  stretch_.arguments.push_back({.name = "value", .expression = ""}); // The rewriter names the object.
  const ir::Source source{stretch_.arguments.size() - 1, {0}};
  hand_over({.object = std::make_shared<Object>(Object{.source = source}), .path = "value"}, type, freeze(value));
}

void Lowering::hand_over(const Place& place, QualType type, const Value& value) {
  if (type->isPointerType()) {
    store(place, ast_.LongLongTy, {numeric_address(value.place)});
  } else if (value.number) {
    store(place, type, value);
  } else if (type->isRecordType() || type->isAnyComplexType()) {
    for (const Member& member : members_of(type))
      hand_over(place.member(member.offset, member.name), member.type,
                load(value.place.member(member.offset, member.name), member.type));
  } else {
    refuse("a value of type '" + type.getAsString() + "' cannot leave the region");
  }
}

ir::Expr Lowering::numeric_address(const Place& pointee) {
  if (pointee.is_null())
    return ir::integer(0, ir::Type::I64);
  const ir::ArrayBinding* binding = pointee.array ? binding_of(pointee.array) : nullptr;
  if (binding == nullptr || pointee.array->dimensions() != 1 || pointee.field_subscript)
    refuse("a pointer that leaves the region must point into an array of one dimension", "compute a subscript instead");
  const ir::Expr bytes =
      ir::cast(ir::Type::I64, pointee.subscripts[0] * pointee.array->element_size() + pointee.offset);
  if (binding->holder != ir::ArrayBinding::Holder::Itself)
    return address_of(pointee.array) + bytes;
  // No pointer names the array, but one names the object that holds it.
  ir::Source object = binding->source;
  const std::int64_t offset = object.offsets.back();
  object.offsets.pop_back();
  const ir::Var address = ir::make_var(pointee.array->name + "_address", ir::Type::I64);
  stretch_.scalars.push_back({address, object, binding->spelling});
  return ir::Expr(address) + offset + bytes;
}

} // namespace weft::frontend
