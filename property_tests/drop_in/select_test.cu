// DeviceSelect and DevicePartition.
#include <lockstep/reference/select.hpp>

#include "drop_in/trial.cuh"

namespace lockstep::testing {
namespace {

// Ranges for one call into `output`, and then one in place.
struct selection {
  std::int64_t n;
  mirrored<int> data, flags, output{n};
  buffer<unsigned> count;

  selection(const std::vector<int>& items, const std::vector<int>& marks)
      : n(std::ssize(items)), data(items), flags(marks) {}

  // expect(items, flags, output) returns the count.
  template <class Expect>
  void require_right(mirrored<int>& written, Expect expect) {
    REQUIRE(count.value() == expect(data.host(n), flags.host(n), written.host(n)));
    data.require_same();
    output.require_same();
    count.fill(poison);
  }
};

// Calls test(a library, a form, fresh ranges).
template <class Test>
void through_each_selection(Test test) {
  const std::int64_t n = draw_cub_size();
  random_bits random = random_bits::drawn();
  const auto items = make_items(n, [&] { return static_cast<int>(random.below(6)); });
  const auto marks = make_items(n, [&] { return static_cast<int>(random.below(4)) * 255 % 512; });
  through_each(n, [&](auto library, const cub_form& form) {
    selection given(items, marks);
    test(library, form, given);
  });
}

std::vector<int> where(std::size_t size, const std::function<bool(std::size_t)>& is_chosen) {
  std::size_t next = 0;
  return make_items(static_cast<std::int64_t>(size), [&] { return int{is_chosen(next++)}; });
}

PROPERTY(DeviceSelect, FlaggedIf_asks_about_the_flag) {
  through_each_selection([]<class Cub>(Cub, const cub_form& form, selection& s) {
    const auto expect = [](auto items, auto flags, auto output) {
      const auto odd = where(flags.size(), [&](std::size_t i) { return is_odd{}(flags[i]); });
      return reference::select_flagged(items, std::span(odd), output);
    };
    CALL_ON_STREAM(DeviceSelect::FlaggedIf, s.data.device(), s.flags.device(), s.output.device(), s.count.data(), s.n,
                   is_odd{});
    s.require_right(s.output, expect);
    CALL_ON_STREAM(DeviceSelect::FlaggedIf, s.data.device(), s.flags.device(), s.count.data(), s.n, is_odd{});
    s.require_right(s.data, expect);
  });
}

struct same_quotient {
  int divisor;
  __host__ __device__ bool operator()(int a, int b) const { return a / divisor == b / divisor; }
};

PROPERTY(DeviceSelect, Unique_takes_an_equality) {
  const same_quotient equal{static_cast<int>(draw("divisor", 1, 6))};
  through_each_selection([&]<class Cub>(Cub, const cub_form& form, selection& s) {
    const auto expect = [&](auto items, auto /*flags*/, auto output) {
      const auto starts = where(items.size(), [&](std::size_t i) { return i == 0 || !equal(items[i - 1], items[i]); });
      return reference::select_flagged(items, std::span(starts), output);
    };
    CALL(DeviceSelect::Unique, s.data.device(), s.output.device(), s.count.data(), s.n, equal);
    s.require_right(s.output, expect);
    CALL_ON_STREAM(DeviceSelect::Unique, s.data.device(), s.count.data(), s.n, equal);
    s.require_right(s.data, expect);
  });
}

PROPERTY(DevicePartition, If) {
  through_each_selection([]<class Cub>(Cub, const cub_form& form, selection& s) {
    CALL_ON_STREAM(DevicePartition::If, s.data.device(), s.output.device(), s.count.data(), s.n, is_odd{});
    s.require_right(s.output,
                    [](auto items, auto, auto output) { return reference::partition_if(items, output, is_odd{}); });
  });
}

#ifdef LOCKSTEP_FULL
PROPERTY(DevicePartition, Flagged) {
  through_each_selection([]<class Cub>(Cub, const cub_form& form, selection& s) {
    CALL_ON_STREAM(DevicePartition::Flagged, s.data.device(), s.flags.device(), s.output.device(), s.count.data(), s.n);
    s.require_right(s.output, [](auto... ranges) { return reference::partition_flagged(ranges...); });
  });
}

PROPERTY(DeviceSelect, If) {
  through_each_selection([]<class Cub>(Cub, const cub_form& form, selection& s) {
    const auto expect = [](auto items, auto, auto output) { return reference::select_if(items, output, is_odd{}); };
    CALL_ON_STREAM(DeviceSelect::If, s.data.device(), s.output.device(), s.count.data(), s.n, is_odd{});
    s.require_right(s.output, expect);
    CALL_ON_STREAM(DeviceSelect::If, s.data.device(), s.count.data(), s.n, is_odd{});
    s.require_right(s.data, expect);
  });
}

PROPERTY(DeviceSelect, Flagged) {
  through_each_selection([]<class Cub>(Cub, const cub_form& form, selection& s) {
    const auto expect = [](auto... ranges) { return reference::select_flagged(ranges...); };
    CALL_ON_STREAM(DeviceSelect::Flagged, s.data.device(), s.flags.device(), s.output.device(), s.count.data(), s.n);
    s.require_right(s.output, expect);
    CALL_ON_STREAM(DeviceSelect::Flagged, s.data.device(), s.flags.device(), s.count.data(), s.n);
    s.require_right(s.data, expect);
  });
}

PROPERTY(DeviceSelect, Unique) {
  through_each_selection([]<class Cub>(Cub, const cub_form& form, selection& s) {
    const auto expect = [](auto items, auto, auto output) { return reference::unique(items, output); };
    CALL_ON_STREAM(DeviceSelect::Unique, s.data.device(), s.output.device(), s.count.data(), s.n);
    s.require_right(s.output, expect);
    CALL_ON_STREAM(DeviceSelect::Unique, s.data.device(), s.count.data(), s.n);
    s.require_right(s.data, expect);
  });
}
#endif

}  // namespace
}  // namespace lockstep::testing
