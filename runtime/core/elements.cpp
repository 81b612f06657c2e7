#include "core/elements.h"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

template <class T> bool is_identity(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return value == 0 && std::signbit(value);
  else
    return value == 0;
}

template <class T> T wrapping_sum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>)
    return a + b;
  else
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

} // namespace

void fill_with_identity(Type type, char* run, Index bytes) {
  with_type(type, [&]<class T>(T zero) {
    const T identity = static_cast<T>(-zero);
    for (Index offset = 0; offset < bytes; offset += sizeof(T))
      std::memcpy(run + offset, &identity, sizeof(T));
  });
}

void add_run(Type type, char* sums, const char* addends, Index bytes) {
  with_type(type, [&]<class T>(T) {
    for (Index offset = 0; offset < bytes; offset += sizeof(T)) {
      const T addend = load_unaligned<T>(addends + offset);
      if (is_identity(addend))
        continue;
      const T sum = wrapping_sum(load_unaligned<T>(sums + offset), addend);
      std::memcpy(sums + offset, &sum, sizeof(T));
    }
  });
}

void store_changes(char* destination, const char* before, const char* after, Index bytes) {
  using Word = std::uint64_t;
  constexpr Index word_size = sizeof(Word);
  constexpr Word low_bits = 0x0101010101010101, high_bits = low_bits << 7;
  for (Index word = 0; word < bytes; word += word_size) {
    if (word + word_size <= bytes) {
      const Word changes = load_unaligned<Word>(before + word) ^ load_unaligned<Word>(after + word);
      if (changes == 0)
        continue;
      if (const bool has_zero_byte = ((changes - low_bits) & ~changes & high_bits) != 0; !has_zero_byte) {
        std::memcpy(destination + word, after + word, word_size);
        continue;
      }
    }
    for (Index byte = word; byte < std::min(bytes, word + word_size); byte++)
      if (before[byte] != after[byte])
        destination[byte] = after[byte];
  }
}

} // namespace weft
