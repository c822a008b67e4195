// What must be known about a function as a whole before it runs.
#include <algorithm>
#include <span>

#include "interpreter/code.hpp"
#include "interpreter/structs.hpp"

namespace lockstep::detail::ptx {
namespace {

bool is_register(slot each) { return (each & constant_slot) == 0; }

bool has_in_opcode(const op& each, std::string_view part) {
  return each.source->opcode.find(part) != std::string_view::npos;
}

struct basic_block {
  std::uint32_t begin = 0, end = 0;
  std::vector<std::uint32_t> successors;
  std::uint32_t position = 0;                  // in the order
  std::uint32_t loop_begin = 0, loop_end = 0;  // the positions of its innermost loop
};

class control_flow {
 public:
  explicit control_flow(const std::vector<op>& ops) : block_of(ops.size()) {
    std::vector<bool> starts(ops.size() + 1);
    starts[0] = true;
    for (std::size_t i = 0; i < ops.size(); ++i) {
      for (const std::uint32_t target : ops[i].targets) starts[target] = true;
      if (ops[i].is == role::branch || ops[i].is == role::leave) starts[i + 1] = true;
    }
    for (std::uint32_t i = 0; i < ops.size(); ++i) {
      if (starts[i]) blocks.push_back({.begin = i});
      blocks.back().end = i + 1;
      block_of[i] = static_cast<std::uint32_t>(blocks.size() - 1);
    }
    for (basic_block& each : blocks) {
      const op& last = ops[each.end - 1];
      for (const std::uint32_t target : last.targets) each.successors.push_back(block_of[target]);
      const bool falls_through = last.guard != no_slot || (last.is != role::branch && last.is != role::leave);
      if (falls_through) each.successors.push_back(block_of[each.end]);
    }
    visits_.resize(blocks.size(), unvisited);
    place({0}, 0);
  }

  std::vector<basic_block> blocks;
  std::vector<std::uint32_t> block_of;
  std::vector<std::uint32_t> order;  // each block after all that lead to it, and a loop before what follows it

 private:
  static constexpr std::uint32_t unvisited = 0, finished = ~0U;
  using component = std::vector<std::uint32_t>;

  // Tarjan's strongly connected components, the last first. Each begins with the block by which it was entered.
  std::uint32_t search(std::uint32_t from, component& open, std::vector<component>& found) {
    const std::size_t depth = open.size();
    const std::uint32_t own = visits_[from] = ++visited_;
    std::uint32_t lowest = own;
    open.push_back(from);
    for (const std::uint32_t next : blocks[from].successors) {
      lowest = std::min(lowest, visits_[next] == unvisited ? search(next, open, found) : visits_[next]);
    }
    if (lowest != own) return lowest;
    for (const std::uint32_t member : found.emplace_back(open.begin() + static_cast<std::ptrdiff_t>(depth), open.end()))
      visits_[member] = finished;
    open.resize(depth);
    return finished;
  }

  void place(const std::vector<std::uint32_t>& entries, int depth) {
    if (depth > 1000) throw unsupported("loops nested over 1,000 deep");
    std::vector<component> found;
    component open;
    for (const std::uint32_t entry : entries) {
      if (visits_[entry] == unvisited) search(entry, open, found);
    }
    for (auto members = found.rbegin(); members != found.rend(); ++members) {
      const auto position = static_cast<std::uint32_t>(order.size());
      basic_block& header = blocks[members->front()];
      header.position = position;
      order.push_back(members->front());
      if (members->size() == 1 && std::ranges::count(header.successors, members->front()) == 0) continue;
      // Without its header, a loop falls apart into its inner loops and plain blocks.
      for (const std::uint32_t member : *members) {
        blocks[member].loop_begin = position;
        blocks[member].loop_end = position + static_cast<std::uint32_t>(members->size());
        if (member != members->front()) visits_[member] = unvisited;
      }
      place(header.successors, depth + 1);
    }
  }

