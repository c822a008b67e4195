#include "sass/flow.hpp"

#include <algorithm>
#include <utility>

#include "sass/instruction_words.hpp"

namespace lockstep::detail::sass {
namespace {

void cut_into_blocks(flow_graph& graph) {
  const std::vector<operation>& operations = graph.operations;
  std::vector<bool> starts(operations.size() + 1);
  starts[0] = true;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    for (const std::size_t target : operations[i].targets) starts[target] = true;
    if (operations[i].meaning.control != transfer::none) starts[i + 1] = true;
  }
  for (std::size_t i = 0; i < operations.size(); ++i) {
    if (starts[i]) graph.blocks.push_back({.begin = i});
    block& current = graph.blocks.back();
    current.end = i + 1;
    for (const register_id id : operations[i].writes) current.writes.set(id);
    if (operations[i].is_opaque) current.writes.set();
    current.overwritten |= operations[i].overwritten;
    graph.block_of.push_back(graph.blocks.size() - 1);
  }
}

void connect(flow_graph& graph, std::size_t from) {
  const std::size_t last_index = graph.blocks[from].end - 1;
  const operation& last = graph.operations[last_index];
  const transfer control = last.meaning.control;
  const auto add = [&](std::size_t to, facts known) {
    graph.blocks[to].predecessors.push_back({from, known});
    graph.blocks[from].successors.push_back(to);
  };
  if (control == transfer::branch || control == transfer::indirect_branch || control == transfer::call) {
    for (const std::size_t target : last.targets) add(graph.block_of[target], last.guard);
    if (last.targets.empty()) graph.unknown_jump = last_index;
    if (!last.targets.empty() && control == transfer::call) graph.blocks[from].callee = graph.block_of[last.targets[0]];
  }
  if (last.may_fall_through && from + 1 < graph.blocks.size()) {
    // With a second condition, such as BRA.DIV's, a thread may fall through although its guard is true.
    const instruction_words words(last.source->text);
    const bool only_guard_decides = (words.opcode == "BRA" || words.opcode == "EXIT") && last.reads.size() == 1;
    add(from + 1, only_guard_decides ? opposite(last.guard) : 0);
  }
}

// Where a block leads, if every call returns.
std::vector<std::size_t> next_blocks(const flow_graph& graph, std::size_t from) {
  std::vector<std::size_t> next = graph.blocks[from].successors;
  if (graph.blocks[from].callee && from + 1 < graph.blocks.size()) next.push_back(from + 1);
  return next;
}

// The blocks that can be reached, each after those that it leads to, but for loops.
std::vector<std::size_t> post_order(const flow_graph& graph, std::size_t start) {
  std::vector<std::size_t> order;
  std::vector<bool> seen(graph.blocks.size());
  std::vector<std::pair<std::size_t, std::vector<std::size_t>>> path{{start, next_blocks(graph, start)}};
  seen[start] = true;
  while (!path.empty()) {
    auto& [here, waiting] = path.back();
    if (waiting.empty()) {
      order.push_back(here);
      path.pop_back();
      continue;
    }
    const std::size_t next = waiting.back();
    waiting.pop_back();
    if (!seen[next]) path.emplace_back(next, next_blocks(graph, next));
    seen[next] = true;
  }
  return order;
}

void summarise_subroutines(flow_graph& graph) {
  const auto returns = [&](std::size_t i) {
    return graph.operations[graph.blocks[i].end - 1].meaning.control == transfer::return_to_caller;
  };
  std::vector<bool> has_caller(graph.blocks.size());
  for (const block& caller : graph.blocks) {
    if (!caller.callee || graph.subroutines.contains(*caller.callee)) continue;
    subroutine& called = graph.subroutines[*caller.callee];
    for (const std::size_t i : post_order(graph, *caller.callee)) {
      called.writes |= graph.blocks[i].writes;
      if (returns(i)) called.returns.push_back(i);
      has_caller[i] = true;
    }
  }
  for (std::size_t i = 0; i < graph.blocks.size(); ++i) {
    if (returns(i) && !has_caller[i]) graph.unknown_jump = graph.blocks[i].end - 1;
  }
}

constexpr std::size_t unreached = SIZE_MAX;

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).
std::vector<std::size_t> immediate_dominators(const std::vector<std::size_t>& order,
                                              const std::vector<std::vector<std::size_t>>& sources) {
  std::vector<std::size_t> rank(sources.size()), dominators(sources.size(), unreached);
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  dominators[0] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto here = order.rbegin() + 1; here != order.rend(); ++here) {
      std::size_t common = unreached;
      for (std::size_t other : sources[*here]) {
        if (dominators[other] == unreached) continue;
        if (common == unreached) common = other;
        while (common != other) {
          std::size_t& lower = rank[common] < rank[other] ? common : other;
          lower = dominators[lower];
        }
      }
      changed |= std::exchange(dominators[*here], common) != common;
    }
  }
  return dominators;
}

}  // namespace

flow_graph::flow_graph(const kernel& source, bool with_data) : function(source), operations(decode(source, with_data)) {
  cut_into_blocks(*this);
  for (std::size_t i = 0; i < blocks.size(); ++i) connect(*this, i);
  summarise_subroutines(*this);
}

std::vector<loop> find_loops(const flow_graph& graph) {
  if (graph.blocks.empty()) return {};
  const std::vector<std::size_t> order = post_order(graph, 0);
  std::vector<std::vector<std::size_t>> sources(graph.blocks.size());
  for (const std::size_t from : order) {
    for (const std::size_t to : next_blocks(graph, from)) sources[to].push_back(from);
  }
  const std::vector<std::size_t> dominators = immediate_dominators(order, sources);

  std::vector<loop> loops;
  for (std::size_t head = 0; head < graph.blocks.size(); ++head) {
    std::vector<std::size_t> waiting = sources[head];
    std::erase_if(waiting, [&](std::size_t from) {
      while (from != head && from != 0) from = dominators[from];
      return from != head;
    });
    if (waiting.empty()) continue;
    std::vector<bool> body(graph.blocks.size());
    body[head] = true;
    while (!waiting.empty()) {
      const std::size_t here = waiting.back();
      waiting.pop_back();
      if (!body[here]) waiting.insert(waiting.end(), sources[here].begin(), sources[here].end());
      body[here] = true;
    }
    loops.push_back({head, std::move(body)});
  }
  for (loop& inner : loops) {
    inner.depth = static_cast<int>(
        std::ranges::count_if(loops, [&](const loop& outer) { return outer.holds_block[inner.head]; }));
  }
  return loops;
}

}  // namespace lockstep::detail::sass
