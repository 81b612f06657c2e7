// The one packed, register-blocked kernel, for every loop nest of the form
//   for i, j, k: update(target(i, j), left(i, k), right(j, k))
// Each element meets its k in the loops' own order, so the update may be anything.
#pragma once

#include "buffer.h"
#include "run.h"
#include "simd.h"

#include <algorithm>

namespace weft {

// Shapes of a nest. Here every element takes every k.
struct Rectangular {};
// Here `depth_of(i, j)` is one element's range of k, and `meets(rows, columns, depth)` is false outside the nest.
template <class DepthOf, class Meets> struct Convex {
  DepthOf depth_of;
  Meets meets;
};
template <class DepthOf, class Meets> Convex(DepthOf, Meets) -> Convex<DepthOf, Meets>;

namespace detail {

// A panel of `left` stays in the first cache and a block of `right` in the second, while a tile of the target is in
// registers. Each is packed when a tile first needs it, so the unused half of a triangle costs nothing.
template <class T, class Registers, class Target, class Left, class Right, class Update, class Shape>
class Contraction {
public:
  WEFT_INLINE Contraction(Target& target, Left& left, Right& right, Update& update, Shape& shape)
      : target_(target), left_(left), right_(right), update_(update), shape_(shape) {}

  WEFT_INLINE void run(Range rows, Range columns, Range depth) {
    const Index deep = even_part(depth.size(), panel_bytes / (height * sizeof(T)), 1);
    const Index fitting = std::clamp<Index>(cache_bytes() / 2 / (deep * width * sizeof(T)), 1, max_panels);
    const Index tall = even_part(rows.size(), max_panels * height, height);
    const Index wide = even_part(columns.size(), fitting * width, width);
    const Buffer<T> lefts((columns.size() > wide ? tall : height) * deep), rights(wide * deep);
    for (Index i = rows.begin; i < rows.end; i += tall)
      for (Index k = depth.begin; k < depth.end; k += deep) {
        depth_ = {k, min(k + deep, depth.end)};
        bool has_left[max_panels] = {};
        for (Index j = columns.begin; j < columns.end; j += wide)
          run_block({i, min(i + tall, rows.end)}, {j, min(j + wide, columns.end)}, lefts.data(),
                    columns.size() > wide ? deep : 0, has_left, rights.data());
      }
  }

private:
  using Vector = typename Registers::template Of<T>::Vector;
  static constexpr int lanes = Registers::template lanes<T>;
  static constexpr int height = Registers::count >= 32 ? 8 : 4, vectors = 3, width = vectors * lanes;
  static constexpr Index panel_bytes = height * 2048, max_panels = 128;
  static constexpr bool is_rectangular = std::is_same_v<Shape, Rectangular>;

  // The size of the fewest equal parts of at most `most`, in whole units.
  WEFT_INLINE static Index even_part(Index size, Index most, Index unit) {
    const Index parts = (size + most - 1) / most;
    return ((size + parts - 1) / parts + unit - 1) / unit * unit;
  }

  WEFT_INLINE void run_block(Range rows, Range columns, T* lefts, Index left_stride, bool* has_left, T* rights) {
    bool has_right[max_panels] = {};
    for (Index i = rows.begin; i < rows.end; i += height)
      for (Index j = columns.begin; j < columns.end; j += width) {
        rows_ = {i, min(i + height, rows.end)};
        columns_ = {j, min(j + width, columns.end)};
        const bool is_whole = takes_all_depth();
        if (!is_whole && !find_depths())
          continue;
        T* const left = lefts + (i - rows.begin) * left_stride;
        T* const right = rights + (j - columns.begin) * depth_.size();
        if (!std::exchange(has_left[(i - rows.begin) / height], true))
          pack<height>(left, rows_, left_);
        if (!std::exchange(has_right[(j - columns.begin) / width], true))
          pack<width>(right, columns_, right_);
        run_tile(left, right, is_whole);
      }
  }

