// Our sort with inline-PTX shuffles and with libcu++'s: the machine code of each kernel, and then the times.
#include <lockstep/harness/study.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "report/findings.hpp"
#include "report/numbers.hpp"
#include "sass/read.hpp"
#include "sass_studies.hpp"
#include "sorts/sorts.hpp"
#include "support/parallel.hpp"
#include "support/strings.hpp"

namespace lockstep::experiments::shuffle_sass_study {
namespace {

namespace sass = detail::sass;
using words = std::vector<std::string>;

const std::string name = "shuffle-sass";
const words ways{"inline PTX", "warp_shuffle"};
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
detail::cached_source sort_of(const std::string& key, std::size_t way, const std::string& architecture, bool is_timed) {
  const std::string text = fmt::format("#define FIRST_KEY {}\n#define LAST_KEY {}\n#define {}\n{}{}", type_in_cpp(key),
                                       type_in_cpp(keys_built_with(key).back()),
                                       way == 0 ? "INLINE_PTX" : "WARP_SHUFFLE", shuffles_source, sort_source);
  return peer_cccl().source(fmt::format("{}-{}-{}", key, way == 0 ? "ptx" : "warp_shuffle", architecture), text,
                            is_timed ? detail::product::shared_library : detail::product::cubin, architecture);
}

std::size_t shuffles_in(const sass::kernel* kernel) {
  const auto is_shuffle = [](const sass::instruction& one) { return one.text.find("SHFL.") != std::string::npos; };
  return kernel == nullptr ? 0 : std::ranges::count_if(kernel->code, is_shuffle);
}

std::string figure_text(const sass::kernel_pair& pair, auto figure) {
  const auto text = [&](const sass::kernel* kernel) {
    return kernel != nullptr ? std::to_string(figure(*kernel)) : "-";
  };
  return text(pair.ref) == text(pair.cmp) ? text(pair.ref) : text(pair.ref) + " to " + text(pair.cmp);
}

using grade_counts = std::map<sass::grade, int>;

std::string grades_in_words(const auto& counts) {
  std::vector<std::string> parts;
  for (const auto& [given, count] : counts)
    parts.push_back(fmt::format("{} {}", detail::count_of(count, "is", "are"), name_of(given)));
  return parts.empty() ? "there are none" : detail::in_a_sentence(parts);
}

detail::code_report examine(const detail::sass_study_request& request) {
  words keys;
  for (const harness::row_description& row : request.rows) {
    if (keys.empty() || keys.back() != row.values[0]) keys.push_back(row.values[0]);
  }
  if (request.is_whole) keys.insert(keys.end(), other_keys.begin(), other_keys.end());

  std::vector<detail::cached_source> sources;
  for (const std::string& key : keys) {
    for (const std::string& architecture : request.architectures) {
      const bool is_timed = architecture == request.timed_on && std::ranges::count(timed_keys, key) > 0;
      for (std::size_t way = 0; way < ways.size(); ++way) sources.push_back(sort_of(key, way, architecture, is_timed));
    }
  }
  const std::vector<sass::binary> codes = sass::read_binaries(request.build(sources));
  std::vector<sass::comparison> comparisons(codes.size() / 2);
  detail::in_parallel(comparisons.size(),
                      [&](std::size_t i) { comparisons[i] = sass::compare(codes[2 * i], codes[2 * i + 1]); });

  detail::table by_key{.title = "Grades, from inline PTX to warp_shuffle", .header = {"Key"}};
  by_key.header.insert(by_key.header.end(), request.architectures.begin(), request.architectures.end());
  detail::table kernels{.title = "Each kernel",
                        .header = {"Key", "Architecture", "Kernel", "Grade", "Shuffles", "Instructions", "Registers"}};
  std::map<std::string, grade_counts> with_shuffles, without;
  auto compared = comparisons.begin();
  words every_key;
  for (const std::string& first : keys) {
    const std::string key = detail::join(keys_built_with(first), ", ");
    every_key.push_back(key);
    by_key.lines.push_back({key});
    for (const std::string& architecture : request.architectures) {
      grade_counts counts;
      for (const sass::kernel_pair& pair : (compared++)->pairs) {
        ++counts[pair.result.given];
        ++(shuffles_in(pair.ref) + shuffles_in(pair.cmp) > 0 ? with_shuffles
                                                             : without)[architecture][pair.result.given];
        kernels.lines.push_back({key, architecture, short_name(pair.newest()), name_of(pair.result.given),
                                 figure_text(pair, [](const sass::kernel& kernel) { return shuffles_in(&kernel); }),
                                 figure_text(pair, [](const sass::kernel& kernel) { return kernel.code.size(); }),
                                 figure_text(pair, [](const sass::kernel& kernel) {
                                   return kernel.usage.value_or(sass::resources{}).registers;
                                 })});
      }
      by_key.lines.back().push_back(detail::counts_text(counts));
    }
  }

  detail::code_report report{.tables = {by_key, kernels}};
  for (const std::string& architecture : request.architectures) {
    report.answer.push_back(fmt::format("Of the kernels that shuffle, for {} on {}, {}. Of the others, {}.",
                                        request.is_whole ? "every type of key" : detail::in_a_sentence(every_key),
                                        architecture, grades_in_words(with_shuffles[architecture]),
                                        grades_in_words(without[architecture])));
  }
  report.answer.push_back(fmt::format("The warp_shuffle is the one in CCCL {}.", peer_cccl().name()));
  return report;
}

harness::trial set_up(harness::workspace& memory, const std::string& key, std::int32_t items) {
  static const std::string architecture = detail::gpu_architecture().value_or("");
  sort_problem problem{.key = key_type_named(key), .items = items, .capacity = items};
  harness::trial trial = set_up_sort(memory, problem, key_data::random_bits, 1);
  for (std::size_t way = 0; way < ways.size(); ++way) {
    using sort_function = void(const void*, void*, std::int32_t, void*, std::size_t&, cudaStream_t);
    const detail::shared_library built(detail::path_in_cache(sort_of(key, way, architecture, true)));
    auto* sort = built.function<sort_function*()>("lockstep_first_sort")();
    std::size_t needed = 0;
    sort(problem.keys, problem.sorted_keys, items, nullptr, needed, nullptr);
    const auto launch = [=](harness::launch_context on) {
      sort(problem.keys, problem.sorted_keys, items, on.scratch, on.scratch_bytes, on.stream);
    };
    trial.variants.push_back({.name = ways[way], .launch = launch, .scratch_bytes = needed});
  }
  return trial;
}

harness::study make_study() {
  harness::study study{
      .description =
          {.name = name,
           .question = "Does our sort change when cuda::device::warp_shuffle takes the place of inline PTX?",
           .notes = {"CUB made this change in NVIDIA/cccl pull request 8395, found the same SASS, and still saw "
                     "its timings differ.",
                     "Both builds replace the library's shuffle intrinsics from outside. The keys are random "
                     "bits. NVBench's rules judge processes that time one build alone."},
           .axes = {"Key", "Items"},
           .variants = ways,
           .comparisons = {{"warp_shuffle", ways[0], ways[1]}}},
      .sampling = {.processes = 5, .most_processes = 5, .runs_alone = 2}};
  for (const std::string& key : timed_keys) {
    for (const int power : {12, 16, 20, 24}) {
      const std::int32_t items = 1 << power;
      study.rows.push_back(
          {.description = {.values = {key, fmt::format("2^{}", power)},
                           .items = items,
                           .bytes = 2 * std::int64_t{items} * static_cast<std::int64_t>(key_type_named(key).bytes)},
           .set_up = [=](harness::workspace& memory) { return set_up(memory, key, items); },
           .quick = key == "I32"});
    }
  }
  detail::sass_studies()[name] = examine;
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::shuffle_sass_study
