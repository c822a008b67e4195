#include "sass/for_studies.hpp"

#include <stdexcept>
#include <utility>

#include "sass/compare.hpp"
#include "sass/names.hpp"
#include "sass/occupancy.hpp"

namespace lockstep::detail::sass {
namespace {

// The result keeps the whole binary alive.
harness::sass::kernel public_kernel(const std::shared_ptr<const binary>& home, const kernel& read) {
  const std::string qualified = template_name(read.name);
  const resources usage = read.usage.value_or(resources{});
  harness::sass::kernel made{.name = read.name,
                             .short_name = qualified.substr(qualified.rfind(':') + 1),
                             .registers = usage.registers,
                             .shared_bytes = usage.shared_bytes,
                             .local_bytes = usage.local_bytes,
                             .parsed = {home, &read}};
  for (const instruction& one : read.code) made.instructions.push_back(one.text);
  if (const std::optional<occupancy> resident = occupancy_of(read))
    made.occupancy = {resident->block_size, resident->share()};
  return made;
}

const auto& parsed_form(const auto& given) {
  if (!given.parsed) throw std::invalid_argument('"' + given.name + "\" did not come from a request's compile");
  return *given.parsed;
}

}  // namespace

harness::sass::binary for_studies(binary read) {
  const auto home = std::make_shared<const binary>(std::move(read));
  harness::sass::binary made{.name = home->name, .parsed = home};
  for (const kernel& one : home->kernels) made.kernels.push_back(public_kernel(home, one));
  return made;
}

}  // namespace lockstep::detail::sass

namespace lockstep::harness::sass {

namespace own = detail::sass;

grade grade_of(const kernel& ref, const kernel& cmp) {
  return own::grade_pair(own::parsed_form(ref), own::parsed_form(cmp)).given;
}

std::vector<kernel_pair> compare(const binary& ref, const binary& cmp) {
  std::vector<kernel_pair> pairs;
  for (const own::kernel_pair& found : own::compare(own::parsed_form(ref), own::parsed_form(cmp)).pairs) {
    kernel_pair& pair = pairs.emplace_back();
    if (found.ref != nullptr) pair.ref = own::public_kernel(ref.parsed, *found.ref);
    if (found.cmp != nullptr) pair.cmp = own::public_kernel(cmp.parsed, *found.cmp);
    pair.grade = found.result.given;
  }
  return pairs;
}

}  // namespace lockstep::harness::sass
