// lockstep's sort with inline-PTX shuffles and with libcu++'s: the machine code of each kernel, and then the times.
#include <lockstep/harness/study.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <map>

#include "common/cccl.hpp"
#include "common/rows.hpp"
#include "common/sorts/sorts.hpp"
#include "common/types.hpp"

namespace lockstep::experiments::shuffle_sass_study {
namespace {

namespace sass = harness::sass;
using words = std::vector<std::string>;

// How a build does its shuffles.
struct shuffle_form {
  std::string name;
  std::string macro;  // for shuffles.cuh
  std::string label;  // in the binary's file name
};
const shuffle_form inline_ptx{"inline PTX", "INLINE_PTX", "ptx"},
    warp_shuffle{"warp_shuffle", "WARP_SHUFFLE", "warp_shuffle"};

const words timed_keys{"I8", "I16", "I32", "I64", "I128", "F32", "F64"};
const words other_keys{"bool", "F16", "BF16"};

// Unsigned keys share the signed ones' kernels, so one build has both.
words keys_built_with(const std::string& key) { return key[0] == 'I' ? words{key, "U" + key.substr(1)} : words{key}; }

constexpr std::string_view shuffles_source =
#include "shuffle-sass/shuffles.cuh.inc"
    ;
constexpr std::string_view sort_source =
#include "shuffle-sass/sort.cu.inc"
    ;

// Only a build that is timed needs its host code.
harness::cuda_source sort_of(const std::string& key, const shuffle_form& form, const std::string& architecture,
                             bool is_timed) {
  return {.name = fmt::format("{}-{}-{}", key, form.label, architecture),
          .text = fmt::format("#define FIRST_KEY {}\n#define LAST_KEY {}\n#define {}\n{}{}", type_in_cpp(key),
                              type_in_cpp(keys_built_with(key).back()), form.macro, shuffles_source, sort_source),
          .architecture = architecture,
          .include_folders = peer_cccl().include_folders,
          .has_host_code = is_timed};
}

std::size_t shuffles_in(const sass::kernel& kernel) {
  return std::ranges::count_if(kernel.instructions,
                               [](const std::string& text) { return text.find("SHFL.") != std::string::npos; });
}

// Such as "32", or "32 to 40" where the two kernels differ.
std::string before_and_after(const sass::kernel_pair& pair, auto figure) {
  const auto text = [&](const std::optional<sass::kernel>& kernel) {
    return kernel ? std::to_string(figure(*kernel)) : "-";
  };
  return text(pair.ref) == text(pair.cmp) ? text(pair.ref) : text(pair.ref) + " to " + text(pair.cmp);
}

using grade_counts = std::map<sass::grade, int>;

// Such as "3 identical, 1 changed".
std::string counts_text(const grade_counts& counts) {
  words parts;
  for (const auto& [given, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(given)));
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

// Such as "a, b and c".
std::string listed(const words& parts) {
  if (parts.size() == 1) return parts[0];
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

// Such as "3 are identical and 1 is changed".
std::string counts_clause(const grade_counts& counts) {
  words parts;
  for (const auto& [given, count] : counts)
    parts.push_back(fmt::format("{} {} {}", count, count == 1 ? "is" : "are", name_of(given)));
  return parts.empty() ? "there are none" : listed(parts);
}

// Compiles both forms for each key and architecture, in that order, and compares them.
std::vector<std::vector<sass::kernel_pair>> compare_builds(const sass::request& request, const words& keys) {
  std::vector<harness::cuda_source> sources;
  for (const std::string& key : keys) {
    for (const std::string& architecture : request.architectures) {
      const bool is_timed = architecture == request.timed_architecture && std::ranges::count(timed_keys, key) > 0;
      for (const shuffle_form& form : {inline_ptx, warp_shuffle})
        sources.push_back(sort_of(key, form, architecture, is_timed));
    }
  }
  const std::vector<sass::binary> binaries = request.compile(sources);

  // Grading a sort's kernels takes a while, so the pairs are graded side by side.
  std::vector<std::future<std::vector<sass::kernel_pair>>> pending;
  for (std::size_t i = 0; i < binaries.size(); i += 2)
    pending.push_back(
        std::async(std::launch::async, sass::compare, std::cref(binaries[i]), std::cref(binaries[i + 1])));
  std::vector<std::vector<sass::kernel_pair>> compared;
  for (auto& each : pending) compared.push_back(each.get());
  return compared;
}

sass::findings read_sass(const sass::request& request) {
  words keys;
  for (const harness::row_description& row : request.rows) {
    if (keys.empty() || keys.back() != row.values[0]) keys.push_back(row.values[0]);
  }
  if (request.has_every_row) keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  const std::vector<std::vector<sass::kernel_pair>> comparisons = compare_builds(request, keys);

  harness::table by_key{.title = "Grades, from inline PTX to warp_shuffle", .header = {"Key"}};
  by_key.header.insert(by_key.header.end(), request.architectures.begin(), request.architectures.end());
  harness::table kernels{.title = "Each kernel",
                         .header = {"Key", "Architecture", "Kernel", "Grade", "Shuffles", "Instructions", "Registers"}};
  std::map<std::string, grade_counts> with_shuffles, without;  // by architecture
  auto compared = comparisons.begin();
  words every_key;
  for (const std::string& first : keys) {
    const std::string key = fmt::format("{}", fmt::join(keys_built_with(first), ", "));
    for (const std::string& name : keys_built_with(first)) every_key.push_back(name);
    by_key.lines.push_back({key});
    for (const std::string& architecture : request.architectures) {
      grade_counts counts;
      for (const sass::kernel_pair& pair : *compared++) {
        const std::string shuffles = before_and_after(pair, shuffles_in);
        const bool has_shuffles = (pair.ref && shuffles_in(*pair.ref) > 0) || (pair.cmp && shuffles_in(*pair.cmp) > 0);
        ++counts[pair.grade];
        ++(has_shuffles ? with_shuffles : without)[architecture][pair.grade];
        kernels.lines.push_back(
            {key, architecture, (pair.cmp ? pair.cmp : pair.ref)->short_name, name_of(pair.grade), shuffles,
             before_and_after(pair, [](const sass::kernel& kernel) { return kernel.instructions.size(); }),
             before_and_after(pair, [](const sass::kernel& kernel) { return kernel.registers; })});
      }
      by_key.lines.back().push_back(counts_text(counts));
    }
  }

  sass::findings report{.tables = {by_key, kernels}};
  const std::string which_keys = request.has_every_row ? "every type of key" : listed(every_key) + " keys";
  for (const std::string& architecture : request.architectures) {
    report.answer.push_back(fmt::format("Of the kernels that shuffle, for {} on {}, {}. Of the others, {}.", which_keys,
                                        architecture, counts_clause(with_shuffles[architecture]),
                                        counts_clause(without[architecture])));
  }
  report.answer.push_back(fmt::format("warp_shuffle is from CCCL {}.", peer_cccl().name()));
  return report;
}

struct problem : sort_problem {
  std::string key_name;
};

harness::variant compiled_sort(const std::string& name, const problem& row, const shuffle_form& form) {
  static const std::string architecture = harness::gpu_architecture().value_or("");
  using sort_function = cudaError_t(const void*, void*, std::int32_t, void*, std::size_t&, cudaStream_t);
  const harness::cuda_source source = sort_of(row.key_name, form, architecture, true);
  sort_function* sort = harness::load_function<sort_function*()>(source, "lockstep_first_sort")();
  return harness::two_phase(name, std::bind_front(sort, row.keys, row.sorted_keys, row.items));
}

harness::study make_study() {
  harness::study_of<problem> study{
      .variants = {{inline_ptx.name, compiled_sort, inline_ptx}, {warp_shuffle.name, compiled_sort, warp_shuffle}},
      .set_up = set_up_sort,
      .sampling = {.processes = 5, .most_processes = 5, .runs_alone = 2},
      .read_sass = read_sass};
  study.description = {
      .name = "shuffle-sass",
      .question = "Does lockstep's sort change when cuda::device::warp_shuffle takes the place of inline PTX?",
      .notes = {"CUB made this change in NVIDIA/cccl pull request 8395, found the same SASS, and still saw its timings "
                "differ.",
                "Both builds replace the library's shuffle intrinsics with macros. The keys are random bits. NVBench's "
                "rules "
                "judge processes that time one build alone."},
      .axes = {"Key", "Items"},
      .comparisons = {{warp_shuffle.name, inline_ptx.name, warp_shuffle.name}}};
  for (const std::string& key : timed_keys) {
    for (const int power : {12, 16, 20, 24}) {
      const sort_problem sort{.key = key_type_named(key), .items = 1 << power};
      study.rows.push_back(
          {.values = {key, power_of_two(power)}, .work = sort.work(), .problem = {sort, key}, .quick = key == "I32"});
    }
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::shuffle_sass_study
