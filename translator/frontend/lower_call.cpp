// Calls, constructors, closures and the variables that they bind.
#include "frontend/lowering.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/RecordLayout.h>

namespace weft::frontend {

using llvm::dyn_cast;
using llvm::isa;

namespace {

constexpr std::size_t max_inlining_depth = 64;

int count_returns(const clang::Stmt* stmt) {
  if (stmt == nullptr || isa<clang::LambdaExpr>(stmt))
    return 0;
  int count = isa<clang::ReturnStmt>(stmt) ? 1 : 0;
  for (const clang::Stmt* child : stmt->children())
    count += count_returns(child);
  return count;
}

// Whether every way through the statement that can be taken ends in the same `return`, or in none.
bool returns_only_last(const clang::Stmt* stmt, const clang::ASTContext& ast) {
  if (count_returns(stmt) == 0 || isa<clang::ReturnStmt>(stmt))
    return true;
  bool taken = false;
  if (const auto* branch = dyn_cast<clang::IfStmt>(stmt))
    return !branch->isConsteval() && !branch->getCond()->HasSideEffects(ast) &&
           branch->getCond()->EvaluateAsBooleanCondition(taken, ast) &&
           returns_only_last(taken ? branch->getThen() : branch->getElse(), ast);
  const auto* block = dyn_cast<clang::CompoundStmt>(stmt);
  return block != nullptr && count_returns(block) == count_returns(block->body_back()) &&
         returns_only_last(block->body_back(), ast);
}

std::string plain_name(const clang::NamedDecl* decl) {
  const std::string name = llvm::StringRef(decl->getNameAsString()).ltrim('_').str();
  return name.empty() ? "value" : name;
}

} // namespace

Value Lowering::call(const clang::CallExpr* expr) {
  const clang::FunctionDecl* function = expr->getDirectCallee();
  if (function == nullptr && !isa<clang::CXXMemberCallExpr>(expr))
    function = llvm::dyn_cast_or_null<clang::FunctionDecl>(evaluate(expr->getCallee()).place.function);
  if (function == nullptr)
    leave_on_host("the function that is called is chosen at run time");
  Operands operands(expr->getArgs(), expr->getNumArgs());
  const auto* method = dyn_cast<clang::CXXMethodDecl>(function);
  if (method == nullptr || !method->isImplicitObjectMemberFunction()) {
    if (const std::optional<Value> value = library_call(function, operands))
      return *value;
    return inline_call(function, std::nullopt, operands);
  }

  const auto* member_call = dyn_cast<clang::CXXMemberCallExpr>(expr);
  const clang::Expr* object = member_call != nullptr ? member_call->getImplicitObjectArgument() : operands.front();
  operands = member_call != nullptr ? operands : operands.drop_front();
  if (method->isVirtual() && method->getDevirtualizedMethod(object, false) != method)
    leave_on_host("'" + method->getNameAsString() + "' is a virtual function");
  const QualType type = ast_.getRecordType(method->getParent());
  const bool is_vector = !vector_element(type).isNull();
  const bool copies = method->isTrivial() && (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator());
  if (!is_vector && !copies && !method->hasBody())
    return inline_call(method, std::nullopt, operands); // To refuse with its name.
  Place self = freeze(evaluate(object)).place;
  self = object->getType()->isPointerType() ? dereference(self, type) : self;
  if (is_vector)
    return vector_method(method, self, type, operands);
  if (!copies)
    return inline_call(method, self, operands);
  store(self, type, evaluate(operands[0]));
  return {.place = self};
}

Value Lowering::inline_call(const clang::FunctionDecl* function, std::optional<Place> self, Operands operands) {
  const std::string name = "'" + function->getQualifiedNameAsString() + "'";
  const clang::Stmt* body = function->getBody(function); // This moves to the definition, and its parameters.
  const bool is_hidden = body == nullptr || function->isVariadic() || function->isWeak();
  if (is_hidden && !ast_.getSourceManager().isInSystemHeader(function->getLocation()))
    throw ir::Refusal{.location = location_of(ast_.getSourceManager(), here_),
                      .cause = "the body of " + name + " is not visible, so what it reads and writes is unknown",
                      .advice = "define " + name + " in this file, or in a header that it includes",
                      .nature = ir::Refusal::Nature::HiddenCall};
  if (is_hidden)
    leave_on_host(name + " is a library function that may read and write anything");
  if (frames_.size() > max_inlining_depth ||
      llvm::any_of(frames_, [&](const Frame& f) { return f.function == function; }))
    refuse(name + " is recursive");
  if (operands.size() != function->getNumParams())
    refuse(name + " is called with the wrong number of arguments");

  Frame frame{.function = function, .self = std::move(self)};
  for (const auto& [parameter, operand] : llvm::zip(function->parameters(), operands)) {
    if (parameter->getType()->isVariablyModifiedType())
      refuse(name + " takes a variable-length array");
    frame.variables[parameter] = bind(parameter->getType(), operand, plain_name(parameter), true);
  }
  const QualType type = function->getReturnType();
  const bool jumps = !returns_only_last(body, ast_);
  if (jumps && !type->isVoidType()) {
    frame.result = allocate(type.getNonReferenceType(), "result");
    frame.result->object->merges = true;
  }
  frames_.push_back(std::move(frame));
  Frame& callee = frames_.back();
  const std::size_t first_statement = block_->size();

  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function)) {
    const auto& layout = ast_.getASTRecordLayout(constructor->getParent());
    for (const clang::CXXCtorInitializer* init : constructor->inits()) {
      if (const clang::FieldDecl* field = init->getMember())
        initialise(callee.self->member(layout.getFieldOffset(field->getFieldIndex()) / 8, plain_name(field)),
                   field->getType(), init->getInit());
      else if (init->isDelegatingInitializer())
        initialise(*callee.self, init->getInit()->getType(), init->getInit());
      else if (init->isBaseInitializer() && !init->isBaseVirtual())
        initialise(callee.self->member(
                       layout.getBaseClassOffset(init->getBaseClass()->getAsCXXRecordDecl()).getQuantity(), ""),
                   QualType(init->getBaseClass(), 0), init->getInit());
      else
        refuse("this constructor is not translated");
    }
  }
  if (jumps)
    jump_target(callee.returns, "returned", [&] { ir::append(*block_, conditionally([&] { statement(body); })); });
  else
    statement(body);

  Value result = callee.returned;
  if (callee.result) {
    if (type->isReferenceType())
      stand_in(*callee.result, std::span<const ir::Stmt>(*block_).subspan(first_statement));
    result = type->isReferenceType() ? Value{.place = *callee.result} : load(*callee.result, type);
  }
  frames_.pop_back();
  return freeze(result);
}

