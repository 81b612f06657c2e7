// The part of a stretch's guard that needs addresses.
#include "core/call.h"
#include "core/elements.h"

#include <algorithm>
#include <weft/arithmetic.h>

namespace weft {
namespace {

bool contains(Range outer, Range inner) { return inner.empty() || intersection(outer, inner) == inner; }

// The elements that lie wholly inside the array's object. The object of an array with rows is its table.
Range elements_of_object(const ProgramArray& array, const Layout& layout) {
  const Index size = layout.has_rows ? array.row_stride : layout.element_size;
  const Index used = layout.has_rows ? Index{sizeof(char*)} : size;
  const Index scale = layout.has_rows ? layout.strides[0] : 1;
  return {floor_div(array.object_begin - array.start + size - 1, size) * scale,
          (floor_div(array.object_end - array.start - used, size) + 1) * scale};
}

std::string quoted(const char* name) { return '\'' + std::string(name) + '\''; }

// In a fixed order, so that the reason does not depend on addresses.
std::string overlap_of(const char* a, const char* b) {
  return std::strcmp(a, b) < 0 ? quoted(a) + " overlaps " + quoted(b) : quoted(b) + " overlaps " + quoted(a);
}

} // namespace

std::string Call::check_guard() {
  if (overflowed)
    return "a subscript is too large";
  claims_.clear();
  copyable = true;
  for (int id = 0; id < std::ssize(arrays); id++) {
    if (const char* problem = fix_span(id))
      return quoted(arrays[id].name) + problem;
  }
  for (int id = 0; id < std::ssize(arrays); id++) {
    if (arrays[id].same_as >= 0)
      continue;
    Layout together = layouts[id];
    for (std::size_t other = 0; other < arrays.size(); other++)
      if (arrays[other].same_as == id)
        together.span = hull(together.span, layouts[other].span);
    if (const char* problem = arrays[id].ragged ? claim_ragged(id) : claim_array(id, together))
      return quoted(arrays[id].name) + problem;
  }
  for (const Bytes& scalar : scalars) {
    // An array's own pointer is read from its holder, and the driver follows the swaps.
    const auto holds_it = [&](const ProgramArray& array) {
      return array.holder.address <= scalar.address && scalar.address < array.holder.address + array.holder.size &&
             std::strcmp(array.name, scalar.name) == 0;
    };
    if (std::ranges::none_of(arrays, holds_it))
      claim(scalar.name, scalar.address, scalar.size, false);
  }
  for (const Result& result : results) {
    if (!result.destination.address)
      return quoted(result.destination.name) + " lies behind a null pointer";
    claim(result.destination.name, result.destination.address, result.destination.size, true);
  }
  return find_overlap();
}

bool Call::works_in_place() const {
  return std::ranges::any_of(arrays, [](const ProgramArray& array) { return array.same_as >= 0; });
}

Range Call::span_of(int id) const {
  const ProgramArray& array = arrays[id];
  if (array.touches_anything && !array.object_end)
    return {};
  const Range span = array.touches_anything ? anywhere : hull(array.touched, array.maybe_touched);
  const Range within = array.object_end ? intersection(span, elements_of_object(array, layouts[id])) : span;
  return within.empty() ? Range{} : within;
}

void Call::settle_rows(int id) {
  const Ragged::Extent& extent = arrays[id].ragged->settle();
  Layout& layout = layouts[id];
  const Index width = layout.strides[0] = std::max<Index>(extent.columns.end, 1);
  layout.columns = {0, width};
  layout.span =
      arrays[id].ragged->can_be_padded() ? Range{extent.rows.begin * width, extent.rows.end * width} : Range{};
}

const char* Call::fix_span(int id) {
  const ProgramArray& array = arrays[id];
  Layout& layout = layouts[id];
  if (array.ragged) {
    settle_rows(id);
    copyable &= array.ragged->can_be_padded();
    return array.ragged->extent().has_null_row ? " has a row that is null" : nullptr;
  }
  const bool has_object = array.object_end != nullptr;
  if (array.touches_anything && !has_object)
    return " has a subscript that depends on data, and no known size";
  layout.span = span_of(id);
  if (layout.span.empty())
    return nullptr;
  if (array.has_empty_dimension)
    return " has an extent that is not positive";
  if (layout.temporary)
    return nullptr;
  if (!array.start)
    return " is null";

  const bool is_certain = contains(array.touched, layout.span);
  if (!layout.has_rows) {
    copyable &= is_certain || has_object;
    return nullptr;
  }
  if (layout.columns.begin < 0)
    return " has a negative column";
  if (!has_object && !contains(layout.rows_of(array.touched), layout.rows_of(layout.span)))
    return " has rows that might not exist";
  copyable &= is_certain || array.row_ends;
  return nullptr;
}

const char* Call::claim_array(int id, const Layout& layout) {
  const ProgramArray& array = arrays[id];
  claim(array.name, array.holder.address, array.holder.size, true);
  const Index size = layout.element_size;
  if (layout.temporary || layout.span.empty())
    return nullptr;
  if (!layout.has_rows) {
    claim(array.name, array.start + layout.span.begin * size, layout.span.size() * size, layout.written, id);
    return nullptr;
  }
  const Range rows = layout.rows_of(layout.span);
  claim(array.name, array.start + rows.begin * array.row_stride, rows.size() * array.row_stride, false, id);
  for (Index row = rows.begin; row < rows.end; row++) {
    const char* entry = array.start + row * array.row_stride;
    const char* begin = load_unaligned<const char*>(entry);
    if (!begin ||
        (array.row_ends && load_unaligned<const char*>(entry + sizeof begin) - begin < layout.columns.end * size))
      return " has a row that is too short";
    claim(array.name, begin + layout.columns.begin * size, layout.columns.size() * size, layout.written, id);
  }
  return nullptr;
}

// Sorting a claim for each row would take longer than most loops. It is needed only where a row that is written may
// overlap other rows, which those of two vectors never do.
bool Call::claims_each_row(const Ragged& rows) const {
  return rows.table().written && std::ranges::any_of(arrays, [](const ProgramArray& array) {
           return array.ragged && !array.ragged->table().of_vectors;
         });
}

const char* Call::claim_ragged(int id) {
  const ProgramArray& array = arrays[id];
  const Ragged& rows = *array.ragged;
  const auto add = [&](Range addresses, bool written) {
    if (!addresses.empty())
      claims_.push_back({static_cast<std::uintptr_t>(addresses.begin), static_cast<std::uintptr_t>(addresses.end),
                         array.name, written, id});
  };
  // A stretch stores no pointers, except by swapping, so a table may lie among the members that it does store.
  if (!rows.table().in_records)
    add(rows.table_addresses(), false);
  for (const ProgramArray& other : arrays)
    if (const auto holder = reinterpret_cast<Index>(other.holder.address);
        !intersection({holder, holder + other.holder.size}, rows.table_addresses()).empty())
      return " has a row that is swapped";
  if (claims_each_row(rows))
    rows.for_each_row([&](Index, Index, Range addresses) { add(addresses, true); });
  return nullptr;
}

// What some row overlaps, if one of the two is written. The claims are sorted.
const char* Call::find_rival(const Ragged& rows) const {
  const bool written = rows.table().written;
  for (const ProgramArray& other : arrays)
    if (written && other.ragged && other.ragged != &rows && rows.may_share_vectors(*other.ragged))
      return other.name;
  std::vector<Claim> rivals; // Each ends later than those before it.
  for (const Claim& claim : claims_)
    if ((written || claim.written) && !intersection(claim.addresses(), rows.extent().addresses).empty() &&
        (rivals.empty() || claim.end > rivals.back().end))
      rivals.push_back(claim);
  if (rivals.empty() || !rows.knows_each_row())
    return rivals.empty() ? nullptr : rivals[0].name;
  const Range near{rivals.front().addresses().begin, rivals.back().addresses().end};
  const char* name = nullptr;
  rows.for_each_row([&](Index, Index, Range addresses) {
    if (intersection(addresses, near).empty())
      return;
    const auto next = std::ranges::upper_bound(rivals, static_cast<std::uintptr_t>(addresses.begin), {}, &Claim::end);
    if (next != rivals.end() && next->addresses().begin < addresses.end)
      name = next->name;
  });
  return name;
}

void Call::claim(const char* name, const char* address, Index size, bool written, int array) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  if (address && size > 0)
    claims_.push_back({begin, begin + size, name, written, array});
}

std::string Call::find_overlap() {
  std::ranges::sort(claims_, {}, &Claim::begin);
  Claim furthest{}, last_written{};
  for (const Claim& next : claims_) {
    if (const Claim& rival = next.written ? furthest : last_written; next.begin < rival.end)
      return overlap_of(rival.name, next.name);
    if (next.end > furthest.end)
      furthest = next;
    if (next.written)
      last_written = next;
  }
  for (const ProgramArray& array : arrays)
    if (const char* rival = array.ragged && !claims_each_row(*array.ragged) ? find_rival(*array.ragged) : nullptr)
      return overlap_of(rival, array.name);
  return {};
}

} // namespace weft
