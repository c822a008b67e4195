// What a count on the device costs a sum's kernels, in registers, occupancy and instructions.
#include <lockstep/harness/study.hpp>
#include <lockstep/reduce/policy.cuh>

#include <fmt/core.h>

#include <algorithm>

#include "common/types.hpp"
#include "deferred-sass/findings.hpp"

namespace lockstep::experiments::deferred_sass_study {
namespace {

namespace sass = harness::sass;

constexpr std::string_view cub_source =
#include "deferred-sass/cub.cu.inc"
    ;
constexpr std::string_view lockstep_source =
#include "deferred-sass/lockstep.cu.inc"
    ;
constexpr const char* never_deferred_source =
#include "common/never_deferred.cuh.inc"
    ;

std::vector<build> every_build() {
  const auto immediate = [](int bits) { return fmt::format("#define COUNT_BITS {}\n", bits); };
  const auto deferred = [&](int bits) { return immediate(bits) + "#define COUNT_IS_DEFERRED\n"; };
  std::vector<build> builds{{"lockstep", immediate_only, immediate(32) + never_deferred_source},
                            {"lockstep", "immediate", immediate(32), immediate_only},
                            {"lockstep", "deferred 32-bit", deferred(32), "immediate"},
                            {"lockstep", "deferred 64-bit", deferred(64), "immediate"}};
  const std::array first_deferred{3, 5, 0}, version = peer_cccl().version;
  std::string older;
  if (version >= first_deferred && toolkit_cccl().version < first_deferred) {
    older = "immediate 32-bit of CCCL " + toolkit_cccl().name();
    builds.push_back({"CUB", older, immediate(32), "", &toolkit_cccl()});
  }
  for (const int bits : {32, 64}) {
    const std::string on_host = fmt::format("immediate {}-bit", bits);
    builds.push_back({"CUB", on_host, immediate(bits), bits == 32 ? older : ""});
    if (version >= first_deferred)
      builds.push_back({"CUB", fmt::format("deferred {}-bit", bits), deferred(bits), on_host});
  }
  return builds;
}

// All types go in one source, since most of the time to compile it goes to its headers.
harness::cuda_source source_of(const build& one, const std::vector<std::string>& types,
                               const std::string& architecture) {
  std::string name = fmt::format("{}-{}-{}", one.library, one.count, architecture);
  std::ranges::replace(name, ' ', '-');
  std::string text = fmt::format("{}{}", one.preamble, one.library == "CUB" ? cub_source : lockstep_source);
  for (const std::string& type : types) text += fmt::format("template struct sums<{}>;\n", type_in_cpp(type));
  return {.name = name, .text = text, .architecture = architecture, .include_folders = one.release->include_folders};
}

sass::findings read_sass(const sass::request& request) {
  const std::vector<build> builds = every_build();
  std::vector<std::string> types;
  for (const harness::row_description& row : request.rows) types.push_back(row.values[0]);

  std::vector<harness::cuda_source> sources;
  for (const std::string& architecture : request.architectures) {
    for (const build& one : builds) sources.push_back(source_of(one, types, architecture));
  }
  const std::vector<sass::binary> binaries = request.compile(sources);

  findings found(builds);
  for (const std::string& type : types) {
    for (std::size_t i = 0; i < request.architectures.size(); ++i)
      found.add(type, request.architectures[i], std::span(binaries).subspan(i * builds.size(), builds.size()));
  }
  sass::findings report = found.report();
  const bool has_deferred = builds.back().count.starts_with("deferred");
  report.answer.push_back(fmt::format("CUB is from CCCL {}{}.", peer_cccl().name(),
                                      has_deferred ? "" : ", and its deferred counts need 3.5"));
  return report;
}

harness::study make_study() {
  harness::study study{
      .description =
          {.name = "deferred-sass",
           .question = "What does it cost a sum's kernel, in registers and occupancy, to read its item count from "
                       "device memory?",
           .notes =
               {"The sums are run_to_run. Occupancy is at the kernel's launch bound, without dynamic shared memory.",
                fmt::format("lockstep launches {} blocks of {} threads for each multiprocessor, so it would not use a "
                            "higher occupancy.",
                            reduce_policy{}.blocks_per_multiprocessor, reduce_policy{}.threads),
                "lockstep has one kernel for immediate and deferred counts. The study also builds it with the code for "
                "the latter taken out, as \"immediate only\". CUB has no such switch, so its immediate kernel is set "
                "beside that of the toolkit's older release, which may differ for other reasons."},
           .axes = {"Type"}},
      .read_sass = read_sass};
  for (const std::string type : {"I32", "I64", "F32", "F64"}) {
    study.rows.push_back({.description = {.values = {type}}, .quick = type == "I32"});
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::deferred_sass_study
