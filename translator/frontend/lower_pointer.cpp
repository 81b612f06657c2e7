// Pointers. Each names one array at each point of the code, so accesses through it are plain subscripts. A pointer
// that control flow advances keeps its subscript in a variable, and pointers that trade arrays become a Swap.
#include "frontend/lowering.h"

namespace weft::frontend {

using Holder = ir::ArrayBinding::Holder;

namespace {

bool is_start(const Place& place) {
  return place.array && place.subscripts.size() == 1 && ir::is_constant(place.subscripts[0], 0) && place.offset == 0;
}

bool differ_only_in_position(const Place& a, const Place& b) {
  return a.array && a.array == b.array && a.offset == b.offset && !a.field_subscript && !b.field_subscript &&
         a.subscripts.size() == b.subscripts.size() &&
         std::equal(a.subscripts.begin(), a.subscripts.end() - 1, b.subscripts.begin(), ir::same);
}

} // namespace

// `type` is a pointer, a reference or a vector.
Place Lowering::load_pointer(const Place& place, QualType type) {
  if (place.array) {
    const bool is_row = place.array->storage == ir::Storage::Rows && place.subscripts.size() == 1;
    return {.array = is_row ? place.array : member_rows(place, type),
            .subscripts = {place.subscripts[0], ir::integer(0)}};
  }
  if (!place.object)
    refuse("memory is used through a null pointer");
  Slot& slot = slot_at(place);
  if (!slot.pointee && !slot.unusable && place.object->source) {
    if (type->isReferenceType())
      return program_referent(place);
    const QualType element = vector_element(type);
    if (element.isNull() && (!type->isPointerType() || type->isFunctionPointerType()))
      leave_on_host("the function that is called is chosen at run time");
    slot.home = element.isNull() ? program_array(place, type->getPointeeType(), Holder::Pointer)
                                 : program_array(place, element, Holder::Vector);
    ir::append(prologue_,
               capture([&] { bind_pointer(slot, {.array = slot.home, .subscripts = {ir::integer(0)}}, place.path); }));
    slot.scope = 0;
  }
  if (!slot.pointee)
    refuse("where '" + place.path + "' points depends on the way through the code",
           "declare it where it gets its value");
  slot.read = true;
  return *slot.pointee;
}

void Lowering::bind_pointer(Slot& slot, const Place& pointee, const std::string& name) {
  slot.pointee = freeze(Value{.place = pointee}).place;
  slot.moving.reset();
  if (moving_pointers_.contains(slot.key) && pointee.array) {
    slot.moving = ir::make_var(name.starts_with("__") ? "i" : name, ir::Type::Index, true);
    emit(ir::declare(slot.moving, slot.pointee->subscripts.back()));
    slot.pointee->subscripts.back() = slot.moving;
  }
  slot.scope = scope_;
  slot.read = slot.unusable = false;
}

void Lowering::store_pointer(const Place& place, QualType type, const Place& pointee) {
  if (!place.object)
    refuse("a pointer is stored in an array");
  Slot& slot = slot_at(place);
  if (place.object->source && !slot.home && !is_dead_after(place))
    load_pointer(place, type);
  if (place.object->merges && !slot.pointee && pointee.subscripts.size() == 1 && !pointee.field_subscript) {
    slot.moving = ir::make_var(place.path, ir::Type::Index, true);
    prologue_.push_back(ir::declare(slot.moving, ir::integer(0)));
    slot.pointee = pointee;
    slot.pointee->subscripts = {slot.moving};
    slot.read = true;
  }
  if (!slot.home && !(place.object->merges && slot.moving) && (!slot.pointee || !slot.read || slot.scope == scope_))
    return bind_pointer(slot, pointee, place.path);

  if (differ_only_in_position(*slot.pointee, pointee)) {
    if (ir::same(slot.pointee->subscripts.back(), pointee.subscripts.back()))
      return;
    if (slot.home && (!is_dead_after(place) || around_.usage.may_repeat(statements_)))
      refuse("the pointer '" + place.path + "' moves, and may be read after the region", "move a copy of it");
    if (!slot.moving && moving_pointers_.insert(slot.key).second)
      throw Retry{};
    return emit(ir::assign(slot.moving, pointee.subscripts.back()));
  }
  if (!slot.home || !is_start(*slot.pointee) || !is_start(pointee))
    refuse(place.object->merges ? "an array is chosen at run time"
                                : "'" + place.path + "' is pointed at another array in a way that is not a swap",
           "choose it before the region, or swap the two");
  not_a_swap_ = {location_of(ast_.getSourceManager(), here_),
                 "'" + place.path + "' is pointed at another array in a way that is not a swap"};
  swap_storage(slot, pointee.array);
}

// The program's pointer takes the storage that `wanted` names, by having its own array trade names with that one.
// It is passed by value, since the caller's may be one of the names that change.
void Lowering::swap_storage(Slot& slot, ir::Array wanted) {
  if (wanted != slot.home) {
    const ir::ArrayBinding* other = binding_of(wanted);
    const auto same_extent = [&](const ir::Expr& a, const ir::Expr& b) {
      if (wanted->storage != ir::Storage::Rows)
        emit(ir::assume(ir::equal(a, b), "the swapped arrays differ in shape", {}));
      return true;
    };
    if (other == nullptr || other->holder != binding_of(slot.home)->holder || wanted->storage != slot.home->storage ||
        wanted->record_size != slot.home->record_size || wanted->type != slot.home->type ||
        !std::ranges::equal(wanted->extents, slot.home->extents, same_extent))
      refuse("'" + slot.home->name + "' is pointed at another array in a way that is not a swap");
    emit({.kind = ir::Kind::Swap, .array = slot.home, .other = wanted});
    for (const auto& weak : slots_)
      if (const auto each = weak.lock(); each && each->pointee) {
        ir::Array& name = each->pointee->array;
        name = name == wanted ? slot.home : name == slot.home ? wanted : name;
      }
  }
  slot.pointee->array = slot.home;
}

void Lowering::require_pointers_at_home() const {
  for (const auto& weak : slots_)
    if (const auto slot = weak.lock(); slot && slot->home && slot->pointee->array != slot->home)
      throw ir::Refusal(not_a_swap_);
}

// `p->x` names a member of one object, which is then treated like any of the program's variables.
Place Lowering::dereference(const Place& pointee, QualType type) {
  const ir::ArrayBinding* binding = is_start(pointee) && type->isRecordType() ? binding_of(pointee.array) : nullptr;
  if (binding == nullptr || binding->holder != Holder::Pointer)
    return pointee;
  pinned_.insert(pointee.array);
  return program_referent(holders_.at(pointee.array));
}

ir::Expr Lowering::is_non_null(const Place& pointee) {
  const ir::ArrayBinding* binding = pointee.array ? binding_of(pointee.array) : nullptr;
  if (binding == nullptr || binding->holder == Holder::Itself)
    return ir::boolean(!pointee.is_null());
  if (binding->holder != Holder::Pointer || !is_start(pointee))
    refuse("a pointer is compared with null", "test it before the region");
  return ir::unequal(address_of(pointee.array), ir::integer(0, ir::Type::I64));
}

ir::Expr Lowering::address_of(const ir::Array& array) {
  pinned_.insert(array);
  ir::Var& address = addresses_[array];
  if (!address) {
    address = program_scalar(holders_.at(array), ir::Type::I64);
    address->name += "_address";
  }
  return address;
}

// Numbers that compare and subtract as the two pointers do.
std::pair<ir::Expr, ir::Expr> Lowering::positions(const Place& a, const Place& b) {
  if (differ_only_in_position(a, b))
    return {a.subscripts.back(), b.subscripts.back()};
  // A range that was made before the region: the two pointers lie some whole number of elements apart.
  const auto has_address = [&](const Place& p) {
    return p.array && p.array->dimensions() == 1 && p.offset == 0 && !p.field_subscript &&
           binding_of(p.array) != nullptr && binding_of(p.array)->holder != Holder::Itself;
  };
  if (!has_address(a) || !has_address(b) || a.array->element_size() != b.array->element_size())
    refuse("pointers that may lie in different arrays are compared", "use a pointer and a count");
  const ir::Expr bytes = ir::cast(ir::Type::Index, address_of(b.array) - address_of(a.array));
  const ir::Expr size = ir::integer(a.array->element_size());
  prologue_.push_back(ir::assume(ir::equal(ir::binary(ir::Op::Mod, bytes, size), ir::integer(0)),
                                 "'" + a.array->name + "' and '" + b.array->name + "' lie in different arrays", {}));
  return {a.subscripts[0], b.subscripts[0] + bytes / size};
}

} // namespace weft::frontend
