// One sort, with four sources of its scratch: what each asks of CUDA in a timed call, and what that costs.
#include <lockstep/harness/study.hpp>

#include <fmt/core.h>

#include <map>
#include <memory>

#include "copies/copies.hpp"
#include "sorts/sorts.hpp"

namespace lockstep::experiments::allocation_audit_study {
namespace {

const std::string per_call = "cudaMalloc per call";
const std::string caching = "caching allocator";
const std::string pool = "default pool";
const std::string given = "caller's scratch";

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

harness::variant with_scratch_from(auto allocator, const std::string& name, const harness::variant& sort) {
  const auto launch = [=](const harness::launch_context& context) mutable {
    const block scratch = allocator(sort.scratch_bytes);
    sort.launch({context.stream, scratch.get(), sort.scratch_bytes});
  };
  return {.name = name, .launch = launch};
}

harness::trial set_up(harness::workspace& memory, std::int32_t items) {
  sort_problem problem{.key = key_type_named("I32"), .items = items, .capacity = items};
  harness::trial trial = set_up_sort(memory, problem, key_data::random_bits, 1);
  const integer_problem keys{static_cast<const std::int32_t*>(problem.keys),
                             static_cast<std::int32_t*>(problem.sorted_keys), items};
  const harness::variant sort = second_sort(given, keys);
  trial.variants = {with_scratch_from(allocate, per_call, sort), with_scratch_from(caching_allocator{}, caching, sort),
                    second_sort_from_pool(pool, keys), sort};
  trial.timed_from_host = true;
  return trial;
}

harness::study make_study() {
  harness::study study{
      .description =
          {.name = "allocation-audit",
           .question =
               "Which sources of a sort's scratch allocate or synchronise once they are warm, and what does that cost?",
           .notes = {"Times are the host's, from the call until the stream is idle. The keys are I32."},
           .axes = {"Items"},
           .variants = {per_call, caching, pool, given},
           .comparisons = {{caching, per_call, caching}, {pool, per_call, pool}, {given, per_call, given}},
           .figures = {{.title = "Time of a sort, with its allocation"}},
           .allocation_free = {caching, pool, given}},
      .sampling = {.stop = harness::stopping::time, .processes = 3, .audit = true}};
  for (const int power : {16, 18, 20, 22, 24}) {
    const std::int32_t items = 1 << power;
    study.rows.push_back(
        {.description = {.values = {fmt::format("2^{}", power)}, .items = items, .bytes = 8 * std::int64_t{items}},
         .set_up = [items](harness::workspace& memory) { return set_up(memory, items); }});
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::allocation_audit_study
