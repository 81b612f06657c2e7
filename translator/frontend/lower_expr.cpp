// Expressions. Side effects become statements as they are met; what remains is a pure IR expression or a place.
#include "frontend/lowering.h"
#include "ir/walk.h"

#include <clang/AST/RecordLayout.h>
#include <llvm/Support/SaveAndRestore.h>

namespace weft::frontend {

using llvm::dyn_cast;
using llvm::isa;

namespace {

ir::Op operator_of(clang::BinaryOperatorKind kind) {
  using enum ir::Op;
  switch (kind) {
  case clang::BO_Mul: return Mul;
  case clang::BO_Div: return Div;
  case clang::BO_Rem: return Mod;
  case clang::BO_Add: return Add;
  case clang::BO_Sub: return Sub;
  case clang::BO_Shl: return Shl;
  case clang::BO_Shr: return Shr;
  case clang::BO_LT: return Lt;
  case clang::BO_GT: return Gt;
  case clang::BO_LE: return Le;
  case clang::BO_GE: return Ge;
  case clang::BO_EQ: return Eq;
  case clang::BO_NE: return Ne;
  case clang::BO_And: return BitAnd;
  case clang::BO_Xor: return BitXor;
  case clang::BO_Or: return BitOr;
  default: return Constant;
  }
}

// The expression inside one that adds nothing at run time.
const clang::Expr* unwrap(const clang::Expr* expr) {
  if (const auto* e = dyn_cast<clang::ParenExpr>(expr))
    return e->getSubExpr();
  if (const auto* e = dyn_cast<clang::FullExpr>(expr))
    return e->getSubExpr();
  if (const auto* e = dyn_cast<clang::CXXDefaultArgExpr>(expr))
    return e->getExpr();
  if (const auto* e = dyn_cast<clang::CXXDefaultInitExpr>(expr))
    return e->getExpr();
  if (const auto* e = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(expr))
    return e->getReplacement();
  if (const auto* e = dyn_cast<clang::CXXRewrittenBinaryOperator>(expr))
    return e->getSemanticForm();
  if (const auto* e = dyn_cast<clang::GenericSelectionExpr>(expr))
    return e->getResultExpr();
  if (const auto* e = dyn_cast<clang::ChooseExpr>(expr))
    return e->getChosenSubExpr();
  if (const auto* e = dyn_cast<clang::InitListExpr>(expr); e != nullptr && e->isTransparent())
    return e->getInit(0);
  return nullptr;
}

long double to_long_double(llvm::APFloat value) {
  char text[64];
  value.convertToHexString(text, 0, false, llvm::APFloat::rmNearestTiesToEven);
  return std::strtold(text, nullptr);
}

} // namespace

Value Lowering::evaluate(const clang::Expr* expr) {
  const bool in_region = frames_.size() == 1 && expr->getExprLoc().isValid() && !isa<clang::CXXDefaultArgExpr>(expr);
  const llvm::SaveAndRestore here(here_, in_region ? expr->getBeginLoc() : here_);
  if (ir::Expr known = constant(expr))
    return {known};
  Value value = dispatch(expr);
  if (in_region && expr->isGLValue())
    value.place.origin = expr;
  return value;
}

ir::Expr Lowering::constant(const clang::Expr* expr) {
  const QualType type = expr->getType();
  clang::Expr::EvalResult result;
  if (!expr->isPRValue() || !(type->isIntegralOrEnumerationType() || type->isRealFloatingType()) ||
      !expr->EvaluateAsRValue(result, ast_) || result.HasSideEffects || result.HasUndefinedBehavior)
    return {};
  if (result.Val.isFloat())
    return ir::real(to_long_double(result.Val.getFloat()), type_of(type));
  if (!result.Val.isInt())
    return {};
  const ir::Type integer_type = type_of(type);
  return ir::integer(result.Val.getInt().extOrTrunc(64).getRawData()[0], integer_type);
}

ir::Expr Lowering::condition(const clang::Expr* expr) {
  const Value value = evaluate(expr);
  if (expr->getType()->isAnyComplexType())
    refuse("a complex number is used as a condition");
  return value.number ? ir::cast(ir::Type::Bool, value.number) : is_non_null(value.place);
}

// Keeps the first value from being changed by the side effects of the second.
std::pair<Value, Value> Lowering::in_order(const clang::Expr* first, const clang::Expr* second) {
  Value a = evaluate(first);
  Value b;
  ir::Block effects = capture([&] { b = evaluate(second); });
  const ir::Effects changes = ir::effects_of(effects);
  if (!changes.swapped.empty())
    refuse("pointers are swapped in the middle of an expression");
  if (!changes.assigned.empty() || !changes.stored.empty())
    a = freeze(a);
  ir::append(*block_, std::move(effects));
  return {a, b};
}

Value Lowering::dispatch(const clang::Expr* expr) {
  const QualType type = expr->getType();
  if (const clang::Expr* inner = unwrap(expr))
    return evaluate(inner);
  if (const auto* e = dyn_cast<clang::CastExpr>(expr))
    return conversion(e);
  if (const auto* e = dyn_cast<clang::DeclRefExpr>(expr)) {
    if (isa<clang::FunctionDecl>(e->getDecl()))
      return {.place = {.function = e->getDecl()}};
    if (isa<clang::TemplateParamObjectDecl>(e->getDecl()) && type->getAsCXXRecordDecl()->isEmpty())
      return {.place = allocate(type, "function")};
    if (const auto* part = dyn_cast<clang::BindingDecl>(e->getDecl());
        part != nullptr && frames_.back().variables.contains(part->getDecomposedDecl()))
      return evaluate(part->getBinding());
    if (const auto* var = dyn_cast<clang::VarDecl>(e->getDecl());
        var != nullptr && e->isNonOdrUse() == clang::NOUR_Constant && var->hasLocalStorage() && frames_.size() > 1 &&
        !frames_.back().variables.contains(var))
      return {.place = bind(var->getType(), var->getInit(), var->getNameAsString(), true)};
    return {.place = variable(e->getDecl(), e->refersToEnclosingVariableOrCapture())};
  }
  if (const auto* e = dyn_cast<clang::ArraySubscriptExpr>(expr)) {
    if (!e->getBase()->getType()->isPointerType())
      refuse("vector types are not translated");
    const auto [base, subscript] = in_order(e->getBase(), e->getIdx());
    return {.place = advance(base.place, type, subscript.number)};
  }
  if (const auto* e = dyn_cast<clang::MemberExpr>(expr))
    return member(e);
  if (const auto* e = dyn_cast<clang::UnaryOperator>(expr))
    return unary(e);
  if (const auto* e = dyn_cast<clang::BinaryOperator>(expr))
    return e->isAssignmentOp() ? assignment(e) : e->isLogicalOp() ? logical(e) : binary(e);
  if (const auto* e = dyn_cast<clang::ConditionalOperator>(expr))
    return choice(e);
  if (const auto* e = dyn_cast<clang::CallExpr>(expr))
    return call(e);
  if (const auto* e = dyn_cast<clang::CXXConstructExpr>(expr))
    return construct(e);
  if (const auto* e = dyn_cast<clang::LambdaExpr>(expr))
    return closure(e);
  if (const auto* e = dyn_cast<clang::CXXStdInitializerListExpr>(expr))
    return initialiser_list(e);
  if (isa<clang::CXXThisExpr>(expr))
    return {.place = variable(nullptr, true)};
  if (isa<clang::CXXNullPtrLiteralExpr, clang::GNUNullExpr>(expr))
    return {};
  if (const auto* e = dyn_cast<clang::MaterializeTemporaryExpr>(expr))
    return {.place = bind(type, e->getSubExpr(), "value", true)};
  if (const auto* e = dyn_cast<clang::CompoundLiteralExpr>(expr))
    return {.place = bind(type, e->getInitializer(), "value", true)};
  if (const auto* e = dyn_cast<clang::ImaginaryLiteral>(expr)) {
    const ir::Expr part = number(e->getSubExpr());
    return complex_value({ir::number(0, part->type), part}, type);
  }
  if (const auto* e = dyn_cast<clang::OpaqueValueExpr>(expr); e != nullptr && e->getSourceExpr() != nullptr)
    return evaluate(e->getSourceExpr());
  if (isa<clang::InitListExpr, clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr>(expr)) {
    if (type->isVoidType())
      return {};
    const Place place = allocate(type, "value");
    initialise(place, type, expr);
    return load(place, type);
  }
  if (const auto* e = dyn_cast<clang::StmtExpr>(expr); e != nullptr && !e->getSubStmt()->body_empty()) {
    const std::vector<const clang::Stmt*> items = substatements(e->getSubStmt());
    for (const clang::Stmt* item : llvm::drop_end(items))
      statement(item);
    if (const auto* last = dyn_cast<clang::Expr>(items.back()))
      return evaluate(last);
    statement(items.back());
    return {};
  }
  if (isa<clang::StringLiteral, clang::PredefinedExpr>(expr))
    leave_on_host("the code works with text");
  if (isa<clang::CXXThrowExpr>(expr))
    leave_on_host("'throw' leaves the loop early");
  if (isa<clang::CXXNewExpr, clang::CXXDeleteExpr, clang::CXXBindTemporaryExpr>(expr))
    leave_on_host("the code allocates memory, or makes an object that has a destructor");
  refuse(std::string("this kind of expression (") + expr->getStmtClassName() + ") is not translated");
}

Value Lowering::conversion(const clang::CastExpr* expr) {
  const clang::Expr* operand = expr->getSubExpr();
  const QualType type = expr->getType();
  switch (expr->getCastKind()) {
  case clang::CK_LValueToRValue: return load(evaluate(operand).place, operand->getType());
  case clang::CK_ArrayToPointerDecay: return {.place = decay(evaluate(operand).place, operand->getType())};
  case clang::CK_NullToPointer: return {};
  case clang::CK_ToVoid:
    if (operand->HasSideEffects(ast_))
      evaluate(operand);
    return {};
  case clang::CK_NoOp:
  case clang::CK_ConstructorConversion:
  case clang::CK_UserDefinedConversion:
  case clang::CK_FunctionToPointerDecay: return evaluate(operand);
  case clang::CK_IntegralToBoolean:
  case clang::CK_FloatingToBoolean:
  case clang::CK_PointerToBoolean: return {condition(operand)};
  case clang::CK_IntegralCast:
  case clang::CK_IntegralToFloating:
  case clang::CK_FloatingToIntegral:
  case clang::CK_FloatingCast: return {ir::cast(type_of(type), number(operand))};
  case clang::CK_FloatingComplexToReal: return {parts_of(evaluate(operand), operand->getType()).re};
  case clang::CK_FloatingRealToComplex:
  case clang::CK_FloatingComplexCast: return complex_value(parts_of(evaluate(operand), operand->getType()), type);
  case clang::CK_DerivedToBase:
  case clang::CK_UncheckedDerivedToBase: {
    const bool pointer = operand->getType()->isPointerType();
    QualType derived = pointer ? operand->getType()->getPointeeType() : operand->getType();
    Place place = evaluate(operand).place;
    place = pointer ? dereference(place, derived) : place;
    for (const clang::CXXBaseSpecifier* base : expr->path()) {
      if (base->isVirtual())
        refuse("virtual base classes are not translated");
      const auto& layout = ast_.getASTRecordLayout(derived->getAsCXXRecordDecl());
      place = place.member(layout.getBaseClassOffset(base->getType()->getAsCXXRecordDecl()).getQuantity(), "");
      derived = base->getType();
    }
    return {.place = place};
  }
  case clang::CK_BitCast:
    if (type->isPointerType() && operand->getType()->isPointerType() && !type->isVariablyModifiedType() &&
        ast_.hasSimilarType(type, operand->getType()))
      return evaluate(operand);
    [[fallthrough]];
  default:
    refuse("the conversion from '" + operand->getType().getAsString() + "' to '" + type.getAsString() +
               "' is not translated",
           "convert before the region");
  }
}

Value Lowering::member(const clang::MemberExpr* expr) {
  const auto* field = dyn_cast<clang::FieldDecl>(expr->getMemberDecl());
  if (field == nullptr)
    return {.place = variable(expr->getMemberDecl(), false)};
  const Place base = evaluate(expr->getBase()).place;
  return {.place = field_of(expr->isArrow() ? dereference(base, expr->getBase()->getType()->getPointeeType()) : base,
                            field)};
}

ir::Expr Lowering::arithmetic(ir::Op op, const ir::Expr& a, const ir::Expr& b) const {
  const bool may_wrap = op == ir::Op::Add || op == ir::Op::Sub || op == ir::Op::Mul;
  if (may_wrap && ast_.getLangOpts().isSignedOverflowDefined() &&
      (a->type == ir::Type::I32 || a->type == ir::Type::I64)) {
    const ir::Type wrapping = a->type == ir::Type::I32 ? ir::Type::U32 : ir::Type::U64;
    return ir::cast(a->type, ir::binary(op, ir::cast(wrapping, a), ir::cast(wrapping, b)));
  }
  return ir::binary(op, a, b);
}

Value Lowering::unary(const clang::UnaryOperator* expr) {
  const clang::Expr* operand = expr->getSubExpr();
  const QualType type = operand->getType();
  const Value value = expr->getOpcode() == clang::UO_LNot ? Value{} : evaluate(operand);
  if (type->isAnyComplexType() && expr->isArithmeticOp() && expr->getOpcode() != clang::UO_LNot) {
    const Complex z = parts_of(value, type);
    const bool negated = expr->getOpcode() == clang::UO_Minus;
    return complex_value(
        {negated ? ir::negate(z.re) : z.re, expr->getOpcode() == clang::UO_Plus ? z.im : ir::negate(z.im)}, type);
  }
  switch (expr->getOpcode()) {
  case clang::UO_Deref: return {.place = dereference(value.place, expr->getType())};
  case clang::UO_AddrOf:
  case clang::UO_Plus:
  case clang::UO_Extension: return value;
  case clang::UO_Minus: return {ir::negate(value.number)};
  case clang::UO_Not: return {ir::unary(ir::Op::BitNot, value.number)};
  case clang::UO_LNot: return {ir::cast(type_of(expr->getType()), ir::invert(condition(operand)))};
  case clang::UO_Real:
  case clang::UO_Imag: {
    if (!type->isAnyComplexType())
      break;
    const Member part = members_of(type)[expr->getOpcode() == clang::UO_Imag ? 1 : 0];
    const Place place = value.place.member(part.offset, part.name);
    return expr->isGLValue() ? Value{.place = place} : load(place, part.type);
  }
  default: break;
  }
  if (!expr->isIncrementDecrementOp() || type->isAnyComplexType())
    refuse("this operator is not translated");

  const Place place = freeze(value).place;
  const Value old = expr->isPostfix() ? freeze(load(place, type)) : load(place, type);
  if (type->isPointerType()) {
    store(place, type,
          {.place = advance(old.place, type->getPointeeType(), ir::integer(expr->isIncrementOp() ? 1 : -1))});
  } else {
    const ir::Type own = old.number->type;
    const ir::Type wide = ir::size_of(own) < 4 ? ir::Type::I32 : own;
    const ir::Op op = expr->isIncrementOp() ? ir::Op::Add : ir::Op::Sub;
    store(place, type, {ir::cast(own, arithmetic(op, ir::cast(wide, old.number), ir::number(1, wide)))});
  }
  return expr->isPostfix() ? old : expr->isGLValue() ? Value{.place = place} : load(place, type);
}

Value Lowering::operate(clang::BinaryOperatorKind kind, Value left, QualType left_type, Value right,
                        QualType right_type) {
  const ir::Op op = operator_of(kind);
  if (op == ir::Op::Constant)
    refuse("this operator is not translated");
  if (left_type->isAnyComplexType() || right_type->isAnyComplexType())
    return complex_operation(kind, parts_of(left, left_type), parts_of(right, right_type),
                             left_type->isAnyComplexType() ? left_type : right_type);
  if (left.number && right.number)
    return {arithmetic(op, left.number, right.number)};
  if (left.number)
    return {.place = advance(right.place, right_type->getPointeeType(), left.number)};
  if (right.number) {
    const ir::Expr steps = ir::cast(ir::Type::Index, right.number);
    return {.place = advance(left.place, left_type->getPointeeType(), op == ir::Op::Sub ? ir::negate(steps) : steps)};
  }
  if ((left.place.is_null() || right.place.is_null()) && (op == ir::Op::Eq || op == ir::Op::Ne)) {
    const ir::Expr differs = is_non_null(left.place.is_null() ? right.place : left.place);
    return {op == ir::Op::Ne ? differs : ir::invert(differs)};
  }
  const auto [a, b] = positions(left.place, right.place);
  return {ir::binary(op, a, b)};
}

Value Lowering::binary(const clang::BinaryOperator* expr) {
  if (expr->isCommaOp()) {
    evaluate(expr->getLHS());
    return evaluate(expr->getRHS());
  }
  const auto [left, right] = in_order(expr->getLHS(), expr->getRHS());
  const Value result = operate(expr->getOpcode(), left, expr->getLHS()->getType(), right, expr->getRHS()->getType());
  return result.number ? Value{ir::cast(type_of(expr->getType()), result.number)} : result;
}

Value Lowering::assignment(const clang::BinaryOperator* expr) {
  const QualType type = expr->getLHS()->getType();
  auto [value, target] = in_order(expr->getRHS(), expr->getLHS());
  if (std::ranges::any_of(target.place.subscripts, ir::loads)) // The store may change what they load.
    target = freeze(target);
  if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(expr)) {
    const QualType wide = compound->getComputationLHSType();
    Value old = load(target.place, type);
    if (old.number && !wide->isAnyComplexType())
      old.number = ir::cast(type_of(wide), old.number);
    else if (type->isAnyComplexType())
      old = complex_value(parts_of(old, type), wide);
    value = operate(clang::BinaryOperator::getOpForCompoundAssignment(expr->getOpcode()), old, old.number ? type : wide,
                    value, expr->getRHS()->getType());
    if (type->isAnyComplexType())
      value = complex_value(parts_of(value, compound->getComputationResultType()), type);
    else if (old.number)
      value = {ir::cast(type_of(type), parts_of(value, compound->getComputationResultType()).re)};
  }
  store(target.place, type, value);
  return expr->isGLValue() ? target : load(target.place, type);
}

