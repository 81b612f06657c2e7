// Regions in a header, in a template and in a plain function.
#pragma once

#include <vector>

template <class T> std::vector<T> smoothed(const std::vector<T>& values) {
  std::vector<T> result(values.size());
#pragma weft
  for (std::size_t i = 1; i + 1 < values.size(); i++)
    result[i] = values[i - 1] + 2 * values[i] + values[i + 1];
  return result;
}

inline void negate(double* values, int count) {
#pragma weft
  for (int i = 0; i < count; i++)
    values[i] = -values[i];
}
