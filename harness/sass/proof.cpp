// Translation validation by a backward data-flow analysis, as in Rideau and Leroy, "Validating Register Allocation and
// Spilling" (2010), extended to guard predicates and to any order within a basic block. Instructions with side effects
// are paired in order. Each pair creates a `need` that their operands be equal, which pairs the instructions that wrote
// those operands, and so on backwards. A need that reaches the top of a block is passed to its predecessors until a
// fixed point is reached, which covers loops.
#include "sass/proof.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace lockstep::detail::sass {
namespace {

constexpr std::size_t none = SIZE_MAX;

struct proof_failure {
  std::string cause;
  const instruction* about = nullptr;
};

// A register just before an operation, and what is known whenever its value there matters.
struct place {
  std::size_t position;
  register_id id;
  facts known;
};

// Two places in the same block that must hold the same value.
struct need {
  std::size_t block;
  place ref, cmp;
  std::size_t user;  // the operation of ref that it began with
};

struct origin {
  std::size_t writer;  // none if the value comes from before the block
  std::size_t slot;    // among the writer's results
  facts known;
};

origin trace(const flow_graph& graph, std::size_t in_block, place from) {
  const block& here = graph.blocks[in_block];
  // A uniform register changes for all threads when one thread's guard is true.
  const bool is_own = from.id < first_uniform || (from.id >= first_predicate && from.id < first_uniform_predicate);
  const facts usable = is_own ? ~facts{0} : uniform_facts;
  facts known = from.known & usable;
  if (!here.writes[from.id] && (known & here.overwritten) == 0) return {none, 0, known};

  for (std::size_t i = from.position; i-- > here.begin;) {
    const operation& one = graph.operations[i];
    known &= ~one.overwritten;
    if (one.is_opaque) return {i, from.id, 0};
    const register_id* written = std::find(one.writes.begin(), one.writes.end(), from.id);
    if (written == one.writes.end() || (known & opposite(one.guard)) != 0) continue;
    return {i, static_cast<std::size_t>(written - one.writes.begin()), known};
  }
  return {none, 0, known};
}

bool must_keep_order(const opcode_meaning& one, const opcode_meaning& other) {
  return (one.alters & (other.alters | other.observes)) != 0 || (other.alters & one.observes) != 0;
}

class prover {
 public:
  prover(const flow_graph& ref, const flow_graph& cmp)
      : ref_(ref), cmp_(cmp), partners_(ref.operations.size(), none), is_taken_(ref.operations.size()) {
    for (const flow_graph* side : {&ref, &cmp}) {
      for (const operation& one : side->operations) {
        for (const register_id id : one.writes) written_.set(id);
      }
    }
  }

  // Returns whether anything moved.
  bool run() {
    check_blocks();
    const std::vector<std::size_t> ref_order = by_shape(ref_), cmp_order = by_shape(cmp_);
    for (std::size_t k = 0; k < ref_order.size(); ++k) {
      if (ref_.operations[ref_order[k]].shape != cmp_.operations[cmp_order[k]].shape)
        throw proof_failure{"instructions differ"};
    }
    for (std::size_t k = 0; k < ref_order.size(); ++k) {
      if (ref_.operations[ref_order[k]].meaning.alters != 0) pair(ref_order[k], cmp_order[k]);
    }
    meet_needs();
    pair_unused_results();
    for (const block& here : ref_.blocks) check_order(here);
    return !std::ranges::is_sorted(partners_);
  }

 private:
  [[noreturn]] void give_up(std::size_t at, std::string_view cause) const {
    const operation& one = ref_.operations[at];
    throw proof_failure{fmt::format("{:04x} {}: {}", one.source->address, one.source->text, cause), one.source};
  }

  [[noreturn]] void give_up(const need& unmet) const {
    give_up(unmet.user, ref_.operations[unmet.user].is_opaque ? "it may use any register, and they hold other values"
                                                              : "an operand may hold another value");
  }

  void check_blocks() const {
    if (ref_.block_of != cmp_.block_of) throw proof_failure{"control flow differs"};
    if (ref_.unknown_jump) give_up(*ref_.unknown_jump, "its targets are unknown");
    if (cmp_.unknown_jump) throw proof_failure{"control flow differs"};
  }