Value Lowering::logical(const clang::BinaryOperator* expr) {
  const bool is_and = expr->getOpcode() == clang::BO_LAnd;
  const ir::Expr left = condition(expr->getLHS());
  ir::Expr result = left;
  if (!ir::is_constant(left, !is_and)) {
    ir::Expr right;
    ir::Block effects = conditionally([&] { right = condition(expr->getRHS()); });
    if (effects.empty()) {
      result = is_and ? ir::both(left, right) : ir::either(left, right);
    } else {
      result = ir::make_var("holds", ir::Type::Bool, true);
      emit(ir::declare(result->var, ir::boolean(false)));
      effects.push_back(ir::assign(result, right));
      emit(ir::if_then(is_and ? left : ir::invert(left), std::move(effects),
                       {ir::assign(result, ir::boolean(!is_and))}));
    }
  }
  return {ir::cast(type_of(expr->getType()), result)};
}

Value Lowering::choice(const clang::ConditionalOperator* expr) {
  const QualType type = expr->getType();
  const ir::Expr test = condition(expr->getCond());
  if (test->op == ir::Op::Constant)
    return evaluate(test->integer != 0 ? expr->getTrueExpr() : expr->getFalseExpr());
  if (type->isArrayType() || !vector_element(type).isNull())
    refuse("an array is chosen at run time", "choose it before the region, or swap the two");
  const Place result = type->isVoidType() ? Place{} : allocate(type, "choice");
  if (result.object)
    result.object->merges = true;
  const auto arm = [&](const clang::Expr* operand) {
    return conditionally([&] {
      const Value value = evaluate(operand);
      if (!type->isVoidType())
        store(result, type, operand->isGLValue() ? load(value.place, type) : value);
    });
  };
  ir::Block then = arm(expr->getTrueExpr());
  emit(ir::if_then(test, std::move(then), arm(expr->getFalseExpr())));
  if (type->isVoidType())
    return {};
  if (expr->isGLValue())
    stand_in(result, block_->back());
  return expr->isGLValue() ? Value{.place = result} : load(result, type);
}

} // namespace weft::frontend
