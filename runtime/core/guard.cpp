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

} // namespace

std::string Call::check_guard() {
  if (overflowed)
    return "a subscript is too large";
  claims_.clear();
  copyable = true;
  for (std::size_t id = 0; id < arrays.size(); id++) {
    if (const char* problem = fix_span(arrays[id], layouts[id]))
      return quoted(arrays[id].name) + problem;
  }
  for (int id = 0; id < std::ssize(arrays); id++) {
    if (arrays[id].same_as >= 0)
      continue;
    Layout together = layouts[id];
    for (std::size_t other = 0; other < arrays.size(); other++)
      if (arrays[other].same_as == id)
        together.span = hull(together.span, layouts[other].span);
    if (const char* problem = claim_array(id, together))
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

const char* Call::fix_span(const ProgramArray& array, Layout& layout) {
  const bool has_object = array.object_end != nullptr;
  if (array.touches_anything && !has_object)
    return " has a subscript that depends on data, and no known size";
  layout.span = array.touches_anything ? anywhere : hull(array.touched, array.maybe_touched);
  if (has_object)
    layout.span = intersection(layout.span, elements_of_object(array, layout));
  if (layout.span.empty()) {
    layout.span = {};
    return nullptr;
  }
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

void Call::claim(const char* name, const char* address, Index size, bool written, int array) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  if (address && size > 0)
    claims_.push_back({begin, begin + size, name, written, array});
}

std::string Call::find_overlap() {
  std::ranges::sort(claims_, {}, &Claim::begin);
  Claim furthest{}, last_written{};
  for (const Claim& next : claims_) {
    if (const Claim& rival = next.written ? furthest : last_written; next.begin < rival.end) {
      // In a fixed order, so that the reason does not depend on addresses.
      const bool in_order = std::strcmp(rival.name, next.name) < 0;
      return quoted((in_order ? rival : next).name) + " overlaps " + quoted((in_order ? next : rival).name);
    }
    if (next.end > furthest.end)
      furthest = next;
    if (next.written)
      last_written = next;
  }
  return {};
}

} // namespace weft