  static std::vector<std::size_t> by_shape(const flow_graph& graph) {
    std::vector<std::size_t> order(graph.operations.size());
    std::iota(order.begin(), order.end(), 0);
    for (const block& here : graph.blocks) {
      std::sort(order.data() + here.begin, order.data() + here.end, [&](std::size_t i, std::size_t j) {
        return std::pair(graph.operations[i].shape, i) < std::pair(graph.operations[j].shape, j);
      });
    }
    return order;
  }

  void pair(std::size_t i, std::size_t j) {
    const operation &ref = ref_.operations[i], &cmp = cmp_.operations[j];
    if (ref.targets != cmp.targets) give_up(i, "its target differs");
    if (!same_hidden_bits(ref, cmp) || ref.reads.size() != cmp.reads.size()) give_up(i, "its encoding differs");
    partners_[i] = j;
    is_taken_[j] = true;

    const std::size_t here = ref_.block_of[i];
    for (std::size_t k = 0; k < ref.reads.size(); ++k) {
      // The operands of a guarded instruction matter only to the threads that run it, unless other lanes read them.
      const bool is_guarded = k > 0 && !ref.meaning.crosses_lanes;
      needs_.push_back(
          {here, {i, ref.reads[k], is_guarded ? ref.guard : 0}, {j, cmp.reads[k], is_guarded ? cmp.guard : 0}, i});
    }
    for (register_id id = 0; ref.is_opaque && id < register_count; ++id) {
      if (written_[id]) needs_.push_back({here, {i, id, 0}, {j, id, 0}, i});
    }
  }

  void meet_needs() {
    while (!needs_.empty()) {
      need current = needs_.back();
      needs_.pop_back();
      const origin ref = trace(ref_, current.block, current.ref), cmp = trace(cmp_, current.block, current.cmp);
      current.ref.known = ref.known;
      current.cmp.known = cmp.known;
      if (ref.writer == none && cmp.writer == none) {
        pass_to_earlier_blocks(current);
      } else {
        meet_in_block(current, ref, cmp);
      }
    }
  }

  void meet_in_block(const need& current, const origin& ref, const origin& cmp) {
    if (ref.writer == none || cmp.writer == none) give_up(current);
    const operation &ref_writer = ref_.operations[ref.writer], &cmp_writer = cmp_.operations[cmp.writer];
    if (ref_writer.shape != cmp_writer.shape) give_up(current);
    if (ref.slot != cmp.slot && ref_writer.is_opaque)
      give_up(ref.writer, "it may use any register, and they hold other values");
    if (ref.slot != cmp.slot) give_up(current);
    if (partners_[ref.writer] == none && !is_taken_[cmp.writer]) pair(ref.writer, cmp.writer);
    if (partners_[ref.writer] != cmp.writer) give_up(current);

    // A guarded write leaves the earlier value where its guard is false, so the earlier values must be equal too.
    if (ref_writer.guard == 0 || (ref.known & ref_writer.guard) != 0 || (cmp.known & cmp_writer.guard) != 0) return;
    needs_.push_back({current.block,
                      {ref.writer, current.ref.id, ref.known | opposite(ref_writer.guard)},
                      {cmp.writer, current.cmp.id, cmp.known | opposite(cmp_writer.guard)},
                      current.user});
  }

  void pass_to_earlier_blocks(need current) {
    const std::uint64_t key = (current.block * register_count + current.ref.id) * register_count + current.cmp.id;
    const auto [entry, is_new] = passed_.try_emplace(key, current.ref.known, current.cmp.known);
    const std::pair weaker(entry->second.first & current.ref.known, entry->second.second & current.cmp.known);
    if (!is_new && weaker == entry->second) return;
    entry->second = weaker;

    const auto need_after = [&](std::size_t earlier, facts ref_known, facts cmp_known) {
      const std::size_t end = ref_.blocks[earlier].end;
      needs_.push_back({earlier, {end, current.ref.id, ref_known}, {end, current.cmp.id, cmp_known}, current.user});
    };
    const std::vector<edge>& edges = ref_.blocks[current.block].predecessors;
    for (std::size_t k = 0; k < edges.size(); ++k) {
      const facts ref_known = weaker.first | edges[k].known;
      const facts cmp_known = weaker.second | cmp_.blocks[current.block].predecessors[k].known;
      const bool is_possible = (ref_known & opposite(ref_known)) == 0 && (cmp_known & opposite(cmp_known)) == 0;
      if (is_possible) need_after(edges[k].from, ref_known, cmp_known);
    }

    const auto callee = current.block > 0 ? ref_.blocks[current.block - 1].callee : std::nullopt;
    if (callee) {
      const subroutine& called = ref_.subroutines.at(*callee);
      if (called.writes[current.ref.id] || cmp_.subroutines.at(*callee).writes[current.cmp.id]) {
        for (const std::size_t last : called.returns) need_after(last, 0, 0);
      } else if (!called.returns.empty()) {
        need_after(current.block - 1, 0, 0);
      }
    }
    if (current.block == 0 || (edges.empty() && !callee)) meet_at_entry(current);
  }