  std::vector<std::uint32_t> visits_;
  std::uint32_t visited_ = 0;
};

// For each register, the ops that read it.
using readers = std::vector<std::vector<std::uint32_t>>;

readers find_readers(const routine& code) {
  readers found(code.registers);
  for (std::uint32_t i = 0; i < code.ops.size(); ++i) {
    for (const slot input : code.ops[i].in) {
      if (is_register(input)) found[input].push_back(i);
    }
    if (code.ops[i].guard != no_slot) found[code.ops[i].guard].push_back(i);
  }
  return found;
}

// Follows a volatile load's value. Where it leaves the function's registers, it may decide anything.
decides what_it_decides(const routine& code, const control_flow& graph, const readers& users, std::uint32_t load) {
  const basic_block& home = graph.blocks[graph.block_of[load]];
  const auto is_in_loop = [&](std::uint32_t number) {
    return graph.blocks[number].position >= home.loop_begin && graph.blocks[number].position < home.loop_end;
  };
  decides most = decides::nothing;
  std::vector<bool> seen(code.ops.size());
  for (std::vector<slot> open = code.ops[load].out; !open.empty();) {
    const slot value = open.back();
    open.pop_back();
    for (const std::uint32_t reader : users[value]) {
      if (seen[reader]) continue;
      seen[reader] = true;
      const op& user = code.ops[reader];
      if (user.may_spill) return decides::its_loop;
      if (user.is == role::branch) {
        const std::uint32_t number = graph.block_of[reader];
        if (is_in_loop(number) && !std::ranges::all_of(graph.blocks[number].successors, is_in_loop))
          return decides::its_loop;
        most = decides::a_branch;
      }
      if (user.is != role::load) open.insert(open.end(), user.out.begin(), user.out.end());
    }
  }
  return most;
}

void classify_accesses(routine& code, const control_flow& graph) {
  const readers users = find_readers(code);
  const bool is_optimised = !code.source->home->is_debug;
  std::vector<bool> varies(code.registers);
  for (const op& each : code.ops) {
    const bool is_constant =
        each.undefined_flow == flow::copies && !each.in.empty() && std::ranges::none_of(each.in, is_register);
    for (const slot output : each.out) varies[output] = varies[output] || !is_constant;
  }
  bool may_have_flags = !code.source->is_entry;
  for (std::uint32_t i = 0; i < code.ops.size(); ++i) {
    op& each = code.ops[i];
    if (each.is == role::load && each.is_volatile) each.polls = what_it_decides(code, graph, users, i);
    each.uses_old_value =
        each.is == role::atomic && std::ranges::any_of(each.out, [&](slot output) { return !users[output].empty(); });
    may_have_flags |=
        each.polls != decides::nothing || each.is == role::atomic || each.is == role::fence || each.is == role::call;
    if (each.is != role::load || each.is_volatile || !is_optimised) continue;
    // The optimiser loads ahead of a test only from an address that it knows to be valid: a fixed place in a variable.
    each.may_be_invented = !is_register(each.in[0]) || !varies[each.in[0]];
    // It also widens a load of three items to four.
    for (std::size_t item = 0; item < each.out.size(); ++item) {
      if (users[each.out[item]].empty()) each.unused_outputs |= static_cast<std::uint8_t>(1U << item);
    }
    if (each.unused_outputs == low_bits(static_cast<unsigned>(each.out.size()))) each.unused_outputs = 0;
  }
  for (op& each : code.ops) each.counts_as_plain = each.is == role::store && each.is_volatile && !may_have_flags;
  const auto may_poll = [](const op& each) { return each.polls != decides::nothing || each.is == role::call; };
  if (!code.source->is_entry || std::ranges::any_of(code.ops, may_poll)) return;
  for (op& each : code.ops) {
    each.is_data_write = each.is == role::store ? each.is_volatile
                                                : each.is == role::atomic && each.out.size() == 1 &&
                                                      has_in_opcode(each, ".exch") && !each.uses_old_value;
  }
}

// Makes the first op's outputs the registers that some way through the function reads before it writes them.
void find_unwritten_registers(routine& code, const control_flow& graph) {
  std::vector<std::vector<std::uint32_t>> predecessors(graph.blocks.size()), writing_blocks(code.registers);
  readers first_readers(code.registers);  // those that no op of their own block has written for
  for (std::uint32_t number = 0; number < graph.blocks.size(); ++number) {
    for (const std::uint32_t next : graph.blocks[number].successors) predecessors[next].push_back(number);
    for (std::uint32_t i = graph.blocks[number].begin; i < graph.blocks[number].end; ++i) {
      for (const slot input : code.ops[i].in) {
        if (is_register(input) && (writing_blocks[input].empty() || writing_blocks[input].back() != number))
          first_readers[input].push_back(i);
      }
      for (const slot output : code.ops[i].out) writing_blocks[output].push_back(number);
    }
  }
  std::vector<slot> closed_for(graph.blocks.size(), no_slot);
  for (slot each = 0; each < code.registers; ++each) {
    for (const std::uint32_t number : writing_blocks[each]) closed_for[number] = each;
    const auto reaches_start = [&](std::uint32_t reader) {
      for (std::vector<std::uint32_t> open{graph.block_of[reader]}; !open.empty();) {
        const std::uint32_t number = open.back();
        if (number == 0) return true;
        open.pop_back();
        for (const std::uint32_t before : predecessors[number]) {
          if (std::exchange(closed_for[before], each) != each) open.push_back(before);
        }
      }
      return false;
    };
    const auto reader = std::ranges::find_if(first_readers[each], reaches_start);
    if (reader == first_readers[each].end()) continue;
    code.ops[0].out.push_back(each);
    code.first_reads.push_back(*reader);
  }
}

bool only_computes(const op& each) {
  return each.is == role::other && each.guard == no_slot && each.out.size() == 1 && !each.in.empty() &&
         each.undefined_flow != flow::own && each.undefined_flow != flow::addresses;
}

// The ops through which a load's value, and nothing else, reaches one side of a selp: the load first and the selp last.
// Empty unless all could as well run just before that selp.
std::vector<std::uint32_t> way_to_selection(const routine& code, const readers& users, std::uint32_t load,
                                            std::uint32_t end) {
  std::vector<std::uint32_t> way{load};
  std::vector<slot> in_use = code.ops[load].in;
  for (std::uint32_t i = load + 1; i < end; ++i) {
    const op& each = code.ops[i];
    const slot value = code.ops[way.back()].out[0];
    if (users[value].size() != 1) break;
    if (users[value][0] != i) {
      const bool is_plain_load = each.is == role::load && !each.is_volatile && !has_in_opcode(each, "acquire");
      const bool clobbers =
          std::ranges::count(each.out, value) != 0 || std::ranges::find_first_of(each.out, in_use) != each.out.end();
      if ((!only_computes(each) && !is_plain_load) || clobbers) break;
      continue;
    }
    if (!only_computes(each)) break;
    way.push_back(i);
    if (each.undefined_flow == flow::selects)
      return is_register(each.in[2]) && each.in[2] != value ? way : decltype(way){};
    in_use.insert(in_use.end(), each.in.begin(), each.in.end());
  }
  return {};
}

// The optimiser turns `c ? variable : other` into a load by all lanes and a selp. This makes the load conditional
// again, so that a program that is built only once gets no report of a race that its source lacks.
void guard_invented_loads(routine& code, const control_flow& graph) {
  readers users = find_readers(code);
  for (std::uint32_t i = 0; i < code.ops.size();) {
    const op& load = code.ops[i];
    const bool may_move = load.may_be_invented && load.guard == no_slot && load.out.size() == 1 &&
                          load.source->opcode.starts_with("ld.shared");
    const auto way =
        may_move ? way_to_selection(code, users, i, graph.blocks[graph.block_of[i]].end) : std::vector<std::uint32_t>{};
    if (way.empty()) {
      ++i;
      continue;
    }
    const op& selection = code.ops[way.back()];
    code.ops[i].guard = selection.in[2];
    code.ops[i].guard_negated = selection.in[0] != code.ops[way[way.size() - 2]].out[0];
    for (std::size_t moved = 0; moved + 1 < way.size(); ++moved) {
      const auto next = code.ops.begin() + static_cast<std::ptrdiff_t>(way[moved] - moved);
      std::rotate(next, next + 1, code.ops.begin() + way.back());
    }
    users = find_readers(code);
  }
}

// PTX has a new register for each value, thousands in all. Most live within one basic block, and sharing those keeps a
// warp's registers in the cache.
void share_registers(routine& code, const control_flow& graph) {
  struct life {
    std::uint32_t block = 0, last_use = 0;
    bool is_seen = false, is_short = false;
    slot renamed = no_slot;
  };
  std::vector<life> lives(code.registers);
  const auto for_each_read = [](op& each, auto visit) {
    for (slot& input : each.in) {
      if (is_register(input)) visit(input);
    }
    if (each.guard != no_slot) visit(each.guard);
  };
  for (std::uint32_t i = 0; i < code.ops.size(); ++i) {
    const auto note = [&](slot used, bool starts_life) {
      life& its = lives[used];
      its.is_short = its.is_seen ? its.is_short && its.block == graph.block_of[i] : starts_life;
      its = {graph.block_of[i], i, true, its.is_short};
    };
    for_each_read(code.ops[i], [&](slot input) { note(input, false); });
    for (const slot output : code.ops[i].out) note(output, code.ops[i].guard == no_slot);
  }
  std::vector<slot> unused, ended;
  code.registers = 0;
  for (std::uint32_t i = 0; i < code.ops.size(); ++i) {
    const auto rename = [&](slot& used) {
      life& its = lives[used];
      if (its.renamed == no_slot && its.is_short && !unused.empty()) {
        its.renamed = unused.back();
        unused.pop_back();
      }
      if (its.renamed == no_slot) its.renamed = code.registers++;
      if (its.last_use == i && std::exchange(its.is_short, false)) ended.push_back(its.renamed);
      used = its.renamed;
    };
    for_each_read(code.ops[i], rename);
    for (slot& output : code.ops[i].out) rename(output);
    unused.insert(unused.end(), ended.begin(), ended.end());
    ended.clear();
  }
  code.registers = std::max(code.registers, 1U);
}

}  // namespace

void analyse(routine& code) {
  const control_flow graph(code.ops);
  classify_accesses(code, graph);
  guard_invented_loads(code, graph);
  for (const basic_block& each : graph.blocks) find_structs(code, each.begin, each.end);
  if (code.marks_variables) find_unwritten_registers(code, graph);
  std::uint32_t rank = 0;
  for (const std::uint32_t number : graph.order) {
    for (std::uint32_t i = graph.blocks[number].begin; i < graph.blocks[number].end; ++i) code.ops[i].rank = rank++;
  }
  share_registers(code, graph);
}

}  // namespace lockstep::detail::ptx
