// A study of memsets in which everything that can go wrong does. program_test.py runs it on the GPU.
#include <lockstep/harness/study.hpp>

#include <algorithm>

namespace lockstep::test {
namespace {

using harness::throw_on_error;

harness::trial set_up(harness::workspace& memory, const std::string& fault) {
  const std::size_t count = fault == "too large" ? std::size_t{1} << 50 : 1000;
  auto* output = memory.buffer<unsigned char>("output", count);

  const auto right = [=](const harness::launch_context& context) {
    throw_on_error(cudaMemsetAsync(output, 7, count, context.stream));
  };
  const auto suspect = [=](const harness::launch_context& context) {
    if (fault == "idle") return;
    if (fault == "refuses") throw_on_error(cudaErrorInvalidValue);
    right(context);
    if (fault == "synchronises" || fault == "may wait") throw_on_error(cudaStreamSynchronize(context.stream));
    if (void* more = nullptr; fault == "allocates") {
      throw_on_error(cudaMallocAsync(&more, count, context.stream));
      throw_on_error(cudaFreeAsync(more, context.stream));
    }
    if (fault == "trusts scratch") {
      // It would be right if the scratch kept what the other variant left.
      throw_on_error(cudaMemcpyAsync(output, context.scratch, count, cudaMemcpyDeviceToDevice, context.stream));
    }
  };
  const auto right_with_scratch = [=](const harness::launch_context& context) {
    right(context);
    throw_on_error(cudaMemsetAsync(context.scratch, 7, count, context.stream));
  };
  const auto check = [=, &memory]() -> std::optional<std::string> {
    if (std::ranges::count(memory.download(output, count), 7) == static_cast<std::ptrdiff_t>(count))
      return std::nullopt;
    return "not all sevens";
  };
  return {.variants = {{"right", right_with_scratch, count}, {"suspect", suspect, count}},
          .reset = [=](cudaStream_t stream) { throw_on_error(cudaMemsetAsync(output, 0, count, stream)); },
          .check = check,
          .timed_from_host = fault == "may wait" || fault == "allocates"};
}

harness::study make_study() {
  harness::study study{.description = {.name = "faults",
                                       .question = "Is each fault caught?",
                                       .axes = {"Fault"},
                                       .variants = {"right", "suspect"},
                                       .comparisons = {{"speed-up", "right", "suspect"}}}};
  for (const std::string fault :
       {"too large", "none", "idle", "refuses", "trusts scratch", "synchronises", "may wait", "allocates"}) {
    study.rows.push_back({.description = {.values = {fault}, .items = 1000},
                          .set_up = [fault](harness::workspace& memory) { return set_up(memory, fault); }});
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::test
