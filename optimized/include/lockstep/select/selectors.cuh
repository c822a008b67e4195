// Selectors, which decide the items that a selection keeps. Each is called by a whole warp, and returns one flag for
// each of a thread's items.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/scan/warp_tile.cuh>

namespace lockstep::detail {

__device__ inline int count_selected(item_flags bits) { return __popcll(bits); }

template <int Items, class IsSelected>
__device__ item_flags bits_where(int size, IsSelected is_selected) {
  item_flags bits = 0;
  for_each_below<Items>(size, [&](int i) {
    if (is_selected(i)) bits |= item_flags{1} << i;
  });
  return bits;
}

template <class Predicate>
struct by_predicate {
  Predicate predicate;

  template <int Items, class Input, class Item>
  __device__ item_flags operator()(const scan_warp_tile<Items>& warp_tile, Input& /*input*/,
                                   const thread_items<Item, Items>& run) {
    return bits_where<Items>(warp_tile.items_left(), [&](int i) {
      Item item = run[i];
      return static_cast<bool>(predicate(item));
    });
  }
};

struct is_not_zero {
  template <class Flag>
  __device__ bool operator()(const Flag& flag) const {
    return convert<bool>(flag);
  }
};

template <class Flags, class Predicate = is_not_zero>
struct by_flags {
  Flags flags;
  Predicate predicate{};

  template <int Items, class Input, class Item>
  __device__ item_flags operator()(const scan_warp_tile<Items>& warp_tile, Input& /*input*/,
                                   const thread_items<Item, Items>& /*run*/) {
    const auto own = warp_tile.read(flags, warp_tile_bytes<Items, Item>);
    return bits_where<Items>(warp_tile.items_left(), [&](int i) {
      auto flag = own[i];
      return static_cast<bool>(predicate(flag));
    });
  }
};

// The size of a selector's flag for each item. Flags follow the items in the warp's buffer.
template <class Selector>
inline constexpr int flag_bytes_of = 0;

template <class Flags, class Predicate>
inline constexpr int flag_bytes_of<by_flags<Flags, Predicate>> = sizeof(value_t<Flags>);

struct are_equal {
  template <class Item>
  __device__ bool operator()(const Item& a, const Item& b) const {
    if constexpr (small_float<Item>) {
      return convert<float>(a) == convert<float>(b);
    } else {
      return a == b;
    }
  }
};

// Selects run heads: the items that differ from the one before them. A job that uses it calls fetch_previous().
template <class Equal = are_equal>
struct first_of_runs {
  Equal equal{};

  template <int Items, class Input, class Item>
  __device__ item_flags operator()(const scan_warp_tile<Items>& warp_tile, Input& input,
                                   const thread_items<Item, Items>& run) {
    return after(warp_tile, run, [&] { return warp_tile.previous(input); });
  }

  // previous() gives the item before the warp tile.
  template <int Items, class Item, class Previous>
  __device__ item_flags after(const scan_warp_tile<Items>& warp_tile, const thread_items<Item, Items>& run,
                              Previous previous) {
    words_of<Item> before = warp::shuffle_up(words_of<Item>::from(run[Items - 1]), 1);
    if (warp::lane() == 0 && warp_tile.first > 0) before = words_of<Item>::from(previous());
    const bool is_very_first = warp::lane() == 0 && warp_tile.first == 0;
    return bits_where<Items>(warp_tile.items_left(), [&](int i) {
      return i == 0 ? is_very_first || !equal(before.value(), run[0]) : !equal(run[larger(i - 1, 0)], run[i]);
    });
  }
};

template <class Selector>
inline constexpr bool reads_previous_item = false;

template <class Equal>
inline constexpr bool reads_previous_item<first_of_runs<Equal>> = true;

}  // namespace lockstep::detail
