// Merges the sorted pieces that windows.cuh leaves of a segment. It is a merge by ranking: an item's place is its rank
// in its own piece plus its rank in each other piece, found by binary search.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <lockstep/segmented_sort/windows.cuh>

namespace lockstep::detail {

// Reads the pieces after sort_pieces().
template <class Digits, class Value, class Input>
struct sorted_pieces {
  static constexpr bool values_are_indices = std::is_same_v<decltype(Input::values), index_reader<Value>>;

  presorted_job<Digits, Value> job;
  Input input;
  window_layout layout;

  // For indices: where the item now at `index` was in the input. Segments that overlap overwrite each other's indices,
  // so it is clamped to the piece.
  [[nodiscard]] __device__ std::int64_t source_of(const segment& piece, std::int64_t index) const {
    return piece.begin + smaller(saturate(job.result.values[index].unit[0]), piece.size() - 1);
  }

  // argsort has no sorted keys, and reads them from the input.
  __device__ Digits::stored key_at([[maybe_unused]] const segment& piece, std::int64_t index) {
    if constexpr (values_are_indices) {
      if (!job.keys_are_wanted) return input.keys[source_of(piece, index)];
    }
    return job.result.keys[index];
  }

  // The rank in `own` of the item now at `index`. Only the first `sorted` items of each piece are searched, so a result
  // of `sorted` or more is a lower bound. For stability, equal keys count if their piece is earlier.
  __device__ std::int64_t rank_of(const segment& own, std::int64_t index, std::int64_t sorted) {
    const segment piece = layout.piece_at(own, index);
    const auto key = job.key_of(key_at(piece, index));
    std::int64_t rank = index - piece.begin;
    for (segment other{own.begin, own.begin}; other.end < own.end;) {
      other = layout.piece_at(own, other.end);
      if (other.begin == piece.begin) continue;
      std::int64_t low = 0, high = smaller(other.size(), sorted);
      while (low < high) {
        const std::int64_t middle = (low + high) / 2;
        const auto found = job.key_of(key_at(other, other.begin + middle));
        if (found < key || (found == key && other.begin < piece.begin)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      rank += low;
    }
    return rank;
  }
};

inline namespace LOCKSTEP_DETAIL_BUILD {

// The first launch merges each crossing segment into `merged`. The second, with `copies_back`, copies it to the result.
template <class Pieces, class View, class Columns>
__global__ void merge_pieces_kernel(Pieces pieces, View view, Columns merged, bool copies_back) {
  const window_layout& layout = pieces.layout;
  const Columns& result = pieces.job.result;
  for (std::int64_t window = 1; window < layout.windows; ++window) {
    const unsigned long long entry = layout.crossings[window];
    if (entry == 0 || entry == layout.crossings[window - 1]) continue;
    const segment own = view[static_cast<std::int64_t>(entry - 1)];
    for (std::int64_t i = own.begin + blockIdx.x * blockDim.x + threadIdx.x; i < own.end; i += gridDim.x * blockDim.x) {
      const Columns &from = copies_back ? merged : result, &to = copies_back ? result : merged;
      const std::int64_t place = copies_back ? i : own.begin + pieces.rank_of(own, i, own.size());
      if (pieces.job.keys_are_wanted) to.keys[place] = from.keys[i];
      if constexpr (Columns::has_values) {
        auto value = from.values[i];
        if constexpr (Pieces::values_are_indices) {
          if (!copies_back) value.unit[0] += layout.piece_at(own, i).begin - own.begin;
        }
        to.values[place] = value;
      }
    }
  }
}

// Like sort_narrow_segments(), where needs_windows() holds.
template <sort_policy Policy, bool HasDoubleBuffers, class Digits, class Value, class Input, class View>
status sort_and_merge_pieces(const presorted_job<Digits, Value>& base, const Input& input,
                             item_columns<typename Digits::stored, Value> alternate, const View& view,
                             dispatch_pass& pass) {
  sorted_pieces<Digits, Value, Input> pieces{base, input, {}};
  scratch_layout reused{};
  LOCKSTEP_DETAIL_TRY(
      sort_pieces<Policy, HasDoubleBuffers>(base, input, alternate, view, UINT32_MAX, pass, pieces.layout, reused));

  auto merged = alternate;
  if constexpr (!HasDoubleBuffers) {
    const auto items = static_cast<std::size_t>(view.capacity);
    reused.take(merged.keys, base.keys_are_wanted ? items : 0);
    reused.take(merged.values, merged.has_values ? items : 0);
    pass.scratch.used = larger(pass.scratch.used, reused.used);
  }
  if (!pass.launches) return {};

  for (const bool copies_back : {false, true}) {
    LOCKSTEP_DETAIL_TRY(simt::launch(merge_pieces_kernel<decltype(pieces), View, decltype(merged)>,
                                     grid_stride_config(view.capacity, pass), pieces, view, merged, copies_back));
  }
  return {};
}

}  // namespace LOCKSTEP_DETAIL_BUILD
}  // namespace lockstep::detail
