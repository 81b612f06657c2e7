// An array's shape. An element's number is its distance from element 0, as if the rows lay one after another.
#pragma once

#include "core/region.h"

#include <weft/entry.h>

namespace weft {

// `height` runs of `width` consecutive elements, `pitch` apart.
struct Strip {
  Index first, width, height, pitch;
};

// Plain data, so rank 0 sends it to the others as it is.
struct Layout {
  Index element_size = 0;
  int dimensions = 0;
  Index strides[max_dimensions] = {};
  Range span;    // The elements that the stretch may use.
  Range columns; // Of an array that has rows.
  Type type = Type::u8;
  bool has_rows = false; // Its rows lie apart in the program's memory.
  bool temporary = false;
  bool written = false;

  // The outermost subscripts of a range of elements.
  [[nodiscard]] Range rows_of(Range elements) const;
  // The subscripts that the span may have in one dimension.
  [[nodiscard]] Range subscripts(int dimension) const;
  [[nodiscard]] Region region_of(Range elements) const;
  [[nodiscard]] Region span_region() const { return region_of(span); }
  // From the region's first element to its last.
  [[nodiscard]] Range bounds(const Region& region) const;
  // A footprint's part inside the span, which is `span_region()`.
  [[nodiscard]] Region clip(const Box& footprint, const Region& within) const;
  [[nodiscard]] Index bytes(const Region& region) const { return region.volume() * element_size; }

  // These two visit elements in the same order, which is that of a packed buffer. The region lies inside the span.
  template <class Visit> void for_each_strip(const Region& region, Visit&& visit) const {
    region.for_each_box([&](const Box& box) { visit_strips(box, 0, 0, visit); });
  }
  template <class Visit> void for_each_run(const Region& region, Visit&& visit) const {
    for_each_strip(region, [&](const Strip& strip) {
      for (Index row = 0; row < strip.height; row++)
        visit(strip.first + row * strip.pitch, strip.width);
    });
  }

private:
  // Whether the box's elements are consecutive from this dimension inwards.
  [[nodiscard]] bool is_one_run(const Box& box, int dimension) const;

  template <class Visit> void visit_strips(const Box& box, int dimension, Index first, Visit& visit) const {
    const Range range = box.ranges[dimension];
    const Index stride = strides[dimension];
    if (dimension == max_dimensions - 1 || is_one_run(box, dimension)) {
      visit(Strip{first + range.begin * stride, range.size() * stride, 1, range.size() * stride});
    } else if (is_one_run(box, dimension + 1)) {
      const Range run = box.ranges[dimension + 1];
      const Index step = strides[dimension + 1];
      visit(Strip{first + range.begin * stride + run.begin * step, run.size() * step, range.size(), stride});
    } else {
      for (Index subscript = range.begin; subscript < range.end; subscript++)
        visit_strips(box, dimension + 1, first + subscript * stride, visit);
    }
  }
};

} // namespace weft
