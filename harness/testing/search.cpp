#include "search.hpp"

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <iostream>
#include <optional>
#include <sstream>
#include <utility>

namespace lockstep::detail::testing {
namespace {

using time_point = std::chrono::steady_clock::time_point;

// Each step starts a process and runs kernels, which can take long.
constexpr std::chrono::seconds most_shrinking_time{60};

// RapidCheck's own ranges start narrow and grow. These are whole from the first case, so a short run covers them too.
// They count from `low` in unsigned numbers, so that no width overflows.
rc::Gen<std::int64_t> between(std::int64_t low, std::int64_t high) {
  const auto start = static_cast<std::uint64_t>(low), width = static_cast<std::uint64_t>(high) - start;
  const auto steps =
      width == UINT64_MAX ? rc::gen::arbitrary<std::uint64_t>() : rc::gen::inRange<std::uint64_t>(0, width + 1);
  return rc::gen::map(rc::gen::resize(rc::kNominalSize, steps),
                      [start](std::uint64_t step) { return static_cast<std::int64_t>(start + step); });
}

rc::Gen<std::int64_t> sizes(const draw_request& request) {
  const std::int64_t low = request.low, high = request.high;
  const auto near_boundary = rc::gen::apply(
      [](std::int64_t boundary, std::int64_t times, std::int64_t off) { return boundary * times + off; },
      rc::gen::elementOf(request.boundaries.empty() ? std::vector<std::int64_t>{32} : request.boundaries),
      rc::gen::element<std::int64_t>(1, 1, 1, 2, 3), rc::gen::oneOf(between(-1, 1), between(-33, 33)));
  const auto of_any_magnitude =
      rc::gen::mapcat(between(0, static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(high - low)))),
                      [=](std::int64_t bits) { return between(low, std::min(high, low + (std::int64_t{1} << bits))); });
  const auto any = rc::gen::weightedOneOf<std::int64_t>(
      {{1, between(low, low + 3)}, {6, near_boundary}, {3, of_any_magnitude}, {2, between(low, high)}});
  const auto clamped = rc::gen::map(any, [=](std::int64_t size) { return std::clamp(size, low, high); });
  return rc::gen::shrink(rc::gen::noShrink(clamped),
                         [low](std::int64_t size) { return rc::shrink::towards<std::int64_t>(size, low); });
}

tried_case try_case(const case_runner& run, std::int64_t seed, const decltype(case_input::draw)& choose,
                    bool prints_input) {
  tried_case tried{.result = {}, .values = {seed}, .lows = {seed}};
  const auto show = [&](const std::string& line) {
    if (prints_input) std::cout << "  " << line << '\n' << std::flush;
    tried.input += "  " + line + "\n";
  };
  const auto draw = [&](const draw_request& request) {
    const std::int64_t value = tried.values.emplace_back(choose(request));
    tried.lows.push_back(request.low);
    show(request.name + " = " + std::to_string(value));
    return value;
  };
  tried.result = run(static_cast<std::uint64_t>(seed), {draw, show});
  return tried;
}

// Lowers one draw of a failing case, and keeps the others as far as their ranges allow. False if no lower value fails.
bool lower_draw(tried_case& failing, std::size_t index, const case_runner& run, time_point deadline) {
  auto candidates = rc::shrink::towards(failing.values[index], failing.lows[index]);
  for (auto lower = candidates.next(); lower && failing.is_smallest; lower = candidates.next()) {
    std::vector<std::int64_t> values = failing.values;
    values[index] = *lower;
    std::size_t next = 1;
    const auto choose = [&](const draw_request& request) {
      return next < values.size() ? std::clamp(values[next++], request.low, request.high) : request.low;
    };
    tried_case tried = try_case(run, values.front(), choose, false);
    const bool is_smaller = tried.result.is == verdict::failed && tried.values < failing.values;
    if (is_smaller) failing = std::move(tried);
    failing.is_smallest = std::chrono::steady_clock::now() < deadline;
    if (is_smaller) return true;
  }
  return false;
}

// RapidCheck shrinks each draw once, in order, and draws the later ones afresh as it does. When a later draw has
// shrunk, an earlier one may be able to shrink further.
void shrink_further(tried_case& failing, const case_runner& run, time_point deadline) {
  for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
    for (std::size_t index = 1; index < failing.values.size(); ++index) {
      while (index < failing.values.size() && lower_draw(failing, index, run, deadline)) has_shrunk = true;
    }
  }
}

}  // namespace

tried_case search(const std::string& property_name, const case_runner& run) {
  using clock = std::chrono::steady_clock;
  tried_case kept;
  std::optional<time_point> deadline;
  const auto choose = [](const draw_request& request) {
    return request.is_size ? *sizes(request) : *between(request.low, request.high);
  };
  // RapidCheck goes on from each smaller case that fails, so the last failure is the smallest.
  const auto passes = [&] {
    if (deadline && clock::now() > *deadline) kept.is_smallest = false;
    if (kept.result.is == verdict::skipped || !kept.is_smallest) return true;
    tried_case tried = try_case(run, *rc::gen::noShrink(between(1, INT32_MAX)), choose, false);
    const bool has_failed = tried.result.is == verdict::failed;
    if (!has_failed && !deadline) std::cout << tried.result.printed;
    if (has_failed && !deadline) deadline = clock::now() + most_shrinking_time;
    if (has_failed || !deadline) kept = std::move(tried);
    return !has_failed;
  };
  rc::detail::TestListenerAdapter silent;  // the default prints a second way to replay
  const auto result = rc::detail::checkTestable(passes, rc::detail::TestMetadata{property_name, property_name},
                                                rc::detail::configuration().testParams, silent);
  if (!result.is<rc::detail::SuccessResult>() && kept.result.is != verdict::failed) {
    std::ostringstream text;
    rc::detail::printResultMessage(result, text);
    throw std::runtime_error(text.str());
  }
  if (deadline && !rc::detail::configuration().testParams.disableShrinking) shrink_further(kept, run, *deadline);
  return kept;
}

tried_case replay(const std::vector<std::int64_t>& values, const case_runner& run, bool prints_input) {
  std::size_t next = 1;
  const auto choose = [&](const draw_request& request) {
    const std::int64_t value = next < values.size() ? values[next++] : request.low;
    if (value >= request.low && value <= request.high) return value;
    throw std::runtime_error("the replay's " + std::to_string(value) + " is outside the range of \"" + request.name +
                             "\", so the test no longer draws as it did");
  };
  return try_case(run, values.front(), choose, prints_input);
}

}  // namespace lockstep::detail::testing
