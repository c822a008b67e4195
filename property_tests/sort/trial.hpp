// One sort on the device, and the check of all the memory that it was given.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <lockstep/testing.hpp>

#include "sort/subject.hpp"

namespace lockstep::testing {

enum class sort_form : std::uint8_t { copying, double_buffers, in_place, keys_in_place, values_in_place };

// Those that the subject has.
std::vector<sort_form> forms_of(const subject& sort);

struct trial_settings {
  sort_options options;
  sort_form form = sort_form::copying;
  std::int64_t spare_capacity = 0;
  int key_selector = 0;  // for double buffers
  int value_selector = 0;
  std::array<placement, 4> placements{};
};

class sort_trial {
 public:
  // The values are random, or the items' indices where that is asked for.
  sort_trial(const subject& sort, bytes keys, const trial_settings& settings, bool number_the_values = false);

  // With an immediate count, on the default stream.
  [[nodiscard]] sort_call call() const;

  // Puts the inputs back, and poison in the outputs.
  void reset() const;

  // Requires the reference's result where `made` says it is, and no change to inputs, spare capacity or guards.
  void require_sorted(const sort_call& made) const;
  void require_untouched() const;

  // Makes call() and checks it. Returns it as it was left.
  sort_call run() const;  // NOLINT(modernize-use-nodiscard)

  // The values' output, after a call with pointers.
  [[nodiscard]] bytes sorted_values() const { return values_.read(values_.in_place ? 0 : 1); }

 private:
  // The two ranges of keys, or of values. The first is the input, whichever half of a double buffer it is.
  struct column {
    std::size_t item_size = 0;
    bool in_place = false;
    bytes items;
    std::array<bytes, 2> before;
    std::array<std::optional<raw_buffer>, 2> ranges;

    [[nodiscard]] bytes read(int range) const;
  };

  void prepare(column& target, const item_shape& shape, const placement* where) const;
  [[nodiscard]] std::array<void*, 2> addresses(const column& source, int selector) const;
  void require_column(const column& source, const bytes& expected, bool flipped, const std::string& what) const;

  const subject& sort_;
  trial_settings settings_;
  std::int64_t n_;
  column keys_, values_;
};

// Around a warp, a row of a block, and small multiples of a tile.
std::int64_t draw_sort_size(const subject& sort);

// Draws everything else about a call, and requires the reference's result.
void check_drawn_sort(const subject& sort);

}  // namespace lockstep::testing
