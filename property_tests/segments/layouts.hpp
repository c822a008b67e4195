// Drawn segments and rows: on the device, in a drawn form of call, and as the reference sees them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <lockstep/reference/segments.hpp>
#include <lockstep/segments.cuh>
#include <lockstep/testing.hpp>

namespace lockstep::testing {

// Only a reduction defines a result for segments that share items.
enum class overlap : bool { never, allowed };

// Lengths that add up to at most `items`, for at most `most_segments`.
inline std::vector<std::int64_t> draw_lengths(std::int64_t items, std::int64_t most_segments,
                                              const std::vector<std::int64_t>& boundaries) {
  enum kind : std::uint8_t { equal, up_to, power_law, mostly_empty, huge_among_tiny };
  const std::int64_t chosen = draw("lengths: equal, up to, power law, mostly empty, huge among tiny", 0, 4);
  const auto typical = static_cast<std::uint64_t>(draw_size(boundaries, items));
  random_bits random = random_bits::drawn();
  const auto next = [&]() -> std::uint64_t {
    if (chosen == equal) return typical;
    if (chosen == up_to) return random.below(typical + 1);
    if (chosen == power_law) return random.below(std::uint64_t{1} << random.below(1 + random.below(22)));
    if (chosen == mostly_empty) return random.below(50) == 0 ? random.below(typical + 1) : 0;
    return random.below(100) == 0 ? random.below(static_cast<std::uint64_t>(items) + 1) : random.below(4);
  };
  std::vector<std::int64_t> lengths;
  while (std::ssize(lengths) < most_segments) {
    const auto length = static_cast<std::int64_t>(next());
    lengths.push_back(std::min(length, items));
    items -= length;
    if (items < 0) break;
  }
  return lengths;
}

// Packed or with gaps, in order or shuffled, and sometimes with offsets that are out of range or reversed.
template <class Offset = std::int32_t>
class drawn_segments {
 public:
  // `boundaries` are the lengths at which the kernels under test change their ways.
  drawn_segments(std::int64_t most_items, const std::vector<std::int64_t>& boundaries, overlap sharing = overlap::never)
      : drawn_segments(draw_layout(most_items, boundaries, sharing)) {}

  // The items that each range must hold.
  [[nodiscard]] std::int64_t capacity() const { return layout_.capacity; }
  // The results that an output with one for each segment must hold. Those past host().size() must stay untouched.
  [[nodiscard]] std::int64_t most_segments() const { return form_.capacity(); }
  [[nodiscard]] const std::vector<reference::segment>& host() const { return host_; }

  // Makes call(segments, options) as call_form::run does.
  template <bool NeedsCapacity = false, class Call>
  void run(Call call, const std::function<void()>& reset) const {
    form_.run<NeedsCapacity>(
        [&](auto count, const auto& options) {
          return call(layout_.is_packed ? segments{begins_.data(), count, capacity()}
                                        : segments{begins_.data(), ends_.data(), count, capacity()},
                      options);
        },
        reset);
  }

 private:
  // Packed segments have one more begin, and use no ends.
  struct layout {
    std::vector<Offset> begins, ends;
    std::int64_t capacity = 0;
    bool is_packed = true;
  };

  explicit drawn_segments(layout given)
      : layout_(std::move(given)),
        form_(std::ssize(layout_.ends), 3000),
        begins_(padded(layout_.begins, layout_.is_packed ? 1 : 0), placement::drawn()),
        ends_(padded(layout_.ends, 0), placement::drawn()),
        host_(layout_.is_packed ? reference::segments(std::span(layout_.begins), capacity())
                                : reference::segments(std::span(layout_.begins), std::span(layout_.ends), capacity())) {
  }

  // The segments past the real count are empty, since a graph's first replay may use them.
  [[nodiscard]] std::vector<Offset> padded(std::vector<Offset> offsets, std::int64_t more) const {
    const Offset last = more > 0 ? offsets.back() : Offset{};
    offsets.resize(static_cast<std::size_t>(most_segments() + more), last);
    return offsets;
  }

