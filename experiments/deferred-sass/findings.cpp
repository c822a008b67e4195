#include "deferred-sass/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "common/types.hpp"

namespace lockstep::experiments::deferred_sass_study {
namespace {

namespace sass = harness::sass;

// The kernel that reads an input of more than one tile. The input is the first pointer in its name.
const sass::kernel& main_kernel(const sass::binary& code, const std::string& type) {
  for (const sass::kernel& kernel : code.kernels) {
    if (kernel.short_name != "reduce_kernel" && kernel.short_name != "DeviceReduceKernel") continue;
    if (kernel.name.substr(0, kernel.name.find(" const*")).ends_with(", " + type_in_cpp(type))) return kernel;
  }
  throw std::runtime_error(fmt::format("{} has no reduce_kernel and no DeviceReduceKernel for {}", code.name, type));
}

void count_change(changes& found, const sass::kernel& base, const sass::kernel& kernel, sass::grade given) {
  ++found.kernels;
  if (given != sass::grade::identical) ++found.different;
  if (kernel.registers > base.registers) ++found.more_registers;
  if (kernel.occupancy && base.occupancy && kernel.occupancy->share < base.occupancy->share) ++found.lower_occupancy;
}

// The end of a sentence, such as "changes 3 of CUB's 4 kernels: 2 use more registers, and none loses occupancy".
std::string effect_on(const std::string& library, const changes& found) {
  if (found.different == 0) return fmt::format("leaves {}'s machine code identical", library);
  if (found.kernels == 1) {
    return fmt::format("changes {}'s kernel, which uses {} registers and {} occupancy", library,
                       found.more_registers > 0 ? "more" : "no more",
                       found.lower_occupancy > 0 ? "loses" : "keeps its");
  }
  const auto that_many = [](int count, const char* verb) {
    return fmt::format("{} {}{}", count == 0 ? "none" : std::to_string(count), verb, count > 1 ? "" : "s");
  };
  const std::string which = found.different < found.kernels
                                ? fmt::format("{} of {}'s {}", found.different, library, found.kernels)
                            : found.kernels == 2 ? fmt::format("both of {}'s", library)
                                                 : fmt::format("all {} of {}'s", found.kernels, library);
  return fmt::format("changes {} kernels: {} more registers, and {} occupancy", which,
                     that_many(found.more_registers, "use"), that_many(found.lower_occupancy, "lose"));
}

}  // namespace

void findings::add(const std::string& type, const std::string& architecture, std::span<const sass::binary> binaries) {
  std::map<std::string, std::vector<std::string>> registers;
  for (std::size_t i = 0; i < builds_.size(); ++i) {
    const build& one = builds_[i];
    const sass::kernel& kernel = main_kernel(binaries[i], type);
    const auto baseline = std::ranges::find_if(
        builds_, [&](const build& other) { return other.library == one.library && other.count == one.graded_against; });
    std::string grade = "-";
    if (baseline != builds_.end()) {
      const sass::kernel& base = main_kernel(binaries[baseline - builds_.begin()], type);
      const sass::grade given = sass::grade_of(base, kernel);
      grade = fmt::format("{}, against {}", name_of(given), one.graded_against);
      count_change(by_build_[i], base, kernel, given);
      if (one.count.starts_with("deferred")) count_change(of_deferring_[one.library], base, kernel, given);
    }
    const std::optional<sass::occupancy>& resident = kernel.occupancy;
    kernels_.lines.push_back({type, architecture, one.library, one.count, std::to_string(kernel.registers),
                              std::to_string(kernel.local_bytes), resident ? std::to_string(resident->block_size) : "-",
                              resident ? fmt::format("{:.0f}", 100 * resident->share) : "-",
                              std::to_string(kernel.instructions.size()), grade});
    registers[one.library].push_back(fmt::format("{} ({})", kernel.registers, one.count));
  }
  if (!register_sentences_.empty()) return;
  for (const auto& [library, counts] : registers) {
    register_sentences_.push_back(
        fmt::format("Registers of {}'s sum of {} on {}: {}.", library, type, architecture, fmt::join(counts, ", ")));
  }
}

std::string findings::overview() const {
  std::vector<std::string> sentences;
  for (const auto& [library, found] : of_deferring_) {
    const char* subject = sentences.empty() ? "Moving the count from the host to the device" : "The same move";
    sentences.push_back(fmt::format("{} {}.", subject, effect_on(library, found)));
  }
  for (const auto& [i, found] : by_build_) {
    if (builds_[i].graded_against != immediate_only) continue;
    sentences.push_back(
        fmt::format("Compiling in the support for such counts {}.", effect_on(builds_[i].library, found)));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

sass::findings findings::report() const {
  sass::findings made{.answer = {overview()}, .tables = {kernels_}};
  made.answer.insert(made.answer.end(), register_sentences_.begin(), register_sentences_.end());
  for (const auto& [i, found] : by_build_) {
    const build& one = builds_[i];
    if (one.graded_against == immediate_only) continue;
    made.answer.push_back(
        fmt::format("Going from {} to {} {}.", one.graded_against, one.count, effect_on(one.library, found)));
  }
  return made;
}

}  // namespace lockstep::experiments::deferred_sass_study
