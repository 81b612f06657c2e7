// Types, objects, and loads and stores of everything but pointers.
#include "frontend/lowering.h"

#include <clang/AST/RecordLayout.h>
#include <clang/Lex/Lexer.h>

namespace weft::frontend {

using llvm::dyn_cast;

namespace {

constexpr const char* outdated_reference = "a reference is chosen at run time, and what it may refer to changes";
constexpr std::int64_t max_local_bytes = 64 << 10;

bool is_number(clang::QualType type) { return type->isIntegralOrEnumerationType() || type->isRealFloatingType(); }
bool is_pointer(clang::QualType type) {
  return type->isPointerType() || type->isReferenceType() || type->isNullPtrType();
}

} // namespace

ir::Type Lowering::type_of(QualType type) const {
  using enum ir::Type;
  if (type.isVolatileQualified())
    refuse("volatile data must be accessed in order");
  if (type->isBooleanType())
    return Bool;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float))
    return F32;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double))
    return F64;
  if (type->isSpecificBuiltinType(clang::BuiltinType::LongDouble))
    return F80;
  if (!type->isIntegralOrEnumerationType() || type->isBitIntType() || size_of(type) > 8)
    refuse("values of type '" + type.getAsString() + "' are not translated");
  constexpr ir::Type integers[][2] = {{U8, I8}, {U16, I16}, {U32, I32}, {U64, I64}};
  return integers[llvm::Log2_64(size_of(type))][type->isSignedIntegerOrEnumerationType() ? 1 : 0];
}

std::int64_t Lowering::size_of(QualType type) const {
  if (type->isIncompleteType() || !type->isConstantSizeType())
    refuse("the size of '" + type.getAsString() + "' is not known");
  return ast_.getTypeSizeInChars(type).getQuantity();
}

// Bases, then fields: the order of an initialiser list.
std::vector<Lowering::Member> Lowering::members_of(QualType type, bool owned_by_program) const {
  if (const auto* complex = type->getAs<clang::ComplexType>())
    return {{0, "re", complex->getElementType()},
            {size_of(complex->getElementType()), "im", complex->getElementType()}};
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || record->isUnion() || record->getDefinition() == nullptr)
    refuse("values of type '" + type.getAsString() + "' are not translated");
  const auto& layout = ast_.getASTRecordLayout(record);
  std::vector<Member> members;
  if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(record)) {
    if (!owned_by_program && (derived->isDynamicClass() || derived->hasNonTrivialDestructor()))
      leave_on_host("the code makes or copies a '" + type.getAsString() +
                    "', which has a destructor or virtual functions");
    for (const clang::CXXBaseSpecifier& base : derived->bases())
      members.push_back(
          {layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(), "", base.getType()});
  }
  for (const clang::FieldDecl* field : record->fields()) {
    if (field->isBitField())
      refuse("bit fields and unions are not translated");
    members.push_back({static_cast<std::int64_t>(layout.getFieldOffset(field->getFieldIndex()) / 8),
                       field->getName().ltrim('_').str(), field->getType()});
  }
  return members;
}

ir::Array Lowering::shape_array(const std::string& name, QualType element, ir::Storage storage) {
  const ir::Array array = ir::make_array(name, storage, ir::Type::U8);
  while (const clang::ArrayType* row = ast_.getAsArrayType(element)) {
    const auto* fixed = dyn_cast<clang::ConstantArrayType>(row);
    array->extents.push_back(fixed != nullptr ? ir::integer(fixed->getSExtSize())
                                              : variable_extent(name, array->dimensions()));
    element = row->getElementType();
  }
  if (array->dimensions() > 6)
    refuse("'" + name + "' has more than 6 dimensions");
  if (is_number(element))
    array->type = type_of(element);
  else if (element->isRecordType() || element->isAnyComplexType())
    array->record_size = size_of(element);
  else
    refuse("arrays of '" + element.getAsString() + "' are not translated");
  return array;
}

ir::Array Lowering::run_time_array(const std::string& name, QualType element, const ir::Expr& size) {
  if (element->isVariablyModifiedType())
    refuse("the rows of the local array '" + name + "' have a run-time size", "give it one dimension");
  ir::Stmt declaration = ir::declare(shape_array(name, element, ir::Storage::Scratch));
  declaration.value = ir::cast(ir::Type::Index, size);
  emit(declaration);
  return declaration.array;
}

