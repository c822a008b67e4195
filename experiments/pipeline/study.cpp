// A whole chain with a count on the device, against the two ways to run it with CUB.
#include <lockstep/harness/study.hpp>
#include <lockstep/harness/workloads.hpp>
#include <lockstep/reference/reduce.hpp>
#include <lockstep/reference/select.hpp>
#include <lockstep/reference/sort.hpp>
#include <lockstep/reference/transform.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <random>
#include <utility>

#include "common/peer.hpp"
#include "common/rows.hpp"
#include "common/untimed.hpp"
#include "pipeline/chains.hpp"

namespace lockstep::experiments::pipeline_study {
namespace {

using harness::throw_on_error;
using words = std::vector<std::uint32_t>;

const std::string synchronising = "CUB, synchronising", padded = "CUB, padded graph", ours = "lockstep graph";

struct implementation {
  std::string name;
  chain (*make)(const chain_buffers&);
  bool is_graph;
};
const implementation implementations[] = {
    {synchronising, cub_synchronising_chain, false}, {padded, cub_padded_chain, true}, {ours, lockstep_chain, true}};

const std::pair<std::string, double> shares[] = {{"1%", 0.01}, {"50%", 0.5}};

// Launches cycle through this many inputs, so that no replay of a graph has the same count as the one before it.
constexpr std::size_t data_sets = 5;

struct problem {
  chain_buffers buffers;
  double share_kept = 0;
  // A graph keeps the addresses that it was captured with, so the chains share this scratch in place of the harness's.
  harness::launch_context context;
};

std::function<void(const harness::launch_context&)> captured(const chain& steps,
                                                             const harness::launch_context& context) {
  cudaGraph_t graph = nullptr;
  throw_on_error(cudaStreamBeginCapture(context.stream, cudaStreamCaptureModeGlobal));
  steps.enqueue(context);
  throw_on_error(cudaStreamEndCapture(context.stream, &graph));
  const std::shared_ptr<CUgraph_st> recorded(graph, cudaGraphDestroy);
  cudaGraphExec_t instance = nullptr;
  throw_on_error(cudaGraphInstantiate(&instance, graph));
  const std::shared_ptr<CUgraphExec_st> executable(instance, cudaGraphExecDestroy);
  return [executable](const harness::launch_context& replay) {
    throw_on_error(cudaGraphLaunch(executable.get(), replay.stream));
  };
}

harness::variant make_variant(const std::string& name, const problem& row, const implementation& given) {
  const chain steps = given.make(row.buffers);
  harness::variant made{.name = name};
  if (given.is_graph) {
    made.launch = captured(steps, row.context);
  } else {
    made.launch = [steps, context = row.context](const harness::launch_context&) { steps.enqueue(context); };
  }
  // After this launch, the one that the harness checks is a replay with another count.
  made.launch(row.context);
  throw_on_error(cudaStreamSynchronize(row.context.stream));
  return made;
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
  return memory.copy_of("data sets", keys);
}

harness::trial set_up(harness::workspace& memory, problem& row) {
  const auto size = static_cast<std::size_t>(row.buffers.items), bytes = size * sizeof(std::uint32_t);
  const auto range = [&](const char* name) { return memory.buffer<std::uint32_t>(name, size); };
  const chain_buffers buffers{.items = row.buffers.items,
                              .keys = range("keys"),
                              .weights = range("weights"),
                              .kept = range("kept"),
                              .sorted_keys = range("sorted keys"),
                              .sorted_weights = range("sorted weights"),
                              .products = memory.buffer<std::uint64_t>("products", size),
                              .total = memory.buffer<std::uint64_t>("total", 1),
                              .count = memory.buffer<std::int32_t>("count", 1)};
  harness::fill_random_bits(buffers.weights, bytes, 2, memory.stream());
  const std::uint32_t* sets = make_data_sets(memory, size, row.share_kept);

  std::size_t needed = 0;
  for (const implementation& each : implementations) needed = std::max(needed, each.make(buffers).scratch_bytes);
  void* scratch = memory.bytes("chains' scratch", needed);
  row.buffers = buffers;
  row.context = {memory.stream(), scratch, needed};

  const auto reset = [=, launches = std::size_t{0}](cudaStream_t stream) mutable {
    const std::uint32_t* keys = sets + ++launches % data_sets * size;
    throw_on_error(cudaMemcpyAsync(buffers.keys, keys, bytes, cudaMemcpyDefault, stream));
    poison(buffers.sorted_keys, 0, bytes, stream);
    poison(buffers.products, 0, 2 * bytes, stream);
    poison(buffers.total, 0, sizeof *buffers.total, stream);
    poison(buffers.count, 0, sizeof *buffers.count, stream);
    harness::fill_random_bits(scratch, needed, launches, stream);
  };
  harness::trial trial{
      .reset = reset, .check = [buffers, &memory] { return check_chain(memory, buffers); }, .timed_from_host = true};
  trial.reset(memory.stream());  // gives the variants' first launches their keys
  return trial;
}

harness::study make_study() {
  harness::study_of<problem> study{.set_up = set_up, .libraries = {{"CUB", cub_version()}}};
  for (const implementation& each : implementations) study.variants.add({each.name, make_variant, each});
  study.description = {
      .name = "pipeline",
      .question = "What does a chain of select, sort pairs, transform and sum gain when its count stays on the device?",
      .notes = {"Times are the host's, from the call until the stream is idle. The count changes with every launch. "
                "The targets were set for an H200.",
                "One CUB chain copies the count to pinned memory and waits for it. The other is a graph that pads the "
                "keys to their capacity. lockstep has to beat both."},
      .axes = {"Kept", "Items"},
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
      study.rows.push_back({.values = {kept, power_of_two(power)},
                            .work = {.items = items, .bytes = 4 * items},
                            .problem = {{.items = items}, share}});
    }
  }
  return study;
}

const harness::study_registration registration{make_study};

}  // namespace
}  // namespace lockstep::experiments::pipeline_study
