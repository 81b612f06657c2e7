#include "core/verify.h"

#include "core/elements.h"
#include "core/failure.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <weft/arithmetic.h>

namespace weft {
namespace {

// Two finite numbers agree if they differ by at most this share of the larger one, or of the largest finite magnitude
// that the original loops left in the array: a sum that cancels keeps the error of its terms. NaN agrees with NaN.
// A double that may have come from floats is no more exact than they are.
constexpr long double float_tolerance = 1e-3L, double_tolerance = 1e-8L;

enum class Role : unsigned char { array, scalar, holder };

// Something that the call may write. A scalar or a holder is an array of one element.
struct Output {
  Role role;
  const char* name;
  Layout layout;
  const void* start;
  Index row_stride;
  std::vector<Field> fields;
  Memory saved = {}; // Packed. First the state before the run, then the run's results.

  bool is_compared = true;

  [[nodiscard]] Storage storage() const { return {layout, start, row_stride}; }
};

struct Verification {
  const Stretch* stretch;
  std::vector<Output> outputs;
  Verification* enclosing; // The original loops may enter another region.
};

thread_local Verification* latest = nullptr;

Output single_element(Role role, const Bytes& bytes, Field field) {
  const Layout layout{.element_size = bytes.size, .dimensions = 1, .strides = {1}, .span = {0, 1}, .columns = {}};
  return {role, bytes.name, layout, bytes.address, 0, {field}};
}

template <class T> bool agree(T a, T b, long double scale, long double tolerance) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isfinite(a) && std::isfinite(b)) {
      const long double x = a, y = b;
      return std::abs(x - y) <= tolerance * std::max({std::abs(x), std::abs(y), scale});
    }
    return a == b || (std::isnan(a) && std::isnan(b));
  } else {
    return a == b;
  }
}

template <class T> std::string text_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    char text[64];
    std::snprintf(text, sizeof text, "%.*Lg", std::numeric_limits<T>::max_digits10, static_cast<long double>(value));
    return text;
  } else {
    return std::to_string(value);
  }
}

std::string subscript(Index value) { return '[' + std::to_string(value) + ']'; }

std::string name_of(const Output& output, Index element, const Field& field, Index position) {
  std::string name = output.name;
  for (int dimension = 0; output.role == Role::array && dimension < output.layout.dimensions; dimension++) {
    const Index value = floor_div(element, output.layout.strides[dimension]);
    name += subscript(value);
    element -= value * output.layout.strides[dimension];
  }
  if (*field.name)
    name.append(".").append(field.name);
  return field.count > 1 ? name + subscript(position) : name;
}

// Visits each number of one field: its element, its position in the field, and the two values.
template <class T, class Visit> void for_each_number(const Output& output, const Field& field, Visit visit) {
  const Storage storage = output.storage();
  const Index size = output.layout.element_size;
  const char* result = output.saved.data();
  output.layout.for_each_run(output.layout.span_region(), [&](Index first, Index count) {
    const char* original = storage.at(first);
    for (Index element = first; element < first + count; element++, original += size, result += size) {
      for (Index position = 0; position < field.count; position++) {
        const Index offset = field.offset + position * Index{sizeof(T)};
        visit(element, position, load_unaligned<T>(original + offset), load_unaligned<T>(result + offset));
      }
    }
  });
}

void compare(const Output& output, bool stores_floats) {
  Index first_element = anywhere.end;
  std::string difference;
  for (const Field& field : output.fields) {
    with_type(field.type, [&]<class T>(T) {
      long double scale = 0;
      if constexpr (std::is_floating_point_v<T>)
        for_each_number<T>(output, field, [&](Index, Index, T original, T) {
          if (std::isfinite(original))
            scale = std::max<long double>(scale, std::abs(original));
        });
      for_each_number<T>(output, field, [&](Index element, Index position, T original, T result) {
        if (element >= first_element || original == result ||
            agree(original, result, scale, stores_floats ? float_tolerance : double_tolerance))
          return;
        first_element = element;
        difference = name_of(output, element, field, position) + " is " + text_of(result) +
                     ", but the original loops give " + text_of(original);
      });
    });
  }
  if (!difference.empty())
    fail("WEFT_VERIFY: " + (output.role == Role::holder
                                ? output.name + std::string(" holds another array than after the original loops")
                                : difference));
}

} // namespace

void begin_verification(const Call& call) {
  latest = new Verification{call.stretch, {}, latest};
  std::vector<Output>& outputs = latest->outputs;
  for (std::size_t id = 0; id < call.arrays.size(); id++) {
    const ProgramArray& array = call.arrays[id];
    const Layout& layout = call.layouts[id];
    if (array.holder.address)
      outputs.push_back(single_element(Role::holder, array.holder, {"", Type::u8, 0, array.holder.size}));
    if (!layout.written || layout.temporary)
      continue;
    std::vector<Field> fields(array.fields.begin(), array.fields.end());
    if (fields.empty())
      fields.push_back({"", layout.type, 0, 1});
    outputs.push_back({Role::array, array.name, layout, array.start, array.row_stride, std::move(fields)});
    outputs.back().is_compared = !array.is_private;
  }
  for (const Result& result : call.results)
    outputs.push_back(single_element(Role::scalar, result.destination, {"", result.type, 0, 1}));
  for (Output& output : outputs) {
    const Region span = output.layout.span_region();
    output.saved = Memory(output.layout.bytes(span));
    output.storage().pack(span, output.saved.data());
  }
}

void put_results_aside() {
  for (Output& output : latest->outputs) {
    const Region span = output.layout.span_region();
    Memory results(output.saved.size());
    output.storage().pack(span, results.data());
    output.storage().for_each_run(span, [&](char* run, Index bytes, Index offset) {
      store_changes(run, results.data() + offset, output.saved.data() + offset, bytes);
    });
    output.saved = std::move(results);
  }
}

} // namespace weft

void weft_compare() {
  using namespace weft;
  const std::unique_ptr<Verification> verification(latest);
  if (!verification)
    return;
  latest = verification->enclosing;
  set_current_region(verification->stretch->file, verification->stretch->line);
  const bool stores_floats = std::ranges::any_of(verification->outputs, [](const Output& output) {
    return std::ranges::count(output.fields, Type::f32, &Field::type) > 0;
  });
  for (const Output& output : verification->outputs)
    if (output.is_compared)
      compare(output, stores_floats);
}