// Scalars start at zero, which the program cannot tell from their being uninitialised.
Place Lowering::allocate(QualType type, const std::string& name, bool temporary) {
  const Place root{.object = std::make_shared<Object>(), .path = name};
  const std::function<void(const Place&, QualType)> declare = [&](const Place& place, QualType part) {
    if (is_number(part)) {
      const ir::Var var = slot_at(place).number = ir::make_var(place.path, type_of(part), temporary);
      emit(ir::declare(var, ir::number(0, var->type)));
    } else if (const clang::ArrayType* array = ast_.getAsArrayType(part)) {
      if (!part->isConstantSizeType() || size_of(part) > max_local_bytes) {
        const auto* variable = dyn_cast<clang::VariableArrayType>(array);
        const ir::Expr size = variable != nullptr
                                  ? number(variable->getSizeExpr())
                                  : ir::integer(llvm::cast<clang::ConstantArrayType>(array)->getSExtSize());
        if (variable != nullptr && !llvm::isa<clang::VariableArrayType>(part.getTypePtr()))
          refuse("the size of '" + name + "' was fixed by a typedef");
        slot_at(place).array = run_time_array(place.path, array->getElementType(), size);
        return;
      }
      const ir::Array local = slot_at(place).array =
          shape_array(place.path, array->getElementType(), ir::Storage::Local);
      local->rows = ir::integer(llvm::cast<clang::ConstantArrayType>(array)->getSExtSize());
      emit(ir::declare(local));
    } else if (!is_pointer(part)) {
      for (const Member& member : members_of(part))
        declare(place.member(member.offset, member.name), member.type);
    }
  };
  declare(root, type);
  return root;
}

Place Lowering::hold(const Value& value, QualType type, const std::string& name, bool temporary) {
  const Place place = allocate(type, name, temporary);
  if (value.number)
    block_->back().value = ir::cast(type_of(type), value.number);
  else
    store(place, type, value);
  return place;
}

ir::Expr Lowering::scalar_at(const Place& place, QualType type) {
  const ir::Type scalar = type_of(type);
  if (place.object) {
    Slot& slot = slot_at(place);
    if (!slot.number && place.object->source)
      slot.number = program_scalar(place, scalar);
    if (slot.number && slot.number->type == scalar)
      return slot.number;
  }
  if (!place.array || place.subscripts.size() != place.array->dimensions() ||
      (place.array->record_size == 0 && place.array->type != scalar))
    refuse("memory is used through a null pointer, or as another type than it has");

  std::vector<ir::Expr> operands = place.subscripts;
  int field = -1;
  if (std::vector<ir::Field>& fields = place.array->fields; place.array->record_size != 0) {
    if (place.offset % ir::size_of(scalar) != 0 || place.array->record_size % ir::size_of(scalar) != 0)
      refuse("packed structs are not translated");
    const auto found = llvm::find_if(fields, [&](const ir::Field& f) { return f.offset == place.offset; });
    field = static_cast<int>(found - fields.begin());
    if (found == fields.end())
      fields.push_back({place.path, scalar, place.offset, place.field_count});
    else if (found->type != scalar || found->count != place.field_count)
      refuse("memory is used as another type than it has");
    operands.push_back(place.field_subscript ? place.field_subscript : ir::integer(0));
  }
  ir::Node node = *ir::element(place.array, std::move(operands), field);
  const clang::SourceManager& sources = ast_.getSourceManager();
  const clang::Expr* origin = frames_.size() == 1 ? place.origin : nullptr;
  node.location = location_of(sources, origin != nullptr ? origin->getBeginLoc() : here_);
  if (origin != nullptr)
    node.name = clang::Lexer::getSourceText(clang::CharSourceRange::getTokenRange(origin->getSourceRange()), sources,
                                            ast_.getLangOpts());
  return ir::Expr(std::move(node));
}

// A reference that is chosen at run time becomes a copy of what it refers to.
void Lowering::stand_in(const Place& copy, ir::Stmts filling) {
  copy.object->read_only = true;
  copy.object->originals = ir::effects_of(filling);
  copy.object->scope = scope_;
  stand_ins_.push_back(copy.object);
}

void Lowering::outdate_copies_of(const ir::Expr& target) {
  std::erase_if(stand_ins_, [](const auto& object) { return object.expired(); });
  for (const auto& weak : stand_ins_) {
    Object& copy = *weak.lock();
    copy.outdated |=
        target->var ? copy.originals.read.contains(target->var) : copy.originals.loaded.contains(target->array);
    if (copy.outdated && copy.read_in_inner_scope) // A loop may read it again.
      refuse(outdated_reference, "copy the value in place of binding a reference");
  }
}

Value Lowering::load(const Place& place, QualType type) {
  if (place.object && place.object->read_only) {
    if (place.object->outdated)
      refuse(outdated_reference, "copy the value in place of binding a reference");
    place.object->read_in_inner_scope |= place.object->scope != scope_ && place.object->named;
  }
  if (is_pointer(type))
    return {.place = load_pointer(place, type)};
  return is_number(type) ? Value{scalar_at(place, type)} : Value{.place = place};
}

