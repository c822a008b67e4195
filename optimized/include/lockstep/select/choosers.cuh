// The ways to choose items. Each is called by a whole warp, and gives a thread one bit for each of its items.
#pragma once

#include <cstdint>
#include <type_traits>

#include <lockstep/scan/stretch.cuh>

namespace lockstep::detail {

__device__ inline int count_chosen(item_marks bits) { return __popcll(bits); }

template <int Items, class IsChosen>
__device__ item_marks bits_where(int size, IsChosen is_chosen) {
  item_marks bits = 0;
  for_each_below<Items>(size, [&](int i) {
    if (is_chosen(i)) bits |= item_marks{1} << i;
  });
  return bits;
}

template <class Predicate>
struct by_predicate {
  Predicate predicate;

  template <int Items, class Input, class Item>
  __device__ item_marks operator()(const scan_stretch<Items>& stretch, Input& /*input*/,
                                   const item_run<Item, Items>& run) {
    return bits_where<Items>(stretch.items_left(), [&](int i) {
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
  __device__ item_marks operator()(const scan_stretch<Items>& stretch, Input& /*input*/,
                                   const item_run<Item, Items>& /*run*/) {
    const auto own = stretch.read(flags, stretch_bytes<Items, Item>);
    return bits_where<Items>(stretch.items_left(), [&](int i) {
      auto flag = own[i];
      return static_cast<bool>(predicate(flag));
    });
  }
};

// Of each item's flag, which follows the items in the buffer.
template <class Chooser>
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

// The items that do not equal the one before them.
template <class Equal = are_equal>
struct first_of_runs {
  Equal equal{};

  template <int Items, class Input, class Item>
  __device__ item_marks operator()(const scan_stretch<Items>& stretch, Input& input, const item_run<Item, Items>& run) {
    words_of<Item> before = warp::from_below(words_of<Item>::from(run[Items - 1]), 1);
    if (warp::lane() == 0 && stretch.first > 0) before = words_of<Item>::from(read_item(input, stretch.first - 1));
    const bool is_very_first = warp::lane() == 0 && stretch.first == 0;
    return bits_where<Items>(stretch.items_left(), [&](int i) {
      return i == 0 ? is_very_first || !equal(before.value(), run[0]) : !equal(run[larger(i - 1, 0)], run[i]);
    });
  }
};

template <class Chooser>
inline constexpr bool reads_previous_item = false;

template <class Equal>
inline constexpr bool reads_previous_item<first_of_runs<Equal>> = true;

}  // namespace lockstep::detail
