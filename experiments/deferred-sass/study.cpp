// What a count on the device costs a sum's kernels, in registers, occupancy and instructions.
#include <lockstep/harness/study.hpp>
#include <lockstep/reduce/policy.cuh>

#include <fmt/core.h>

#include <algorithm>

#include "sass/occupancy.hpp"
#include "sass/read.hpp"
#include "sass_studies.hpp"
#include "support/strings.hpp"

namespace lockstep::experiments::deferred_sass_study {
namespace {

namespace sass = detail::sass;
using words = std::vector<std::string>;

const std::string name = "deferred-sass";

constexpr std::string_view cub_source =
#include "deferred-sass/cub.cu.inc"
    ;
constexpr std::string_view lockstep_source =
#include "deferred-sass/lockstep.cu.inc"
    ;

struct form {
  std::string library;
  std::string count;
  std::string macros;
  std::string graded_against;  // another count of this library, or empty
  const cccl* release = &peer_cccl();
};

std::vector<form> forms_of_sums() {
  const auto macros = [](int bits, const char* kind = "COUNT_IS_IMMEDIATE") {
    return fmt::format("#define COUNT_BITS {}\n#define {}\n", bits, kind);
  };
  const std::string unsupported = "immediate only";
  std::vector<form> forms{{"lockstep", unsupported, macros(32, "NEVER_DEFERRED")},
                          {"lockstep", "immediate", macros(32), unsupported},
                          {"lockstep", "deferred 32-bit", macros(32, "COUNT_IS_DEFERRED"), "immediate"},
                          {"lockstep", "deferred 64-bit", macros(64, "COUNT_IS_DEFERRED"), "immediate"}};
  const std::array first_deferred{3, 5, 0}, version = peer_cccl().version;
  std::string before;
  if (version >= first_deferred && toolkit_cccl().version < first_deferred) {
    before = "immediate 32-bit of CCCL " + toolkit_cccl().name();
    forms.push_back({"CUB", before, macros(32), "", &toolkit_cccl()});
  }
  for (const int bits : {32, 64}) {
    const std::string immediate = fmt::format("immediate {}-bit", bits);
    forms.push_back({"CUB", immediate, macros(bits), bits == 32 ? before : ""});
    if (version < first_deferred) continue;
    forms.push_back({"CUB", fmt::format("deferred {}-bit", bits), macros(bits, "COUNT_IS_DEFERRED"), immediate});
  }
  return forms;
}

// The one that reads the input when there is more than a tile of it. The input is the first pointer in its name.
const sass::kernel& main_kernel(const sass::binary& code, const std::string& type) {
  for (const sass::kernel& kernel : code.kernels) {
    if (short_name(kernel) != "reduce_kernel" && short_name(kernel) != "DeviceReduceKernel") continue;
    if (kernel.name.substr(0, kernel.name.find(" const*")).ends_with(", " + type_in_cpp(type))) return kernel;
  }
  throw std::runtime_error(fmt::format("{} has no reduce_kernel and no DeviceReduceKernel for {}", code.name, type));
}

class findings {
 public:
  explicit findings(const std::vector<form>& forms) : forms_(forms) {}

  // One binary for each form.
  void add(const std::string& type, const std::string& architecture, std::span<const sass::binary> codes) {
    std::map<std::string, words> registers;
    for (std::size_t i = 0; i < forms_.size(); ++i) {
      const form& one = forms_[i];
      const sass::kernel& kernel = main_kernel(codes[i], type);
      const std::optional<sass::occupancy> resident = sass::occupancy_of(kernel);
      const sass::resources usage = kernel.usage.value_or(sass::resources{});
      std::string grade = "-";
      for (std::size_t other = 0; other < i; ++other) {
        if (forms_[other].library != one.library || forms_[other].count != one.graded_against) continue;
        const sass::kernel& base = main_kernel(codes[other], type);
        const sass::grade given = sass::grade_pair(base, kernel).given;
        grade = fmt::format("{}, against {}", name_of(given), one.graded_against);
        ++tallies_[i].kernels;
        if (given != sass::grade::identical) ++tallies_[i].different;
        if (usage.registers > base.usage.value_or(sass::resources{}).registers) ++tallies_[i].more_registers;
        const std::optional<sass::occupancy> of_base = sass::occupancy_of(base);
        if (resident && of_base && resident->share() < of_base->share()) ++tallies_[i].lower_occupancy;
      }
      kernels_.lines.push_back(
          {type, architecture, one.library, one.count, std::to_string(usage.registers),
           std::to_string(usage.local_bytes), resident ? std::to_string(resident->block_size) : "-",
           resident ? fmt::format("{:.0f}", 100 * resident->share()) : "-", std::to_string(kernel.code.size()), grade});
      registers[one.library].push_back(fmt::format("{} as {}", usage.registers, one.count));
    }
    if (!answer_.empty()) return;
    for (const auto& [library, counts] : registers) {
      answer_.push_back(fmt::format("{}'s sum of {} on {} needs this many registers: {}.", library, type, architecture,
                                    detail::join(counts, "; ")));
    }
  }