  // Lays out `Side` lines of an operand side by side for each k. Lines past the last are zero.
  template <int Side, class Operand>
  WEFT_INLINE void pack(T* __restrict packed, const Range lines, const Operand operand) const {
    const Range depth = depth_;
    if (lines.size() < Side)
      std::fill_n(packed, Side * depth.size(), T{});
    if constexpr (std::is_reference_v<decltype(operand(0, 0))>)
      return transpose_in<T, Registers>(
          lines.size(), depth.size(), [=](Index line) { return &operand(lines.begin + line, depth.begin); },
          [start = packed](Index k) { return start + k * Side; });
    for (Index k = depth.begin; k < depth.end; k++, packed += Side) {
      if (lines.size() == Side) {
#pragma omp simd
        for (Index line = 0; line < Side; line++)
          packed[line] = operand(lines.begin + line, k);
      } else {
        for (Index line = 0; line < lines.size(); line++)
          packed[line] = operand(lines.begin + line, k);
      }
    }
  }

  // The nest's iterations are a convex set, so the corners speak for the tile.
  WEFT_INLINE bool takes_all_depth() const {
    if constexpr (!is_rectangular)
      for (const Index i : {rows_.begin, rows_.end - 1})
        for (const Index j : {columns_.begin, columns_.end - 1})
          if (const Range own = shape_.depth_of(i, j); own.begin > depth_.begin || own.end < depth_.end)
            return false;
    return true;
  }

  // Each element's part of the panels, the part that all those with one share, and the part that any has.
  WEFT_INLINE bool find_depths() {
    const int all = static_cast<int>(depth_.size());
    int latest_begin = 0, earliest_end = all, earliest_begin = all, latest_end = 0;
    if constexpr (!is_rectangular) {
      if (!shape_.meets(rows_, columns_, depth_))
        return false;
      const Range depth = depth_, rows = rows_, columns = columns_;
      const auto depth_of = shape_.depth_of;
      for (int row = 0; row < height; row++)
#pragma omp simd reduction(max : latest_begin, latest_end) reduction(min : earliest_begin, earliest_end)
        for (int column = 0; column < width; column++) {
          const Range own = depth_of(rows.begin + row, columns.begin + column);
          const auto begin = static_cast<int>(min(max(own.begin - depth.begin, Index{0}), Index{all}));
          const auto end = static_cast<int>(min(max(own.end - depth.begin, Index{0}), Index{all}));
          const bool used = begin < end && row < rows.size() && column < columns.size();
          begins_[row][column] = begin;
          ends_[row][column] = used ? end : 0;
          latest_begin = max(latest_begin, used ? begin : 0);
          latest_end = max(latest_end, used ? end : 0);
          earliest_begin = min(earliest_begin, used ? begin : all);
          earliest_end = min(earliest_end, used ? end : all);
        }
    }
    shared_ = {latest_begin, max(latest_begin, earliest_end)};
    any_ = {earliest_begin, latest_end};
    return !any_.empty();
  }

  WEFT_INLINE void run_tile(const T* left, const T* right, bool is_whole) {
    const Index rows = rows_.size(), columns = columns_.size();
    const bool in_place = is_whole && rows == height && columns % lanes == 0 &&
                          &target_(rows_.begin, columns_.begin + 1) == &target_(rows_.begin, columns_.begin) + 1;
    alignas(64) T tile[height][width];
    T* starts[height];
    const auto for_each_used = [&](auto copy) __attribute__((always_inline)) {
      for (Index row = 0; row < rows; row++)
        for (Index column = 0; column < columns; column++)
          if (is_whole || ends_[row][column] > 0)
            copy(tile[row][column], target_(rows_.begin + row, columns_.begin + column));
    };
    for (int row = 0; row < height; row++)
      starts[row] = in_place ? &target_(rows_.begin + row, columns_.begin) : tile[row];
    if (!in_place) {
      std::memset(tile, 0, sizeof tile);
      for_each_used([](T& own, const T& programs) { own = programs; });
    }
    if (!is_whole)
      update_ragged(tile, left, right, {any_.begin, shared_.begin});
    const Range depth = is_whole ? Range{0, depth_.size()} : shared_;
    if (columns > 2 * lanes)
      update_in_registers<3>(starts, left, right, depth);
    else if (columns > lanes)
      update_in_registers<2>(starts, left, right, depth);
    else
      update_in_registers<1>(starts, left, right, depth);
    if (!is_whole)
      update_ragged(tile, left, right, {shared_.end, any_.end});
    if (!in_place)
      for_each_used([](const T& own, T& programs) { programs = own; });
  }

