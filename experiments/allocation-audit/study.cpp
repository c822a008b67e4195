// One sort, with four sources of its scratch: which CUDA calls each makes when it is timed, and what that costs.
#include <lockstep/harness/study.hpp>

#include <map>
#include <memory>

#include "common/copies/copies.hpp"
#include "common/rows.hpp"
#include "common/sorts/sorts.hpp"

namespace lockstep::experiments::allocation_audit_study {
namespace {

using block = std::shared_ptr<void>;

block allocate(std::size_t bytes) {
  void* memory = nullptr;
  harness::throw_on_error(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

// Keeps what it has allocated, by size. With one stream, a block may be handed out again while work on it is queued.
class caching_allocator {
 public:
  block operator()(std::size_t bytes) {
    const auto fitting = blocks_.lower_bound(bytes);
    return (fitting != blocks_.end() ? fitting : blocks_.emplace(bytes, allocate(bytes)).first)->second;
  }

 private:
  std::map<std::size_t, block> blocks_;
};

harness::variant with_given_scratch(const std::string& name, const sort_problem& problem) {
  return second_sort(name, keys_of(problem));
}

harness::variant with_default_pool(const std::string& name, const sort_problem& problem) {
  return second_sort_from_pool(name, keys_of(problem));
}

// Each row gets its own copy of the allocator.
template <class Allocator>
harness::variant with_allocator(const std::string& name, const sort_problem& problem, Allocator allocator) {
  const auto launch = [allocator,
                       sort = with_given_scratch(name, problem)](const harness::launch_context& context) mutable {
    const block scratch = allocator(sort.scratch_bytes);
    sort.launch({context.stream, scratch.get(), sort.scratch_bytes});
  };
  return {.name = name, .launch = launch};
}

const std::string per_call = "cudaMalloc per call";
const harness::variant_list<sort_problem> variants{
    {per_call, with_allocator<decltype(&allocate)>, allocate},
    {"caching allocator", with_allocator<caching_allocator>, caching_allocator{}},
    {"default pool", with_default_pool},
    {"caller's scratch", with_given_scratch}};

harness::trial set_up(harness::workspace& memory, sort_problem& problem) {
  harness::trial trial = set_up_sort(memory, problem);
  trial.timed_from_host = true;
  return trial;
}

harness::study make_study() {
  harness::study_of<sort_problem> study{.variants = variants,
                                        .set_up = set_up,
                                        .sampling = {.stop = harness::stopping::time, .processes = 3, .audit = true}};
  study.description = {
      .name = "allocation-audit",
      .question =
          "Which sources of a sort's scratch allocate or synchronise once they are warm, and what does that cost?",
      .notes = {"Times are the host's, from the call until the stream is idle. The keys are I32."},
      .axes = {"Items"},
      .figures = {{.title = "Time of a sort, with its allocation"}}};
  for (const std::string& name : variants.names()) {
    if (name == per_call) continue;
    study.description.comparisons.push_back({name, per_call, name});
    study.description.allocation_free.push_back(name);
  }
  for (const int power : {16, 18, 20, 22, 24}) {
    const sort_problem problem{.key = key_type_named("I32"), .items = 1 << power};
    study.rows.push_back({{power_of_two(power)}, problem.work(), problem});
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::allocation_audit_study
