// A whole chain with a count on the device, against the two ways to run it with CUB.
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/workloads.hpp>
#include <lockstep/reference/reduce.hpp>
#include <lockstep/reference/select.hpp>
#include <lockstep/reference/sort.hpp>
#include <lockstep/reference/transform.hpp>

#include <fmt/core.h>

#include <memory>
#include <random>
#include <utility>

#include "pipeline/chains.hpp"
#include "sums/sums.hpp"

namespace lockstep::experiments::pipeline_study {
namespace {

using harness::throw_on_error;
using words = std::vector<std::uint32_t>;

const std::string synchronising = "CUB, synchronising", padded = "CUB, padded graph", ours = "lockstep graph";
const std::pair<std::string, double> shares[] = {{"1%", 0.01}, {"50%", 0.5}};

// Launches take these in turn, so no replay has the count of the one before it.
constexpr std::size_t data_sets = 5;

// A graph keeps the addresses that it was captured with, so the chains have a scratch of the study's.
harness::variant captured(const std::string& name, const chain& steps, const harness::launch_context& context) {
  cudaGraph_t graph = nullptr;
  throw_on_error(cudaStreamBeginCapture(context.stream, cudaStreamCaptureModeGlobal));
  steps.enqueue(context);
  throw_on_error(cudaStreamEndCapture(context.stream, &graph));
  const std::shared_ptr<CUgraph_st> recorded(graph, cudaGraphDestroy);
  cudaGraphExec_t instance = nullptr;
  throw_on_error(cudaGraphInstantiate(&instance, graph));
  const std::shared_ptr<CUgraphExec_st> executable(instance, cudaGraphExecDestroy);
  return {.name = name, .launch = [executable](const harness::launch_context& replay) {
            throw_on_error(cudaGraphLaunch(executable.get(), replay.stream));
          }};
}

std::optional<std::string> check_chain(harness::workspace& memory, const chain_buffers& buffers) {
  words keys = memory.download(buffers.keys, buffers.items);
  keys.resize(reference::select_if(std::span(keys), std::span(keys), is_kept{}));
  words weights = memory.download(buffers.weights, keys.size());
  reference::sort_pairs(std::span(keys), std::span(keys), std::span(weights), std::span(weights));
  std::vector<std::uint64_t> products(keys.size());
  reference::transform(std::tuple{std::span(keys), std::span(weights)}, std::span(products), weigh{});

  if (memory.download(buffers.count, 1)[0] != std::ssize(keys)) return "its count is not the reference's";
  if (memory.download(buffers.sorted_keys, keys.size()) != keys) return "its sorted keys are not the reference's";
  if (memory.download(buffers.products, keys.size()) != products) return "its products are not the reference's";
  if (memory.download(buffers.total, 1)[0] != reference::sum(std::span(products)))
    return "its sum is not the reference's";
  return std::nullopt;
}

const std::uint32_t* make_data_sets(harness::workspace& memory, std::size_t size, double share) {
  std::mt19937 random(1);
  std::bernoulli_distribution keeps(share);
  words keys(data_sets * size);
  for (std::uint32_t& key : keys) key = static_cast<std::uint32_t>(random() >> 1) | (keeps(random) ? 0 : 1U << 31);
  auto* sets = memory.buffer<std::uint32_t>("data sets", keys.size());
  throw_on_error(cudaMemcpyAsync(sets, keys.data(), keys.size() * sizeof keys[0], cudaMemcpyDefault, memory.stream()));
  throw_on_error(cudaStreamSynchronize(memory.stream()));
  return sets;
}

harness::trial set_up(harness::workspace& memory, std::int32_t items, double share) {
  const auto size = static_cast<std::size_t>(items), bytes = size * sizeof(std::uint32_t);
  const auto range = [&](const char* name) { return memory.buffer<std::uint32_t>(name, size); };
  const chain_buffers buffers{.items = items,
                              .keys = range("keys"),
                              .weights = range("weights"),
                              .kept = range("kept"),
                              .sorted_keys = range("sorted keys"),
                              .sorted_weights = range("sorted weights"),
                              .products = memory.buffer<std::uint64_t>("products", size),
                              .total = memory.buffer<std::uint64_t>("total", 1),
                              .count = memory.buffer<std::int32_t>("count", 1)};
  harness::fill_random_bits(buffers.weights, bytes, 2, memory.stream());
  const std::uint32_t* sets = make_data_sets(memory, size, share);

  const chain waits = cub_synchronising_chain(buffers), pads = cub_padded_chain(buffers),
              defers = lockstep_chain(buffers);
  const std::size_t needed = std::max({waits.scratch_bytes, pads.scratch_bytes, defers.scratch_bytes});
  const harness::launch_context context{memory.stream(), memory.bytes("chains' scratch", needed), needed};

  const auto reset = [=, launches = std::size_t{0}](cudaStream_t stream) mutable {
    const std::uint32_t* keys = sets + ++launches % data_sets * size;
    throw_on_error(cudaMemcpyAsync(buffers.keys, keys, bytes, cudaMemcpyDefault, stream));
    throw_on_error(cudaMemsetAsync(buffers.sorted_keys, 0, bytes, stream));
    throw_on_error(cudaMemsetAsync(buffers.products, 0, 2 * bytes, stream));
    throw_on_error(cudaMemsetAsync(buffers.total, 0, sizeof *buffers.total, stream));
    throw_on_error(cudaMemsetAsync(buffers.count, 0, sizeof *buffers.count, stream));
    harness::fill_random_bits(context.scratch, needed, launches, stream);
  };
  harness::trial trial{
      .variants = {{.name = synchronising, .launch = [=](const harness::launch_context&) { waits.enqueue(context); }},
                   captured(padded, pads, context),
                   captured(ours, defers, context)},
      .reset = reset,
      .check = [buffers, &memory] { return check_chain(memory, buffers); },
      .timed_from_host = true};
  // The launch that is checked is then a replay, with another count than the first.
  trial.reset(context.stream);
  for (const harness::variant& variant : trial.variants) variant.launch(context);
  throw_on_error(cudaStreamSynchronize(context.stream));
  return trial;
}

harness::study make_study() {
  harness::study study{.libraries = {{"CUB", cub_version()}}};
  study.description = {
      .name = "pipeline",
      .question = "What does a chain of select, sort pairs, transform and sum gain when its count stays on the device?",
      .notes = {"Times are the host's, from the call until the stream is idle. The count changes with every launch. "
                "The targets were set for an H200.",
                "One CUB chain copies the count to pinned memory and waits for it. The other is a graph that pads the "
                "keys to their capacity. lockstep has to beat both."},
      .axes = {"Kept", "Items"},
      .variants = {synchronising, padded, ours},
      .comparisons = {{"over synchronising", synchronising, ours}, {"over padding", padded, ours}},
      .answer_by = "Kept",
      .figures = {{.title = "Time of the chain", .panels = {"Kept"}}}};
  for (const auto& [kept, share] : shares) {
    for (const std::string& theirs : {synchronising, padded}) {
      study.description.targets.push_back({.name = fmt::format("2^20 items, {} kept, against {}", kept, theirs),
                                           .baseline = theirs,
                                           .contender = ours,
                                           .where = {{"Kept", {kept}}, {"Items", {"2^20"}}},
                                           .mean = 1.6});
    }
    for (const int power : {14, 17, 20}) {
      const std::int32_t items = 1 << power;
      study.rows.push_back(
          {.description = {.values = {kept, fmt::format("2^{}", power)},
                           .items = items,
                           .bytes = 4 * std::int64_t{items}},
           .set_up = [items, share = share](harness::workspace& memory) { return set_up(memory, items, share); }});
    }
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::pipeline_study