  [[nodiscard]] detail::code_report report() const {
    detail::code_report made{.answer = {cost_of_deferring()}, .tables = {kernels_}};
    made.answer.insert(made.answer.end(), answer_.begin(), answer_.end());
    for (const auto& [i, found] : tallies_) {
      made.answer.push_back(fmt::format("From {} to {}, {}.", forms_[i].graded_against, forms_[i].count,
                                        changes_in(forms_[i].library, found)));
    }
    return made;
  }

 private:
  struct tally {
    int kernels = 0;
    int different = 0;
    int more_registers = 0;
    int lower_occupancy = 0;
  };

  static std::string changes_in(const std::string& library, const tally& found) {
    if (found.different == 0) return fmt::format("{}'s machine code stays identical", library);
    const auto some = [](int count) { return count == 0 ? "none" : std::to_string(count); };
    return fmt::format("{}'s machine code changes in {} of {}, with more registers in {} and lower occupancy in {}",
                       library, found.different, detail::count_of(found.kernels, "kernel", "kernels"),
                       some(found.more_registers), some(found.lower_occupancy));
  }

  [[nodiscard]] std::string cost_of_deferring() const {
    std::map<std::string, tally> by_library;
    for (const auto& [i, found] : tallies_) {
      if (!forms_[i].count.starts_with("deferred")) continue;
      tally& sum = by_library[forms_[i].library];
      sum.kernels += found.kernels;
      sum.different += found.different;
      sum.more_registers += found.more_registers;
      sum.lower_occupancy += found.lower_occupancy;
    }
    words clauses;
    for (const auto& [library, sum] : by_library) clauses.push_back(changes_in(library, sum));
    return "When the count moves to the device, " + detail::join(clauses, ", while ") + ".";
  }

  const std::vector<form>& forms_;
  words answer_;
  std::map<std::size_t, tally> tallies_;  // by form
  detail::table kernels_{.title = "The kernel that reads the input",
                         .header = {"Type", "Architecture", "Library", "Count", "Registers", "Local bytes", "Threads",
                                    "Occupancy, %", "Instructions", "Grade"}};
};

detail::code_report examine(const detail::sass_study_request& request) {
  const std::vector<form> forms = forms_of_sums();
  words types;
  std::string instances;
  for (const harness::row_description& row : request.rows) {
    types.push_back(row.values[0]);
    instances += fmt::format("template struct sums<{}>;\n", type_in_cpp(types.back()));
  }

  // All types in one file, since most of the time to compile it goes to its headers.
  std::vector<detail::cached_source> sources;
  for (const std::string& architecture : request.architectures) {
    for (const form& one : forms) {
      std::string label = fmt::format("{}-{}-{}", one.library, one.count, architecture);
      std::ranges::replace(label, ' ', '-');
      const std::string text =
          fmt::format("{}{}{}", one.macros, one.library == "CUB" ? cub_source : lockstep_source, instances);
      sources.push_back(one.release->source(label, text, detail::product::cubin, architecture));
    }
  }
  const std::vector<sass::binary> codes = sass::read_binaries(request.build(sources));

  findings found(forms);
  for (const std::string& type : types) {
    for (std::size_t i = 0; i < request.architectures.size(); ++i) {
      found.add(type, request.architectures[i], std::span(codes).subspan(i * forms.size(), forms.size()));
    }
  }
  detail::code_report report = found.report();
  const bool has_deferred = forms.back().count.starts_with("deferred");
  report.answer.push_back(fmt::format("The CUB is the one in CCCL {}{}.", peer_cccl().name(),
                                      has_deferred ? "" : ", and its deferred counts need 3.5"));
  return report;
}

harness::study make_study() {
  harness::study study{
      .description = {
          .name = name,
          .question = "What does a count on the device cost a sum's kernel, and does the immediate one pay for it too?",
          .notes =
              {"The sums are run_to_run. Occupancy is at the kernel's launch bound, without dynamic shared memory.",
               fmt::format("lockstep launches {} blocks of {} threads for each multiprocessor, so room for more gains "
                           "it nothing.",
                           reduce_policy{}.blocks_per_multiprocessor, reduce_policy{}.threads),
               "lockstep has one kernel for immediate and deferred counts. The study also builds it with the code for "
               "the latter taken out, as \"immediate only\". CUB has no such switch, so its immediate kernel is set "
               "beside that of the toolkit's older release, which may differ for other reasons."},
          .axes = {"Type"}}};
  for (const std::string type : {"I32", "I64", "F32", "F64"}) {
    study.rows.push_back({.description = {.values = {type}}, .quick = type == "I32"});
  }
  detail::sass_studies()[name] = examine;
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::deferred_sass_study
