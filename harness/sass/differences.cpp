#include "sass/differences.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sass/align.hpp"
#include "sass/instruction_words.hpp"
#include "sass/proof.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

constexpr std::uint64_t label_key = 1, nop_key = 2, first_tied_key = 3;

// A kernel as a list of labels and instructions.
struct side {
  struct item {
    const instruction* source;  // null for a label
    std::size_t operation;      // the next one, for a label or a NOP
  };

  side(const kernel& function, bool use_data) : graph(function, use_data), with_data(use_data) {
    for (const operation& one : graph.operations) {
      for (const std::size_t target : one.targets) labels[target];
    }
    loops = find_loops(graph);
    for (const loop& cycle : loops) labels[graph.blocks[cycle.head].begin];

    std::size_t next = 0;
    for (const instruction& one : function.code) {
      const bool is_operation = graph.operations[next].source == &one;
      if (is_operation && labels.contains(next)) add({nullptr, next}, label_key);
      add({&one, next}, is_operation ? graph.operations[next].shape : nop_key);
      next += is_operation;
    }
  }

  void add(item one, std::uint64_t key) {
    items.push_back(one);
    keys.push_back(key);
  }

  const operation* operation_at(std::size_t i) const {
    const operation& next = graph.operations[items[i].operation];
    return next.source == items[i].source ? &next : nullptr;
  }

  std::string targets_of(const operation& one) const {
    std::vector<std::string> names;
    for (const std::size_t target : one.targets) names.push_back(labels.at(target));
    return comma_separated(names);
  }

  code_line line(std::size_t i) const {
    if (items[i].source == nullptr) return {nullptr, labels.at(items[i].operation) + ":"};
    const operation* one = operation_at(i);
    return {items[i].source, one ? readable_text(graph.function, *one, with_data, targets_of(*one)) : "NOP"};
  }

  flow_graph graph;
  bool with_data;
  std::vector<loop> loops;
  std::vector<item> items;
  std::vector<std::uint64_t> keys;
  std::map<std::size_t, std::string> labels;  // by operation
  std::vector<difference> by_block = std::vector<difference>(graph.blocks.size());
};

// Gives matching labels of the two sides one key, so that the diff aligns them. Two labels match if they stand before
// matching instructions or, failing that, if matching branches lead to them. The others keep label_key, which aligns
// with any unmatched label.
void tie_labels(side& ref, side& cmp) {
  const auto shapes = [](const side& one) {
    std::vector<std::uint64_t> all;
    for (const operation& each : one.graph.operations) all.push_back(each.shape);
    return all;
  };
  std::map<std::size_t, std::uint64_t> ref_keys, cmp_keys;
  const auto tie = [&](std::size_t i, std::size_t j) {
    if (!ref.labels.contains(i) || !cmp.labels.contains(j) || ref_keys.contains(i) || cmp_keys.contains(j)) return;
    ref_keys[i] = cmp_keys[j] = first_tied_key + i;
  };
  const index_pairs matches = align(shapes(ref), shapes(cmp));
  for (const auto& [i, j] : matches) tie(i, j);
  for (const auto& [i, j] : matches) {
    const auto &before = ref.graph.operations[i].targets, &after = cmp.graph.operations[j].targets;
    if (before.size() == 1 && after.size() == 1) tie(before[0], after[0]);
  }
  for (const auto& [one, keys] : {std::pair(&ref, &ref_keys), std::pair(&cmp, &cmp_keys)}) {
    for (std::size_t k = 0; k < one->items.size(); ++k) {
      const side::item& label = one->items[k];
      if (label.source == nullptr && keys->contains(label.operation)) one->keys[k] = keys->at(label.operation);
    }
  }
}

// Visits the lines of the diff in order. A side that has no line there gets nothing.
template <class Visit>
void walk(const side& ref, const side& cmp, const index_pairs& matches, Visit visit) {
  std::size_t i = 0, j = 0;
  for (std::size_t k = 0; k <= matches.size(); ++k) {
    const auto [next_i, next_j] = k < matches.size() ? matches[k] : std::pair(ref.items.size(), cmp.items.size());
    while (i < next_i) visit(i++, std::nullopt);
    while (j < next_j) visit(std::nullopt, j++);
    if (k < matches.size()) visit(i++, j++);
  }
}

