// Operations on runs of elements whose type is known only at run time.
#pragma once

#include <cstdint>
#include <weft/entry.h>

namespace weft {

// Calls `visit` with a zero of the type.
template <class Visit> void with_type(Type type, Visit&& visit) {
  switch (type) {
  case Type::i8: return visit(std::int8_t{});
  case Type::u8: return visit(std::uint8_t{});
  case Type::i16: return visit(std::int16_t{});
  case Type::u16: return visit(std::uint16_t{});
  case Type::i32: return visit(std::int32_t{});
  case Type::u32: return visit(std::uint32_t{});
  case Type::i64: return visit(std::int64_t{});
  case Type::u64: return visit(std::uint64_t{});
  case Type::f32: return visit(0.0F);
  case Type::f64: return visit(0.0);
  case Type::f80: return visit(0.0L);
  }
}

template <class T> T load_unaligned(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// The identity of addition: 0, or -0.0, which alone leaves both zeros as they are.
void fill_with_identity(Type type, char* run, Index bytes);

// Stores nothing where the addend is the identity: the program may never have touched that element.
void add_run(Type type, char* sums, const char* addends, Index bytes);

// Stores the bytes of `after` that differ from `before`, and no others.
void store_changes(char* destination, const char* before, const char* after, Index bytes);

} // namespace weft