void Lowering::store(const Place& place, QualType type, const Value& value) {
  if (place.object && place.object->read_only)
    refuse("the code stores through a reference that is chosen at run time", "use an 'if' around the two stores");
  if (is_pointer(type)) {
    store_pointer(place, type, value.place);
  } else if (is_number(type)) {
    const ir::Expr target = scalar_at(place, type);
    outdate_copies_of(target);
    emit(ir::assign(target, ir::cast(target->type, value.number)));
  } else if (const auto* array = ast_.getAsConstantArrayType(type)) {
    const QualType element = array->getElementType();
    const Place to = decay(freeze(Value{.place = place}).place, type);
    const Place from = decay(freeze(value).place, type);
    repeat(ir::integer(array->getSExtSize()), [&](const ir::Expr& k) {
      store(advance(to, element, k), element, load(advance(from, element, k), element));
    });
  } else {
    const Place to = freeze(Value{.place = place}).place;
    const Place from = freeze(value).place;
    for (const Member& member : members_of(type))
      store(to.member(member.offset, member.name), member.type,
            load(from.member(member.offset, member.name), member.type));
  }
}

void Lowering::clear(const Place& place, QualType type) {
  if (is_number(type) || is_pointer(type))
    return store(place, type, is_number(type) ? Value{ir::number(0, type_of(type))} : Value{});
  if (const auto* array = ast_.getAsConstantArrayType(type))
    return repeat(ir::integer(array->getSExtSize()), [&](const ir::Expr& k) {
      clear(advance(decay(place, type), array->getElementType(), k), array->getElementType());
    });
  for (const Member& member : members_of(type))
    clear(place.member(member.offset, member.name), member.type);
}

Place Lowering::decay(const Place& place, QualType array_type) {
  const QualType element = ast_.getAsArrayType(array_type)->getElementType();
  if (place.object) {
    Slot& slot = slot_at(place);
    if (!slot.array) {
      slot.array = program_array(place, element, ir::ArrayBinding::Holder::Itself);
      // An array of one element at the end of a struct may stand for a longer one.
      if (const auto* fixed = ast_.getAsConstantArrayType(array_type);
          fixed != nullptr && fixed->getZExtSize() > 1 && array_type->isConstantSizeType()) {
        slot.array->bounded = slot.array->storage == ir::Storage::Program;
        binding_of(slot.array)->bytes = ir::integer(size_of(array_type));
      }
    }
    return {.array = slot.array, .subscripts = {ir::integer(0)}};
  }
  if (!place.array)
    refuse("memory is used through a null pointer");
  Place first = place;
  if (place.subscripts.size() < place.array->dimensions()) {
    first.subscripts.push_back(ir::integer(0));
  } else if (!place.field_subscript) {
    const QualType scalar = ast_.getBaseElementType(array_type);
    if (!is_number(scalar))
      refuse("arrays of structs inside the elements of an array are not translated");
    first.field_subscript = ir::integer(0);
    first.field_count = size_of(array_type) / size_of(scalar);
  }
  return first;
}

Place Lowering::advance(Place pointee, QualType pointee_type, const ir::Expr& steps) const {
  const ir::Expr distance = ir::cast(ir::Type::Index, steps);
  if (ir::is_constant(distance, 0))
    return pointee;
  if (pointee.field_subscript) {
    pointee.field_subscript =
        pointee.field_subscript + distance * (size_of(pointee_type) / size_of(ast_.getBaseElementType(pointee_type)));
    return pointee;
  }
  const bool whole_elements = pointee.array && (pointee.subscripts.size() < pointee.array->dimensions() ||
                                                size_of(pointee_type) == pointee.array->element_size());
  if (!whole_elements)
    refuse("a pointer steps from one variable or member to the next");
  pointee.subscripts.back() = pointee.subscripts.back() + distance;
  return pointee;
}

ir::Expr Lowering::freeze(const ir::Expr& value, const std::string& name) {
  if (!value || value->op == ir::Op::Constant || (value->var && frozen_.contains(value->var)))
    return value;
  const ir::Var var = *frozen_.insert(ir::make_var(name, value->type, true)).first;
  emit(ir::declare(var, value));
  return var;
}

Value Lowering::freeze(Value value) {
  value.number = freeze(value.number);
  for (ir::Expr& subscript : value.place.subscripts)
    subscript = freeze(subscript, "position");
  value.place.field_subscript = freeze(value.place.field_subscript, "position");
  return value;
}

} // namespace weft::frontend