difference between(const side& ref, std::size_t i, const side& cmp, std::size_t j) {
  if (ref.items[i].source == nullptr) return difference::none;
  if (const operation *before = ref.operation_at(i), *after = cmp.operation_at(j); before && after) {
    if (ref.targets_of(*before) != cmp.targets_of(*after) || !same_hidden_bits(*before, *after))
      return difference::instruction;
    if (before->reads != after->reads || before->writes != after->writes) return difference::registers;
  }
  return ref.items[i].source->control() == cmp.items[j].source->control() ? difference::none : difference::control_bits;
}

std::vector<opcode_count> count_opcodes(const kernel& ref, const kernel& cmp) {
  std::map<std::string_view, opcode_count> counts;
  for (const instruction& one : ref.code) ++counts[instruction_words(one.text).opcode].ref;
  for (const instruction& one : cmp.code) ++counts[instruction_words(one.text).opcode].cmp;
  std::vector<opcode_count> differing;
  for (const auto& [opcode, count] : counts) {
    if (count.ref != count.cmp) differing.push_back({std::string(opcode), count.ref, count.cmp});
  }
  std::stable_sort(differing.begin(), differing.end(), [](const opcode_count& x, const opcode_count& y) {
    return std::abs(x.cmp - x.ref) > std::abs(y.cmp - y.ref);
  });
  return differing;
}

// Loops are the same loop if their heads have the same label.
void add_loops(const side& one, std::optional<int> loop_difference::* size, std::vector<loop_difference>& loops) {
  for (const loop& cycle : one.loops) {
    const std::size_t head = one.graph.blocks[cycle.head].begin;
    auto entry = std::ranges::find(loops, one.labels.at(head), &loop_difference::label);
    if (entry == loops.end()) entry = loops.insert(entry, {one.labels.at(head)});
    entry->source = source_of(one.graph.function, *one.graph.operations[head].source);
    entry->depth = cycle.depth;
    int& instructions = ((*entry).*size).emplace(0);
    for (std::size_t b = 0; b < one.graph.blocks.size(); ++b) {
      if (!cycle.holds_block[b]) continue;
      instructions += static_cast<int>(one.graph.blocks[b].end - one.graph.blocks[b].begin);
      entry->differs = std::max(entry->differs, one.by_block[b]);
    }
  }
}

}  // namespace

differences differences_between(const kernel& ref_kernel, const kernel& cmp_kernel) {
  using place = std::optional<std::size_t>;
  const bool with_data = ref_kernel.has_data && cmp_kernel.has_data;
  side ref(ref_kernel, with_data), cmp(cmp_kernel, with_data);
  tie_labels(ref, cmp);
  const index_pairs matches = align(ref.keys, cmp.keys);

  int label_count = 0;
  walk(ref, cmp, matches, [&](place i, place j) {
    if ((i ? ref.items[*i] : cmp.items[*j]).source != nullptr) return;
    const std::string name = fmt::format("L{}", label_count++);
    if (i) ref.labels[ref.items[*i].operation] = name;
    if (j) cmp.labels[cmp.items[*j].operation] = name;
  });

  differences found{.opcodes = count_opcodes(ref_kernel, cmp_kernel)};
  walk(ref, cmp, matches, [&](place i, place j) {
    const bool is_nop = (i ? ref.keys[*i] : cmp.keys[*j]) == nop_key;
    const difference differs = i && j   ? between(ref, *i, cmp, *j)
                               : is_nop ? difference::control_bits
                                        : difference::instruction;
    const auto take = [&](side& one, place at) {
      if (!at) return code_line{};
      difference& greatest = one.by_block[one.graph.block_of[one.items[*at].operation]];
      if (one.items[*at].source != nullptr) greatest = std::max(greatest, differs);
      return one.line(*at);
    };
    found.lines.push_back({take(ref, i), take(cmp, j), differs});
  });

  add_loops(ref, &loop_difference::ref_instructions, found.loops);
  add_loops(cmp, &loop_difference::cmp_instructions, found.loops);
  for (loop_difference& entry : found.loops) {
    if (entry.ref_instructions != entry.cmp_instructions) entry.differs = difference::instruction;
  }
  return found;
}

std::string source_of(const kernel& function, const instruction& one) {
  if (one.file < 0) return "";
  const std::string& path = function.files[one.file];
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), one.line);
}

}  // namespace lockstep::detail::sass
