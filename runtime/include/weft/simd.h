// Vector registers, for the few CPU routines that compilers do not find by themselves.
#pragma once

#include "arithmetic.h"
#include "box.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#define WEFT_UNROLL _Pragma("GCC unroll 16")

namespace weft {

template <int Bytes, int Count> struct Registers {
  static constexpr int count = Count;
  template <class T> static constexpr int lanes = Bytes / sizeof(T);
  template <class T> struct Of {
    typedef T Vector __attribute__((vector_size(Bytes))); // NOLINT(modernize-use-using): GCC would drop the attribute.
  };
};

// `with_widest_registers` calls `body` with those of this processor, and inlines all of it into code that may use them.
// It needs `has_vector_registers`: a third copy, for x86 processors without AVX2, is not worth its time to compile.
#if defined(__x86_64__) && !defined(__AVX2__)
inline bool has_vector_registers() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
template <class Body>
__attribute__((target("avx512f,avx512dq,avx512vl,fma"), flatten, noinline)) void with_avx512(const Body& body) {
  body(Registers<64, 32>{});
}
template <class Body> __attribute__((target("avx2,fma"), flatten, noinline)) void with_avx2(const Body& body) {
  body(Registers<32, 16>{});
}
template <class Body> void with_widest_registers(const Body& body) {
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    with_avx512(body);
  else
    with_avx2(body);
}
#else
inline bool has_vector_registers() { return true; }
template <class Body> __attribute__((flatten, noinline)) void with_widest_registers(const Body& body) {
#if defined(__AVX512F__)
  body(Registers<64, 32>{});
#elif defined(__AVX2__)
  body(Registers<32, 16>{});
#else
  body(Registers<16, 32>{});
#endif
}
#endif

// How many elements lie between this one and the start of a cache line.
template <class T> WEFT_INLINE Index elements_to_next_line(const T& element) {
  return static_cast<Index>(-reinterpret_cast<std::uintptr_t>(&element) % 64 / sizeof(T));
}

// Gives the 64 bytes at any small distance from a position in a row. The first `advance` moves to `start`.
template <class T> class SlidingRow {
public:
#ifdef __AVX512F__
  WEFT_INLINE explicit SlidingRow(const T* start) : position_(start - lanes) {
    std::memcpy(&here_, position_, sizeof here_);
    std::memcpy(&after_, start, sizeof after_);
  }
  WEFT_INLINE void advance() {
    position_ += lanes;
    before_ = here_;
    here_ = after_;
    Vector loaded;
    std::memcpy(&loaded, position_ + lanes, sizeof loaded);
    after_ = loaded;
  }
  template <int Distance> WEFT_INLINE void copy(T* to) const {
    const Vector shifted = Distance < 0
                               ? joined<(Distance + lanes) % lanes>(before_, here_, std::make_index_sequence<lanes>{})
                               : joined<(Distance + lanes) % lanes>(here_, after_, std::make_index_sequence<lanes>{});
    std::memcpy(to, &shifted, sizeof shifted);
  }
#else // Narrower vectors seldom cross a line, and have no such shift.
  WEFT_INLINE explicit SlidingRow(const T* start) : position_(start - lanes) {}
  WEFT_INLINE void advance() { position_ += lanes; }
  template <int Distance> WEFT_INLINE void copy(T* to) const {
#pragma omp simd
    for (int lane = 0; lane < lanes; lane++)
      to[lane] = position_[Distance + lane];
  }
#endif

private:
  static constexpr int lanes = 64 / sizeof(T);
  const T* position_;
#ifdef __AVX512F__
  using Vector = typename Registers<64, 32>::Of<T>::Vector;
  template <int First, std::size_t... Lane>
  WEFT_INLINE static Vector joined(Vector low, Vector high, std::index_sequence<Lane...>) {
    return __builtin_shufflevector(low, high, (First + Lane)...);
  }
  Vector before_{}, here_, after_;
#endif
};

namespace detail {

// Vectors go by reference, since how they are passed depends on the instruction set.
template <int Half, class Vector, std::size_t... Lane>
WEFT_INLINE void trade_halves(Vector& low, Vector& high, std::index_sequence<Lane...>) {
  constexpr int lanes = sizeof...(Lane);
  const Vector first = __builtin_shufflevector(low, high, ((Lane & Half) != 0 ? Lane - Half + lanes : Lane)...);
  high = __builtin_shufflevector(low, high, ((Lane & Half) != 0 ? Lane + lanes : Lane + Half)...);
  low = first;
}

template <int Half, int Side, class Vector> WEFT_INLINE void transpose_square(Vector (&rows)[Side]) {
  if constexpr (Half > 0) {
    WEFT_UNROLL
    for (int row = 0; row < Side; row++)
      if ((row & Half) == 0)
        trade_halves<Half>(rows[row], rows[row + Half], std::make_index_sequence<Side>{});
    transpose_square<Half / 2>(rows);
  }
}

template <class From, class To>
__attribute__((cold, noinline)) void transpose_singly(Index rows, Index columns, From from, To to) {
  for (Index r = 0; r < rows; r++)
    for (Index c = 0; c < columns; c++)
      to(c)[r] = from(r)[c];
}

} // namespace detail

// Copies from(r)[c] to to(c)[r]. Both give the address of a row.
template <class T, class Registers, class From, class To>
WEFT_INLINE void transpose_in(Index rows, Index columns, const From& from, const To& to) {
  constexpr int side = std::min(Registers::template lanes<T>, 8);
  using Lane = std::conditional_t<sizeof(T) == 1, unsigned char, T>; // There are no vectors of bool.
  using Vector = typename weft::Registers<side * sizeof(T), 0>::template Of<Lane>::Vector;
  if (rows < side || columns < side)
    return detail::transpose_singly(rows, columns, from, to);
  // The inner loop follows the long rows, which stream from memory. The last square overlaps the one before it.
  const bool is_wide = rows <= columns;
  const Index outer = min(rows, columns), inner = max(rows, columns);
  for (Index slow = 0; slow < outer; slow += side)
    for (Index fast = 0; fast < inner; fast += side) {
      const Index r = min(is_wide ? slow : fast, rows - side), c = min(is_wide ? fast : slow, columns - side);
      Vector square[side];
      WEFT_UNROLL
      for (int k = 0; k < side; k++)
        std::memcpy(&square[k], from(r + k) + c, sizeof(Vector));
      detail::transpose_square<side / 2>(square);
      WEFT_UNROLL
      for (int k = 0; k < side; k++)
        std::memcpy(to(c + k) + r, &square[k], sizeof(Vector));
    }
}

template <class T, class From, class To> void transpose(Index rows, Index columns, From from, To to) {
  if (!has_vector_registers())
    return detail::transpose_singly(rows, columns, from, to);
  with_widest_registers([=](auto registers) __attribute__((always_inline)) {
    transpose_in<T, decltype(registers)>(rows, columns, From(from), To(to));
  });
}

} // namespace weft
