// Library functions that are not inlined: <math.h>, compiler builtins, and std::vector, whose members differ among
// standard libraries. All that Weft assumes of a vector is that it begins with pointers to its first and last element.
#include "frontend/lowering.h"

#include <clang/Basic/Builtins.h>
#include <llvm/ADT/StringSet.h>

namespace weft::frontend {

using llvm::dyn_cast;

namespace {

bool is_standard(const clang::Decl* decl) {
  for (const clang::DeclContext* scope = decl->getDeclContext(); scope != nullptr; scope = scope->getParent())
    if (scope->isStdNamespace())
      return true;
  return false;
}

// Those that C, CUDA and OpenCL all have under one name.
bool is_math_function(llvm::StringRef name) {
  static const llvm::StringSet<> names = {
      "acos", "acosh", "asin",  "asinh", "atan",   "atan2", "atanh", "cbrt",  "ceil",   "copysign", "cos",
      "cosh", "erf",   "erfc",  "exp",   "exp2",   "expm1", "fabs",  "fdim",  "floor",  "fma",      "fmax",
      "fmin", "fmod",  "hypot", "ldexp", "lgamma", "log",   "log10", "log1p", "log2",   "logb",     "nextafter",
      "pow",  "rint",  "round", "sin",   "sinh",   "sqrt",  "tan",   "tanh",  "tgamma", "trunc",    "remainder"};
  return names.contains(name);
}

const clang::Expr* without_void_cast(const clang::Expr* pointer) {
  const auto* cast = dyn_cast<clang::CastExpr>(pointer->IgnoreParens());
  return cast != nullptr && cast->getType()->isVoidPointerType() ? without_void_cast(cast->getSubExpr()) : pointer;
}

} // namespace

clang::QualType vector_element(clang::QualType type) {
  const auto* record = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (record == nullptr || record->getName() != "vector" || !is_standard(record) || !record->hasDefinition())
    return {};
  const clang::QualType element = record->getTemplateArgs()[0].getAsType();
  const bool three_pointers = record->getASTContext().getTypeSizeInChars(type).getQuantity() == 24;
  return three_pointers && !element->isBooleanType() ? element : clang::QualType();
}

std::optional<Value> Lowering::library_call(const clang::FunctionDecl* function, Operands operands) {
  if (function->getIdentifier() == nullptr)
    return std::nullopt;
  llvm::StringRef name = function->getName();
  if (is_standard(function) && name == "swap" && operands.size() == 2 && operands[0]->getType()->isRecordType() &&
      !operands[0]->getType().isTriviallyCopyableType(ast_) &&
      !is_standard(operands[0]->getType()->getAsRecordDecl())) {
    const auto [a, b] = in_order(operands[0], operands[1]);
    exchange(a.place, b.place, operands[0]->getType());
    return Value{};
  }
  if (is_standard(function) && operands.size() == 1 &&
      llvm::is_contained({"move", "forward", "addressof", "__addressof", "as_const", "move_if_noexcept"}, name))
    return evaluate(operands[0]);
  if (is_standard(function) && operands.size() == 1 && (name == "min" || name == "max"))
    return extreme_of_list(name == "max", operands[0]);
  const bool from_c_library =
      function->isExternC() && ast_.getSourceManager().isInSystemHeader(function->getMostRecentDecl()->getLocation());
  if (function->getBuiltinID() == 0 && !from_c_library)
    return std::nullopt;
  if (function->isDefined() && !from_c_library)
    return std::nullopt; // The program's own function of that name.

  name.consume_front("__builtin_");
  if (name == "expect" || name == "addressof" || name == "assume_aligned" || name == "launder")
    return evaluate(operands[0]);
  if (name == "unreachable" || name == "assume" || name == "prefetch")
    return Value{};
  if (name == "memcpy" || name == "memmove" || name == "memset")
    return memory_call(name, operands);
  if (const std::optional<Value> value = math_call(name, function, operands))
    return value;
  return name.ends_with("f") || name.ends_with("l") ? math_call(name.drop_back(), function, operands) : std::nullopt;
}

std::optional<Value> Lowering::math_call(llvm::StringRef name, const clang::FunctionDecl* function, Operands operands) {
  const QualType type = function->getReturnType();
  const auto is = [&](std::initializer_list<llvm::StringRef> names) { return llvm::is_contained(names, name); };
  if (is({"creal", "cimag", "conj", "cabs", "carg", "cexp"})) {
    const Complex z = parts_of(evaluate(operands[0]), operands[0]->getType());
    const ir::Type part = z.re->type;
    if (name == "conj")
      return complex_value({z.re, ir::negate(z.im)}, type);
    if (name == "cexp") {
      const ir::Expr size = freeze(ir::call("exp", part, {z.re}), "modulus");
      const ir::Expr im = ir::select(ir::equal(z.im, ir::number(0, part)), z.im, size * ir::call("sin", part, {z.im}));
      return complex_value({size * ir::call("cos", part, {z.im}), im}, type);
    }
    return Value{name == "creal"   ? z.re
                 : name == "cimag" ? z.im
                 : name == "cabs"  ? ir::call("hypot", part, {z.re, z.im})
                                   : ir::call("atan2", part, {z.im, z.re})};
  }
  const bool is_test = is({"isnan", "isinf", "isinf_sign", "isfinite", "signbit"});
  const bool is_abs = is({"abs", "labs", "llabs"});
  const bool to_integer = is({"lround", "llround", "lrint", "llrint"});
  if (!is_test && !is_abs && !to_integer && !is_math_function(name) && name != "nearbyint")
    return std::nullopt;

  std::vector<ir::Expr> arguments;
  for (const clang::Expr* operand : operands)
    arguments.push_back(freeze(number(operand)));
  const ir::Expr x = arguments[0];
  const ir::Type result = type_of(type);
  const ir::Expr zero = ir::number(0, x->type);
  if (is_abs)
    return Value{ir::select(ir::less(x, zero), ir::negate(x), x)};
  if (to_integer)
    return Value{ir::cast(result, ir::call(name.ltrim('l').str(), x->type, {x}))};
  if (!is_test)
    return Value{ir::call(name == "nearbyint" ? "rint" : name.str(), result, arguments)};
  const ir::Expr magnitude = ir::call("fabs", x->type, {x});
  const ir::Expr sign = ir::call("copysign", x->type, {ir::number(1, x->type), x});
  const ir::Expr holds = name == "isnan"      ? ir::unequal(x, x)
                         : name == "isfinite" ? ir::less(magnitude, ir::highest(x->type))
                         : name == "signbit"  ? ir::less(sign, zero)
                                              : ir::equal(magnitude, ir::highest(x->type));
  return Value{name == "isinf_sign" ? ir::select(holds, ir::cast(result, sign), ir::number(0, result))
                                    : ir::cast(result, holds)};
}

// std::max({a, b, c}) needs no array, and so stays in registers.
std::optional<Value> Lowering::extreme_of_list(bool greatest, const clang::Expr* list) {
  const auto* braces = dyn_cast<clang::CXXStdInitializerListExpr>(list->IgnoreImplicit());
  const auto* items =
      braces != nullptr ? dyn_cast<clang::InitListExpr>(braces->getSubExpr()->IgnoreImplicit()) : nullptr;
  if (items == nullptr || items->getNumInits() == 0 || !items->getInit(0)->getType()->isRealType())
    return std::nullopt;
  ir::Expr best;
  for (const clang::Expr* item : items->inits()) {
    const ir::Expr next = freeze(number(item));
    best = best ? freeze(ir::select(greatest ? ir::less(best, next) : ir::less(next, best), next, best)) : next;
  }
  return Value{best};
}

// A std::initializer_list holds a pointer to its array, and then the length or the end.
Value Lowering::initialiser_list(const clang::CXXStdInitializerListExpr* expr) {
  const auto* array = ast_.getAsConstantArrayType(expr->getSubExpr()->getType());
  const Place first = decay(evaluate(expr->getSubExpr()).place, expr->getSubExpr()->getType());
  const ir::Expr length = ir::integer(array->getSExtSize());
  const Place list = allocate(expr->getType(), "list");
  for (const Member& member : members_of(expr->getType()))
    store(list.member(member.offset, member.name), member.type,
          member.type->isPointerType()
              ? Value{.place = member.offset == 0 ? first : advance(first, array->getElementType(), length)}
              : Value{length});
  return {.place = list};
}

// Whole elements are copied or zeroed in a loop.
Value Lowering::memory_call(llvm::StringRef name, Operands operands) {
  const clang::Expr* target = without_void_cast(operands[0]);
  const clang::Expr* source = without_void_cast(operands[1]);
  const QualType type = target->getType()->isPointerType() ? target->getType()->getPointeeType() : QualType();
  const bool zeroes = name == "memset";
  const bool typed = !type.isNull() && !type->isVoidType() && !type->isPointerType() &&
                     (zeroes ? constant(source) && ir::is_constant(constant(source), 0)
                             : source->getType()->isPointerType() &&
                                   ast_.hasSameUnqualifiedType(type, source->getType()->getPointeeType()));
  if (!typed)
    refuse("'" + name.str() + "' works on raw bytes here", "write it as a loop");
  const Value to = freeze(evaluate(target));
  const Value from = freeze(evaluate(source));
  const ir::Expr bytes = ir::cast(ir::Type::Index, number(operands[2]));
  const ir::Expr size = ir::integer(size_of(type));
  // The usual `count * sizeof(T)` needs no division.
  const ir::Expr product = bytes->op == ir::Op::Cast ? bytes[0] : bytes;
  const int factor = product->op != ir::Op::Mul                   ? -1
                     : ir::is_constant(product[0], size->integer) ? 1
                     : ir::is_constant(product[1], size->integer) ? 0
                                                                  : -1;
  const ir::Expr count = freeze(factor >= 0 ? ir::cast(ir::Type::Index, product[factor]) : bytes / size, "count");
  if (factor < 0)
    emit(ir::assume(ir::equal(ir::binary(ir::Op::Mod, bytes, size), ir::integer(0)),
                    "'" + name.str() + "' covers part of an element", {}));
  const bool within_one_array = name == "memmove" && to.place.array == from.place.array;
  const auto [a, b] = within_one_array ? positions(to.place, from.place) : std::pair(ir::integer(0), ir::integer(1));
  const auto copy = [&](bool backwards) {
    return capture([&] {
      repeat(count, [&](const ir::Expr& counter) {
        const ir::Expr k = ir::is_constant(count, 1) ? ir::integer(0) : backwards ? count - 1 - counter : counter;
        if (zeroes)
          clear(advance(to.place, type, k), type);
        else
          store(advance(to.place, type, k), type, load(advance(from.place, type, k), type));
      });
    });
  };
  emit(ir::if_then(ir::at_most(a, b), copy(false), within_one_array ? copy(true) : ir::Block{}));
  return to;
}

Value Lowering::vector_method(const clang::CXXMethodDecl* method, const Place& vector, QualType type,
                              Operands operands) {
  const std::string name = method->getNameAsString();
  const QualType element = vector_element(type);
  const auto is = [&](std::initializer_list<llvm::StringRef> names) { return llvm::is_contained(names, name); };
  if (!is({"operator[]", "at", "size", "empty", "data", "front", "back", "begin", "cbegin", "end", "cend", "swap"}))
    leave_on_host("std::vector's '" + name + "' may move its elements");
  if (name == "swap") {
    exchange(vector, evaluate(operands[0]).place, type);
    return {};
  }
  const Place first = load_pointer(vector, type);
  const auto size = [&]() -> ir::Expr {
    if (vector.array)
      return name == "at" && !vector.offset && vector.array == first.array ? common_row_size(vector.array)
                                                                           : row_size(vector, first.array);
    Slot& slot = slot_at(vector);
    if (!slot.number)
      slot.number = program_scalar(vector, ir::Type::Index, size_of(element));
    return slot.number;
  };
  if (name == "size")
    return {ir::cast(ir::Type::U64, size(), true)};
  if (name == "empty")
    return {ir::equal(size(), ir::integer(0))};
  const ir::Expr position = !operands.empty()     ? ir::cast(ir::Type::Index, number(operands[0]))
                            : name == "back"      ? size() - 1
                            : is({"end", "cend"}) ? size()
                                                  : ir::integer(0);
  if (name == "at")
    emit(ir::assume(ir::both(ir::at_most(ir::integer(0), position), ir::less(position, size())), "'at' would throw",
                    {}));
  const Place place = advance(first, element, position);
  if (!is({"begin", "cbegin", "end", "cend"}))
    return {.place = place};
  if (size_of(method->getReturnType()) != 8)
    refuse("this standard library's iterators are not plain pointers");
  const Place iterator = allocate(method->getReturnType(), "iterator");
  store_pointer(iterator, ast_.getPointerType(element), place);
  return {.place = iterator};
}

// A vector of numbers that is declared with its size, and keeps it, is an array.
Place Lowering::local_vector(QualType type, const clang::Expr* init, const std::string& name) {
  const QualType element = vector_element(type);
  const auto* construction = dyn_cast<clang::CXXConstructExpr>(init->IgnoreImplicit());
  if (construction == nullptr || construction->getNumArgs() < 2 ||
      !construction->getConstructor()->getParamDecl(0)->getType()->isIntegerType() || !element->isArithmeticType())
    leave_on_host("the code makes the vector '" + name + "' in a way that is not translated");
  const ir::Expr size = freeze(ir::cast(ir::Type::Index, number(construction->getArg(0))), name + "_size");
  const Place first{.array = run_time_array(name, element, size), .subscripts = {ir::integer(0)}};
  const std::optional<Value> fill = construction->getNumArgs() == 3
                                        ? std::optional(freeze(load(evaluate(construction->getArg(1)).place, element)))
                                        : std::nullopt;
  repeat(size, [&](const ir::Expr& k) {
    fill ? store(advance(first, element, k), element, *fill) : clear(advance(first, element, k), element);
  });
  const Place vector = hold({.place = first}, ast_.getPointerType(element), name);
  slot_at(vector).number = ir::make_var(name + "_size", ir::Type::Index, true);
  emit(ir::declare(slot_at(vector).number, size));
  return vector;
}

// libstdc++'s std::reduce first takes four elements at a time, and then the rest in a plain loop, which can do it all.
bool Lowering::is_optional_unrolling(const clang::IfStmt* stmt) const {
  const clang::FunctionDecl* function = frames_.back().function;
  if (stretch_.options.exact || !stmt->isConstexpr() || stmt->getElse() != nullptr || !is_standard(function) ||
      !llvm::is_contained({"reduce", "transform_reduce"}, function->getNameAsString()))
    return false;
  const std::vector<const clang::Stmt*> inside = substatements(stmt->getThen()),
                                        around = substatements(function->getBody());
  const auto position = llvm::find(around, stmt);
  return inside.size() == 1 && llvm::isa<clang::WhileStmt>(inside[0]) && around.end() - position > 1 &&
         llvm::isa<clang::ForStmt>(position[1]);
}

// Swaps two of the program's containers. Their sizes are assumed to be equal, so that they stay constants.
void Lowering::exchange(const Place& a, const Place& b, QualType type) {
  const auto* record = type->getAsCXXRecordDecl();
  const bool is_vector = !vector_element(type).isNull();
  if (!a.object || !a.object->source || !b.object || !b.object->source)
    refuse("containers inside an array are swapped");
  if (is_vector || type->isPointerType()) {
    const Place first = load_pointer(a, type);
    store_pointer(a, type, load_pointer(b, type));
    store_pointer(b, type, {.array = slot_at(b).home, .subscripts = first.subscripts});
    for (const Place* vector : {&a, &b})
      if (Slot& slot = slot_at(*vector); is_vector && !slot.number)
        slot.number = program_scalar(*vector, ir::Type::Index, size_of(vector_element(type)));
    if (is_vector)
      emit(ir::assume(ir::equal(slot_at(a).number, slot_at(b).number), "the swapped vectors differ in size", {}));
  } else if (type->isIntegralOrEnumerationType()) {
    emit(ir::assume(ir::equal(scalar_at(a, type), scalar_at(b, type)), "'" + a.path + "' and '" + b.path + "' differ",
                    {}));
  } else if (type->isRealFloatingType()) {
    const Value first = freeze(load(a, type));
    store(a, type, load(b, type));
    store(b, type, first);
  } else if (record != nullptr && is_standard(record) && record->getName() == "unique_ptr" && size_of(type) == 8) {
    const QualType owned = llvm::cast<clang::ClassTemplateSpecializationDecl>(record)->getTemplateArgs()[0].getAsType();
    exchange(a, b, ast_.getPointerType(owned->isArrayType() ? ast_.getAsArrayType(owned)->getElementType() : owned));
  } else if (record == nullptr || record->isDynamicClass() ||
             llvm::any_of(record->methods(), [](const clang::CXXMethodDecl* method) {
               const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(method);
               return method->isUserProvided() &&
                      (llvm::isa<clang::CXXDestructorDecl>(method) || method->isCopyAssignmentOperator() ||
                       method->isMoveAssignmentOperator() ||
                       (constructor != nullptr && constructor->isCopyOrMoveConstructor()));
             })) {
    refuse("swapping a '" + type.getAsString() + "' is not translated", "swap its pointers or vectors");
  } else {
    for (const Member& member : members_of(type, true))
      exchange(a.member(member.offset, member.name), b.member(member.offset, member.name), member.type);
  }
}

} // namespace weft::frontend