Value Lowering::construct(const clang::CXXConstructExpr* expr) {
  const QualType type = expr->getType();
  const Place place = allocate(type, "value");
  initialise(place, type, expr);
  return {.place = place};
}

Value Lowering::closure(const clang::LambdaExpr* expr) {
  const Place place = allocate(expr->getType(), "closure");
  for (const auto& [field, init] : llvm::zip(expr->getLambdaClass()->fields(), expr->capture_inits())) {
    if (init == nullptr)
      refuse("a lambda captures a variable-length array");
    initialise(place.member(ast_.getFieldOffset(field) / 8, "captured"), field->getType(), init);
  }
  return {.place = place};
}

void Lowering::initialise(const Place& place, QualType type, const clang::Expr* init) {
  if (type->isReferenceType())
    return store_pointer(place, type, evaluate(init).place);
  const auto* list = dyn_cast<clang::InitListExpr>(init->IgnoreParens());
  const auto* array = ast_.getAsConstantArrayType(type);
  if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(init)) {
    const clang::CXXConstructorDecl* constructor = construction->getConstructor();
    if (construction->requiresZeroInitialization())
      clear(place, type);
    if (constructor->isTrivial() && constructor->isCopyOrMoveConstructor())
      store(place, type, evaluate(construction->getArg(0)));
    else if (!constructor->isTrivial() && array != nullptr)
      repeat(ir::integer(array->getSExtSize()), [&](const ir::Expr& k) {
        initialise(advance(decay(place, type), array->getElementType(), k), array->getElementType(), init);
      });
    else if (!constructor->isTrivial())
      inline_call(constructor, place, {construction->getArgs(), construction->getNumArgs()});
  } else if (isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr>(init) ||
             (list != nullptr && list->getNumInits() == 0 && !list->hasArrayFiller())) {
    clear(place, type);
  } else if (const auto* copy = dyn_cast<clang::ArrayInitLoopExpr>(init)) {
    store(place, type, evaluate(copy->getCommonExpr()));
  } else if (list == nullptr || list->isTransparent()) {
    store(place, type, evaluate(init));
  } else if (array != nullptr) {
    const QualType element = array->getElementType();
    const auto at = [&](const ir::Expr& k) { return advance(decay(place, type), element, k); };
    for (unsigned k = 0; k < list->getNumInits(); ++k)
      initialise(at(ir::integer(k)), element, list->getInit(k));
    if (list->hasArrayFiller())
      repeat(ir::integer(array->getSExtSize() - list->getNumInits()),
             [&](const ir::Expr& k) { initialise(at(k + list->getNumInits()), element, list->getArrayFiller()); });
  } else if (type->isScalarType() && list->getNumInits() == 1) {
    initialise(place, type, list->getInit(0));
  } else {
    for (const auto& [part, value] : llvm::zip(members_of(type), list->inits())) {
      // A default member initialiser sees the object as `this`.
      const bool sees_object = isa<clang::CXXDefaultInitExpr>(value);
      if (sees_object)
        frames_.push_back({.function = frames_.back().function, .self = place});
      initialise(place.member(part.offset, part.name), part.type, value);
      if (sees_object)
        frames_.pop_back();
    }
  }
}

