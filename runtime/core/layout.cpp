#include "core/layout.h"

#include <weft/arithmetic.h>

namespace weft {
namespace {

// Adds a range of elements, numbered within the subarray that the box's outer dimensions name. The range is a part of
// a row, some whole rows and a part of another.
void add_elements(Region& region, const Layout& layout, Box box, int dimension, Range elements) {
  if (elements.empty())
    return;
  const Index stride = layout.strides[dimension];
  const Range whole{floor_div(elements.begin + stride - 1, stride), floor_div(elements.end, stride)};
  box.ranges[dimension] = whole;
  region |= Region(box);
  for (const Index row : {whole.begin - 1, whole.end}) {
    box.ranges[dimension] = {row, row + 1};
    add_elements(region, layout, box, dimension + 1,
                 intersection({elements.begin - row * stride, elements.end - row * stride}, {0, stride}));
  }
}

} // namespace

Range Layout::rows_of(Range elements) const {
  if (elements.empty())
    return {};
  return {floor_div(elements.begin, strides[0]), floor_div(elements.end - 1, strides[0]) + 1};
}

Range Layout::subscripts(int dimension) const {
  return dimension == 0 ? rows_of(span) : Range{0, strides[dimension - 1] / strides[dimension]};
}

Region Layout::region_of(Range elements) const {
  Box box;
  box.dimensions = dimensions;
  for (int dimension = 1; dimension < dimensions; dimension++)
    box.ranges[dimension] = subscripts(dimension);
  Region region;
  add_elements(region, *this, box, 0, elements);
  return has_rows ? region & Region(Box{anywhere, columns}) : region;
}

Range Layout::bounds(const Region& region) const {
  Range all;
  region.for_each_box([&](const Box& box) {
    Range elements{0, 1};
    for (int dimension = 0; dimension < dimensions; dimension++) {
      elements.begin += box.ranges[dimension].begin * strides[dimension];
      elements.end += (box.ranges[dimension].end - 1) * strides[dimension];
    }
    all = hull(all, elements);
  });
  return all;
}

Region Layout::clip(const Box& footprint, const Region& within) const {
  const bool counts_elements = footprint.dimensions == 1 && dimensions > 1;
  return (counts_elements ? region_of(intersection(footprint.ranges[0], span)) : Region(footprint)) & within;
}

bool Layout::is_one_run(const Box& box, int dimension) const {
  for (int inner = dimension + 1; inner < dimensions; inner++)
    if (has_rows || box.ranges[inner].size() * strides[inner] != strides[inner - 1])
      return false;
  return true;
}

} // namespace weft
