#include "cases.hpp"

#include <stdexcept>

#include <lockstep/testing/property.hpp>

namespace lockstep::detail::testing {
namespace {

struct skipped {
  std::string reason;
};

constinit const case_input* running_input = nullptr;
constinit bool is_property_running = false;

std::int64_t request_value(const draw_request& request) {
  const std::string draw = "the draw of \"" + request.name + "\"";
  if (!is_property_running) throw std::logic_error(draw + " is outside a PROPERTY");
  if (request.low > request.high) {
    throw std::logic_error(draw + " has no value from " + std::to_string(request.low) + " to " +
                           std::to_string(request.high));
  }
  if (request.is_size && (request.low < 0 || request.high > std::int64_t{1} << 60))
    throw std::logic_error(draw + " is of a size, which must lie from 0 to 2^60");
  return running_input->draw(request);
}

}  // namespace

std::vector<registered_test>& all_tests() {
  static std::vector<registered_test> tests;
  return tests;
}

outcome run_here(const backend& device, std::size_t test, std::uint64_t seed, const case_input& input) {
  running_input = &input;
  is_property_running = all_tests()[test].is_property;
  outcome result;
  try {
    if (device.prepare_case != nullptr) device.prepare_case(seed);
    all_tests()[test].body();
    if (device.finish_case != nullptr) device.finish_case();
  } catch (const skipped& skip) {
    result = {verdict::skipped, skip.reason};
  } catch (const std::exception& error) {
    result = {verdict::failed, error.what()};
  }
  running_input = nullptr;
  is_property_running = false;
  return result;
}

}  // namespace lockstep::detail::testing

namespace lockstep::testing {

std::int64_t draw(const char* name, std::int64_t low, std::int64_t high) {
  return detail::testing::request_value({name, low, high});
}

std::int64_t draw_size(const char* name, std::int64_t low, std::int64_t high,
                       const std::vector<std::int64_t>& boundaries) {
  return detail::testing::request_value({name, low, high, true, boundaries});
}

void show(const char* name, const std::string& text) {
  if (detail::testing::running_input != nullptr) detail::testing::running_input->show(name + (" = " + text));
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

void skip(const std::string& reason) { throw detail::testing::skipped{reason}; }

bool register_test(const char* suite, const char* name, bool is_property, void (*body)(), std::source_location where) {
  detail::testing::all_tests().push_back({suite, name, is_property, body, where});
  return true;
}

}  // namespace lockstep::testing