  // A kernel's registers are undefined at its entry, so any one-to-one mapping of them is right. The same holds in
  // unreachable code, which ptxas sometimes leaves. A device function's registers come from its caller, so they must be
  // the same.
  void meet_at_entry(const need& current) {
    const bool is_undefined = ref_.function.is_entry && cmp_.function.is_entry;
    if (!is_undefined && current.ref.id != current.cmp.id) give_up(current);
    if (is_undefined &&
        (undefined_in_ref_.try_emplace(current.ref.id, current.cmp.id).first->second != current.cmp.id ||
         undefined_in_cmp_.try_emplace(current.cmp.id, current.ref.id).first->second != current.ref.id)) {
      give_up(current);
    }
  }

  void pair_unused_results() {
    for (std::size_t i = partners_.size(); i-- > 0;) {
      if (partners_[i] != none) continue;
      std::size_t j = ref_.blocks[ref_.block_of[i]].end - 1;
      while (is_taken_[j] || cmp_.operations[j].shape != ref_.operations[i].shape) --j;
      pair(i, j);
      meet_needs();
    }
  }

  // Offsets tell accesses apart only in local memory. Elsewhere, one thread's [R0+4] may be another's [R0].
  bool are_other_local_bytes(std::size_t first, std::size_t second) const {
    const auto one = local_range_of(ref_.operations[first]), other = local_range_of(ref_.operations[second]);
    if (!one || !other || one->base != other->base || (one->begin < other->end && other->begin < one->end))
      return false;
    const std::size_t writer = trace(ref_, ref_.block_of[second], {second, one->base, 0}).writer;
    return writer == none || writer < first;
  }

  void check_order(const block& here) const {
    std::vector<std::size_t> earlier;
    std::size_t latest = 0;
    for (std::size_t i = here.begin; i < here.end; ++i) {
      const opcode_meaning& meaning = ref_.operations[i].meaning;
      if ((meaning.observes | meaning.alters) == 0) continue;
      for (std::size_t k = 0; partners_[i] < latest && k < earlier.size(); ++k) {
        const operation& passed = ref_.operations[earlier[k]];
        if (partners_[earlier[k]] < partners_[i] || !must_keep_order(meaning, passed.meaning)) continue;
        if (are_other_local_bytes(earlier[k], i)) continue;
        give_up(i, fmt::format("it moved above {}, and their order may matter", passed.source->text));
      }
      earlier.push_back(i);
      latest = std::max(latest, partners_[i]);
    }
  }

  const flow_graph &ref_, &cmp_;
  register_set written_;
  std::vector<std::size_t> partners_;  // for each operation of ref
  std::vector<bool> is_taken_;         // for each of cmp
  std::vector<need> needs_;
  std::unordered_map<std::uint64_t, std::pair<facts, facts>> passed_;  // by block and registers
  std::map<register_id, register_id> undefined_in_ref_, undefined_in_cmp_;
};

}  // namespace

proof prove_same_data_flow(const flow_graph& ref, const flow_graph& cmp) {
  try {
    return {.moved = prover(ref, cmp).run()};
  } catch (const proof_failure& unproven) {
    return {.failure = unproven.cause, .failed_at = unproven.about};
  }
}

bool same_hidden_bits(const operation& ref, const operation& cmp) {
  if (ref.holds_address) return true;
  // The numbers of registers and predicates lie in bits 12 to 39 and 64 to 90.
  const bool is_renamed = ref.reads != cmp.reads || ref.writes != cmp.writes;
  const std::uint64_t free_low = is_renamed ? 0xfffffff000 : 0;
  const std::uint64_t free_high = control_mask | (is_renamed ? 0x7ffffff : 0);
  return ((ref.source->low ^ cmp.source->low) & ~free_low) == 0 &&
         ((ref.source->high ^ cmp.source->high) & ~free_high) == 0;
}

}  // namespace lockstep::detail::sass
