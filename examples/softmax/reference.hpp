// What the kernels should compute, as plain host code.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

inline std::vector<float> softmax_on_host(std::vector<float> items, std::size_t columns) {
  for (std::size_t start = 0; start < items.size(); start += columns) {
    const std::span row(&items[start], columns);
    const float top = std::ranges::max(row);
    double sum = 0;
    for (float& item : row) sum += item = std::exp(item - top);
    for (float& item : row) item = static_cast<float>(item / sum);
  }
  return items;
}
