#include "support/property.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <bit>
#include <iostream>
#include <stdexcept>

namespace lockstep::testing {
namespace {

struct skipped {
  std::string reason;
};

// RapidCheck lists the values that it picked by type alone, so they carry their names.
struct named_value {
  const char* name;
  std::int64_t value;
};

std::ostream& operator<<(std::ostream& out, const named_value& drawn) {
  return out << drawn.name << " = " << drawn.value;
}

std::int64_t pick(const char* name, const rc::Gen<std::int64_t>& values) {
  return (*rc::gen::map(values, [name](std::int64_t value) { return named_value{name, value}; }).as("drawn")).value;
}

// RapidCheck's own ranges start narrow and grow. These are whole from the first case, so a short run covers them too.
rc::Gen<std::int64_t> between(std::int64_t low, std::int64_t high) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

class registered_test : public ::testing::Test {
 public:
  registered_test(bool is_property, void (*body)()) : is_property_(is_property), body_(body) {}

  void TestBody() override {
    try {
      if (is_property_) {
        rc::detail::checkGTest([this] {
          prepare_case(
              static_cast<std::uint64_t>(pick("device and schedule", rc::gen::noShrink(between(1, INT32_MAX)))));
          body_();
        });
      } else {
        prepare_case(0);
        body_();
      }
    } catch (const skipped& skip) {
      GTEST_SKIP() << skip.reason;
    }
  }

 private:
  bool is_property_;
  void (*body_)();
};

}  // namespace

std::int64_t draw(const char* name, std::int64_t low, std::int64_t high) { return pick(name, between(low, high)); }

std::int64_t draw_size(const std::vector<std::int64_t>& boundaries, std::int64_t most) {
  const auto near_boundary =
      rc::gen::apply([](std::int64_t boundary, std::int64_t times, std::int64_t off) { return boundary * times + off; },
                     rc::gen::elementOf(boundaries), rc::gen::element<std::int64_t>(1, 1, 1, 2, 3),
                     rc::gen::oneOf(between(-1, 1), between(-33, 33)));
  const auto of_any_magnitude =
      rc::gen::mapcat(between(0, static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(most)))),
                      [most](std::int64_t bits) { return between(0, std::min(most, std::int64_t{1} << bits)); });
  const auto any = rc::gen::weightedOneOf<std::int64_t>(
      {{1, between(0, 3)}, {6, near_boundary}, {3, of_any_magnitude}, {2, between(0, most)}});
  const auto clamped = rc::gen::map(any, [most](std::int64_t size) { return std::clamp<std::int64_t>(size, 0, most); });
  return pick("size", rc::gen::shrink(rc::gen::noShrink(clamped),
                                      [](std::int64_t size) { return rc::shrink::towards<std::int64_t>(size, 0); }));
}

// Sebastiano Vigna's SplitMix64.
std::uint64_t random_bits::operator()() {
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

void require(bool condition, const std::string& what, std::source_location where) {
  if (!condition)
    throw std::runtime_error(std::string(where.file_name()) + ":" + std::to_string(where.line()) + ": " + what);
}

void skip(const std::string& reason) { throw skipped{reason}; }

bool register_test(const char* suite, const char* name, bool is_property, void (*body)(), std::source_location where) {
  ::testing::RegisterTest(suite, name, nullptr, nullptr, where.file_name(), static_cast<int>(where.line()),
                          [=]() -> ::testing::Test* { return new registered_test(is_property, body); });
  return true;
}

}  // namespace lockstep::testing

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (const std::string reason = lockstep::testing::reason_to_skip_all(); !reason.empty()) {
    std::cout << "Skipped: " << reason << '\n';
    return 77;
  }
  return RUN_ALL_TESTS();
}