  template <int Vectors>
  WEFT_INLINE void update_in_registers(T* const* starts, const T* left, const T* right, Range depth) const {
    const Update update = update_;
    Vector sums[height][Vectors];
    WEFT_UNROLL
    for (int row = 0; row < height; row++) {
      WEFT_UNROLL
      for (int v = 0; v < Vectors; v++) {
        Vector loaded;
        std::memcpy(&loaded, starts[row] + v * lanes, sizeof(Vector));
        sums[row][v] = loaded;
        __builtin_prefetch(starts[row] + width + v * lanes, 1); // The next tile's.
      }
    }
    for (Index k = depth.begin; k < depth.end; k++) {
      Vector rights[Vectors];
      WEFT_UNROLL
      for (int v = 0; v < Vectors; v++)
        rights[v] = *reinterpret_cast<const Vector*>(right + k * width + v * lanes);
      WEFT_UNROLL
      for (int row = 0; row < height; row++) {
        const Vector spread = left[k * height + row] - Vector{}; // Subtracting zero keeps even -0.
        WEFT_UNROLL
        for (int v = 0; v < Vectors; v++)
          update(sums[row][v], spread, rights[v]);
      }
    }
    WEFT_UNROLL
    for (int row = 0; row < height; row++) {
      WEFT_UNROLL
      for (int v = 0; v < Vectors; v++) {
        const Vector sum = sums[row][v];
        std::memcpy(starts[row] + v * lanes, &sum, sizeof(Vector));
      }
    }
  }

  // Padding with zeros would turn an infinity into NaN, so elements outside the nest are masked.
  WEFT_INLINE void update_ragged(T (&tile)[height][width], const T* left, const T* right, Range depth) const {
    for (int k = static_cast<int>(depth.begin); k < depth.end; k++)
      for (int row = 0; row < height; row++)
#pragma omp simd
        for (int column = 0; column < width; column++) {
          const int begin = begins_[row][column], end = ends_[row][column];
          T sum = tile[row][column];
          update_(sum, left[k * height + row], right[k * width + column]);
          tile[row][column] = begin <= k && k < end ? sum : tile[row][column];
        }
  }

  Target& target_;
  Left& left_;
  Right& right_;
  Update& update_;
  Shape& shape_;
  Range rows_, columns_, depth_; // The tile at hand.
  Range shared_, any_;
  int begins_[height][width], ends_[height][width];
};

} // namespace detail

// Whether a contraction of these sizes fills enough of a register tile to pay for packing.
inline bool suits_packing(Index rows, Index columns, Index depth) {
  return rows >= 4 && columns >= 8 && depth >= 4 && min(rows * columns, Index{1} << 20) * depth >= 4096 &&
         has_vector_registers();
}

// The caller has asked `suits_packing`. `update(sum, a, b)` must work on numbers and on vectors of them. An operand
// that gives a reference is contiguous in k.
template <class T, class Target, class Left, class Right, class Update, class Shape = Rectangular>
void contract(Range rows, Range columns, Range depth, Target target, Left left, Right right, Update update,
              Shape shape = {}) {
  if (rows.empty() || columns.empty() || depth.empty())
    return;
  with_widest_registers([&](auto registers) __attribute__((always_inline)) {
    detail::Contraction<T, decltype(registers), Target, Left, Right, Update, Shape>(target, left, right, update, shape)
        .run(rows, columns, depth);
  });
}

} // namespace weft
