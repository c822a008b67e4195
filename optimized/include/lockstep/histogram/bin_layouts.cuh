// The two ways to give a histogram its bins. Bin i holds the items with edge i <= item < edge i + 1.
#pragma once

#include <cstdint>

#include <lockstep/common/numbers.cuh>

namespace lockstep {

// Edge i is low + i * (high - low) / bins, as a real number: it is never rounded.
template <detail::number Low, detail::number High>
struct even_bins {
  std::int64_t bins;
  Low low;
  High high;

  template <detail::integer Bins>
  even_bins(Bins bin_count, Low first_edge, High last_edge)
      : bins(detail::saturate(bin_count)), low(first_edge), high(last_edge) {}
};

// `bins` + 1 edges on the device, none below the one before it.
template <class Edges>
struct bin_edges {
  Edges edges;
  std::int64_t bins;

  template <detail::integer Bins>
  bin_edges(Edges all_edges, Bins bin_count) : edges(all_edges), bins(detail::saturate(bin_count)) {}
};

}  // namespace lockstep