  static layout draw_layout(std::int64_t most_items, const std::vector<std::int64_t>& boundaries, overlap sharing) {
    const std::int64_t items = draw_size(boundaries, most_items);
    const auto lengths = draw_lengths(items, draw_size({32, 256, 2048}, most_items / 4), boundaries);
    layout made{.is_packed = !draw_bool("separate ends")};
    const auto widest_gap = made.is_packed ? 0 : draw_from<std::uint64_t>("widest gap", {0, 1, 40, 5000});
    random_bits random = random_bits::drawn();
    std::int64_t place = draw_from<std::int64_t>("first offset", {0, 0, 1, 1001}), room_for_gaps = most_items / 2;
    for (const std::int64_t length : lengths) {
      const auto gap = std::min(static_cast<std::int64_t>(random.below(widest_gap + 1)), room_for_gaps);
      place += gap, room_for_gaps -= gap;
      made.begins.push_back(static_cast<Offset>(place));
      made.ends.push_back(static_cast<Offset>(place += length));
    }
    made.capacity = place + draw_from<std::int64_t>("items after the last", {0, 0, 1, 3000});
    if (made.is_packed) made.begins.push_back(static_cast<Offset>(place));
    if (!made.is_packed && draw_bool("shuffled")) {
      for (std::size_t i = lengths.size(); i > 1; --i) {
        const std::size_t other = random.below(i);
        std::swap(made.begins[i - 1], made.begins[other]), std::swap(made.ends[i - 1], made.ends[other]);
      }
    }
    if (!lengths.empty() && draw("bad offsets", 0, 3) == 3) corrupt(made, sharing, random);
    return made;
  }

  static void corrupt(layout& made, overlap sharing, random_bits& random) {
    const std::int64_t shift = draw("items cut from the front", 0, made.capacity / 4);
    made.capacity = draw("items kept", made.capacity / 4, made.capacity - shift);
    if constexpr (std::is_signed_v<Offset>) {
      for (Offset& offset : made.begins) offset = static_cast<Offset>(offset - shift);
      for (Offset& offset : made.ends) offset = static_cast<Offset>(offset - shift);
    }
    for (int spoiled = 0; spoiled < 3; ++spoiled) {
      const std::size_t index = random.below(made.ends.size());
      if (sharing == overlap::allowed) {
        made.begins[index] = static_cast<Offset>(spoiled == 0 ? random() : random.below(made.capacity + 1));
      } else if (!made.is_packed && made.begins[index] < made.ends[index]) {
        std::swap(made.begins[index], made.ends[index]);
      }
    }
  }

  layout layout_;
  call_form form_;
  buffer<Offset> begins_, ends_;
  std::vector<reference::segment> host_;
};

// The same members for rows, dense or padded.
class drawn_rows {
 public:
  drawn_rows(std::int64_t most_items, const std::vector<std::int64_t>& boundaries, overlap sharing = overlap::never)
      : length_(draw_size(boundaries, most_items)),
        stride_(length_ + draw_padding(length_, sharing)),
        count_(draw_size({1, 32}, most_items / std::max({length_, stride_, std::int64_t{2}}) + 1)),
        form_(draw_form(count_, most_items / std::max<std::int64_t>(stride_, 1))),
        host_(reference::rows(count_, length_, stride_)) {}

  [[nodiscard]] std::int64_t capacity() const {
    return most_segments() == 0 || length_ == 0 ? 0 : (most_segments() - 1) * stride_ + length_;
  }
  [[nodiscard]] std::int64_t most_segments() const { return form_.capacity(); }
  [[nodiscard]] const std::vector<reference::segment>& host() const { return host_; }

  template <bool NeedsCapacity = false, class Call>
  void run(Call call, const std::function<void()>& reset) const {
    form_.run<NeedsCapacity>(
        [&](auto count, const auto& options) { return call(rows{count, length_, stride_}, options); }, reset);
  }

 private:
  static std::int64_t draw_padding(std::int64_t length, overlap sharing) {
    return draw_from<std::int64_t>("padding", {0, 0, 1, 100, sharing == overlap::allowed ? -length / 2 : 2000});
  }

  // A form may have room for 100 more rows, which is too much if they are long.
  static call_form draw_form(std::int64_t count, std::int64_t rows_that_fit) {
    call_form form(count, 3);
    while (form.capacity() > 2 * std::max(count, rows_that_fit) + 3) form = call_form(count, 3);
    return form;
  }

  std::int64_t length_, stride_, count_;
  call_form form_;
  std::vector<reference::segment> host_;
};

}  // namespace lockstep::testing