// Makes a variable. A reference is an object that holds a pointer, so that it takes part in the checks on swaps.
Place Lowering::bind(QualType type, const clang::Expr* init, const std::string& name, bool temporary) {
  if (init != nullptr && type->isReferenceType()) {
    const Place referent = evaluate(init).place;
    if (referent.object)
      referent.object->named = true;
    return hold({.place = referent}, type, name, temporary);
  }
  if (init != nullptr && type->isScalarType() && !type->isAnyComplexType())
    return hold(evaluate(init), type, name, temporary);
  if (init != nullptr && !temporary && !vector_element(type).isNull())
    return local_vector(type, init, name);
  const Place place = allocate(type, name, temporary);
  if (init != nullptr)
    initialise(place, type, init);
  return place;
}

Place Lowering::field_of(const Place& record, const clang::FieldDecl* field) {
  if (field->isBitField() || field->getParent()->isUnion())
    refuse("bit fields and unions are not translated");
  const Place place = record.member(ast_.getFieldOffset(field) / 8, plain_name(field));
  return field->getType()->isReferenceType() ? load_pointer(place, field->getType()) : place;
}

// A null `var` is `this`.
Place Lowering::variable(const clang::ValueDecl* var, bool captured) {
  const Frame& frame = frames_.back();
  if (const auto found = frame.variables.find(var); found != frame.variables.end())
    return var->getType()->isReferenceType() ? load_pointer(found->second, var->getType()) : found->second;
  if (captured && frame.self && clang::isLambdaCallOperator(frame.function)) {
    const clang::CXXRecordDecl* closure = llvm::cast<clang::CXXMethodDecl>(frame.function)->getParent();
    llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> fields;
    clang::FieldDecl* this_field = nullptr;
    closure->getCaptureFields(fields, this_field);
    if (const clang::FieldDecl* field = var != nullptr ? fields.lookup(var) : this_field) {
      if (!frame.self->object || frame.self->object->source)
        lowered_.closures.push_back(closure);
      Place place = frame.self->member(ast_.getFieldOffset(field) / 8, "");
      place.path = var != nullptr ? plain_name(var) : "this";
      const bool indirect =
          field->getType()->isReferenceType() || (var == nullptr && field->getType()->isPointerType());
      return indirect ? load_pointer(place, field->getType()) : place;
    }
  }
  if (var == nullptr)
    return frame.self ? *frame.self : program_this();
  return program_variable(var);
}

} // namespace weft::frontend
