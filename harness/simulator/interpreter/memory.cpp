#include "interpreter/memory.hpp"

#include <cstring>

#include "device/traffic.hpp"
#include "interpreter/addresses.hpp"
#include "interpreter/clusters.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/protection.hpp"

namespace lockstep::detail::ptx {
namespace {

// For each byte of shared memory that holds an undefined value.
origin_id* shared_origins() {
  static auto* const origins = static_cast<origin_id*>(reserve(shared_span * sizeof(origin_id)));
  return origins;
}

std::string variable_text(const launch_header& header, std::size_t number, std::int64_t offset) {
  const shared_variable& its = header.code->shared[number];
  const auto within = static_cast<long long>(offset - its.place.begin);
  if (number == 0)
    return formatted("offset %lld of the block's %zu bytes of dynamic shared memory", within,
                     header.dynamic_shared_bytes);
  return formatted("offset %lld of the shared variable %s, of %u bytes", within, variable_name(its.name).c_str(),
                   its.place.bytes);
}

// Finds one lane's place after another. It keeps the last object, in which the next lane's address nearly always lies.
class locator {
 public:
  locator(executor& x, const access_shape& shape, places& found) : x_(x), shape_(shape), found_(found) {}

  [[gnu::always_inline]] void add(std::uint64_t address, unsigned lane) {
    if (((address - first_) & kept_) >= starts_ || (address & (shape_.alignment - 1)) != 0) [[unlikely]] {
      find_object(address, lane);
    }
    const std::uint64_t within = (address - first_) & kept_;
    found_.at[lane] = mask_ == &found_.local ? x_.local_at(local_start_ + within, lane) : start_ + within;
    *mask_ |= 1U << lane;
  }

  // The usual case, after add() for the first lane: all lanes lie in the same object. False if they do not.
  bool add_all(const row& bases, std::uint64_t offset, lane_mask mask) {
    const std::uint64_t moved = offset - first_, kept = kept_, last = starts_ - 1, start = number_of(start_);
    std::uint64_t outside = 0, low = 0;
    if (mask != all_lanes || mask_ == &found_.local) return false;
#pragma GCC ivdep
    for (std::size_t lane = 0; lane < 32; ++lane) {
      const std::uint64_t within = (bases[lane] + moved) & kept;
      outside |= within | (last - within);  // the top bit tells
      low |= number_of(found_.at[lane] = pointer_to(start + within));
    }
    outside = outside >> 63 | (low & (shape_.alignment - 1));
    if (outside == 0) *mask_ = all_lanes;
    return outside == 0;
  }

 private:
  [[noreturn]] void report(unsigned lane, const std::string& place, const char* title = "out of bounds",
                           const std::string& more = "") const {
    const thread& self = x_.thread_at(lane);
    const char* verb = writes(shape_.kind) ? "writes" : "reads";
    fail(title,
         kernel_line(self) +
             action_lines(self, formatted("%s %u byte%s at ", verb, shape_.bytes, shape_.bytes == 1 ? "" : "s") + place,
                          x_.site()) +
             more);
  }

  [[nodiscard]] memory_access access_at(std::uint64_t address) const {
    return {pointer_to(address), shape_.bytes, shape_.alignment, shape_.kind, x_.site()};
  }

  // False if the access does not lie within the object.
  bool enter(std::uint64_t address, std::uint64_t first, std::uint64_t bytes, std::byte* start, lane_mask* mask) {
    first_ = first;
    if (shape_.may_be_widened) bytes = (first + bytes + 3) / 4 * 4 - first;
    starts_ = bytes >= shape_.bytes ? bytes - shape_.bytes + 1 : 0;
    start_ = start;
    mask_ = mask;
    return ((address - first_) & kept_) < starts_;
  }

  void find_shared(std::uint64_t address, unsigned lane) {
    const auto low = static_cast<std::uint32_t>(address);
    const std::uint32_t rank = low >> shared_rank_shift,
                        in_block = low & static_cast<std::uint32_t>(low_bits(shared_rank_shift));
    const std::vector<shared_variable>& variables = x_.header.code->shared;
    std::size_t number = (in_block >> shared_offset_bits) - 1;
    const block* holder = rank == 0 ? &x_.owner : block_in_cluster(x_, rank - 1, lane);
    if (number < variables.size() && holder != nullptr) {
      const byte_range place = variables[number].place;
      const std::size_t bytes = number == 0 ? x_.header.dynamic_shared_bytes : place.bytes;
      const std::uint64_t first = (address & ~low_bits(shared_offset_bits)) + place.begin;
      if (enter(address, first, bytes, pointer_to(space.checked + holder->shared_offset + place.begin), &found_.shared))
        return;
    }
    // An address that is a little below a variable has the number of the one before.
    auto offset = static_cast<std::int64_t>(in_block & low_bits(shared_offset_bits));
    if (offset >= 240 << 10) {
      offset -= std::int64_t{1} << shared_offset_bits;
      ++number;
    }
    report(lane, number < variables.size() && holder != nullptr
                     ? variable_text(x_.header, number, offset)
                     : formatted("shared address 0x%x, which no variable has", low));
  }

  void find_local(std::uint64_t address, unsigned lane) {
    const std::uint32_t depth = (static_cast<std::uint32_t>(address) >> local_offset_bits) - 1;
    const call_frame* frame = &x_.frame();
    while (frame != nullptr && frame->depth != depth) frame = frame->caller;
    if (frame == nullptr) report(lane, "a local address outside the frames of its running functions");
    const std::uint64_t frame_start = address & ~low_bits(local_offset_bits);
    for (const byte_range& each : frame->code->addressable) {
      local_start_ = frame->first_local + each.begin;
      if (enter(address, frame_start + each.begin, each.bytes, nullptr, &found_.local)) return;
    }
    report(lane, formatted("offset %zu of a function's local variables, which end before that", address - frame_start));
  }

  void find_global(std::uint64_t address, unsigned lane) {
    if (const allocation_state* home = allocation_at(pointer_to(address))) {
      if (!enter(address, number_of(home->address()), home->live_bytes, static_cast<std::byte*>(home->address()),
                 &found_.global)) {
        report_bad_address(x_.thread_at(lane), access_at(address));
      }
      if (!home->is_accessible) make_accessible(*home);
      found_.oldest_actor = std::max(found_.oldest_actor, home->first_actor);
      if (writes(shape_.kind) && is_constant_variable(home->allocated_at)) {
        report(lane, "an address in constant memory", "write to constant memory", source_lines(home->allocated_at));
      }
      return;
    }
    const auto [first, bytes] = registered_range_at(address);
    if (!enter(address, first, bytes, pointer_to(first), &unchecked_))
      report_bad_address(x_.thread_at(lane), access_at(address));
  }

  void find_parameter(std::uint64_t address, unsigned lane) {
    const std::vector<byte_range>& parameters = x_.header.code->parameters;
    if (writes(shape_.kind)) report(lane, "an address among the kernel's parameters", "write to constant memory");
    // An index may take an address a little below its parameter.
    const std::uint64_t number =
        (address - parameter_window + (1U << (parameter_offset_bits - 1))) >> parameter_offset_bits;
    if (number >= parameters.size()) report(lane, "an address far from the kernel's parameters");
    const byte_range place = parameters[number];
    const std::uint64_t first = parameter_window + (number << parameter_offset_bits) + place.begin;
    if (!enter(address, first, place.bytes, const_cast<std::byte*>(x_.header.parameters()) + place.begin,
               &unchecked_)) {
      report(lane, formatted("offset %lld of the kernel's parameter %zu, of %u bytes",
                             static_cast<long long>(address - first), number + 1, place.bytes));
    }
  }

  [[gnu::noinline]] void find_object(std::uint64_t address, unsigned lane) {
    const std::uint64_t window = window_of(address);
    const bool is_generic = shape_.space == state_space::generic, is_parameter = shape_.space == state_space::parameter;
    kept_ = shape_.space == state_space::shared || shape_.space == state_space::local ? low_bits(32) : ~0ULL;
    if (shape_.space == state_space::shared || (is_generic && window == shared_window)) {
      find_shared(address, lane);
    } else if ((is_generic || is_parameter) && window == parameter_window) {
      find_parameter(address, lane);
    } else if (shape_.space == state_space::local || is_parameter || (is_generic && window == local_window)) {
      find_local(address, lane);
    } else {
      find_global(address, lane);
    }
    if ((address & (shape_.alignment - 1)) == 0) return;
    const std::byte* place = mask_ == &found_.local ? nullptr : start_ + ((address - first_) & kept_);
    report(lane, offset_of(place) < checked_span ? place_text(x_.owner, place) : formatted("address 0x%zx", address),
           "misaligned access", formatted("  which is not a multiple of %u\n", shape_.alignment));
  }

  executor& x_;
  const access_shape shape_;
  places& found_;
  std::uint64_t first_ = 0, starts_ = 0, kept_ = ~0ULL;
  std::byte* start_ = nullptr;
  std::size_t local_start_ = 0;
  lane_mask* mask_ = nullptr;
  lane_mask unchecked_ = 0;
};

// Whether the lanes' places are one after another, or all the same.
bool has_stride(const places& found, std::size_t stride) {
  std::uintptr_t differences = 0;
  for (std::size_t lane = 1; lane < 32; ++lane)
    differences |= (number_of(found.at[lane]) - number_of(found.at[lane - 1])) ^ stride;
  return differences == 0;
}

// Words that all lie within 128 bytes are in different banks, or are the same word.
bool is_within_one_row(const places& found) {
  std::uintptr_t distances = 0;
  const std::uintptr_t first = number_of(found.at[0]) / 4 * 4;
  for (std::size_t lane = 0; lane < 32; ++lane) distances |= number_of(found.at[lane]) - first;
  return distances < 128;
}

std::size_t local_index(const executor& x, const std::byte* place) {
  return static_cast<std::size_t>(place - x.local_at(0, 0));
}

}  // namespace

void locate(executor& x, const access_shape& shape, const row& bases, std::uint64_t offset, lane_mask mask,
            places& found) {
  locator finder(x, shape, found);
  const auto first = static_cast<unsigned>(std::countr_zero(mask));
  finder.add(bases[first] + offset, first);
  if (finder.add_all(bases, offset, mask)) return;
  for_each_bit(mask & (mask - 1), [&](unsigned lane) { finder.add(bases[lane] + offset, lane); });
}

places locate_one(executor& x, const access_shape& shape, std::uint64_t address, unsigned lane) {
  places found;
  locator(x, shape, found).add(address, lane);
  return found;
}

void count_traffic(executor& x, const access_shape& shape, const places& found) {
  simulator::counters& counted = x.launch.counted;
  if (found.shared == all_lanes && shape.bytes <= 4 && is_within_one_row(found)) {
    ++counted.shared_requests;
    return;
  }
  if (found.global == all_lanes && number_of(found.at[0]) % 32 == 0 && has_stride(found, shape.bytes)) {
    ++(writes(shape.kind) ? counted.global_store_requests : counted.global_load_requests);
    (writes(shape.kind) ? counted.sectors_written : counted.sectors_read) += shape.bytes;
    return;
  }
  if (found.global == all_lanes && !writes(shape.kind) && has_stride(found, 0)) {
    ++counted.global_load_requests;
    ++counted.sectors_read;
    return;
  }
  for (const bool is_shared : {false, true}) {
    request made{is_shared ? found.shared : found.global};
    if (made.lanes == 0) continue;
    for_each_bit(made.lanes,
                 [&](unsigned lane) { made.addresses[lane] = static_cast<std::uint32_t>(offset_of(found.at[lane])); });
    count_request(made, {shape.bytes, is_shared, writes(shape.kind)}, counted);
  }
}

void clear_memory(void* start, std::size_t bytes) {
  std::memset(start, 0, bytes);
  std::fill_n(states_at(start), bytes, byte_state::written);
}

void forget_writes(std::size_t offset, std::size_t bytes) { std::memset(space.states + offset, 0, bytes); }

void forget_accesses(std::size_t offset, std::size_t bytes) {
  std::fill_n(space.words + offset / 4, (bytes + 3) / 4, shadow_cell{});
}

origin_id origin_of_bytes(executor& x, const places& found, unsigned lane, std::size_t skipped, std::size_t bytes) {
  const std::byte* place = found.at[lane] + skipped;
  const op& load = x.frame().code->ops[x.index()];
  if (load.sets_bit_field) return 0;
  if ((found.local >> lane & 1) != 0 && x.tracks_local_writes() && x.is_debug()) {
    const std::byte* unwritten = x.unwritten_flags_of(place);
    if (std::find(unwritten, unwritten + bytes, std::byte{0}) == unwritten + bytes)
      return add_origin(cause::unwritten_local, x.thread_at(lane), {.site = x.site()}) | padding_flag;
  }
  if ((found.local >> lane & 1) != 0 && x.tracks_undefined()) {
    const origin_id* marks = &x.state.local_marks[local_index(x, place)];
    return std::find(marks, marks + bytes, 0) == marks + bytes ? *marks : 0;
  }
  if ((found.checked() >> lane & 1) == 0 || !x.header.is_checked) return 0;
  const byte_state* states = states_at(place);
  // A word that is partly written may end in padding, but padding does not await a copy.
  const bool awaits_copy = std::find(states, states + bytes, byte_state::awaits_copy) != states + bytes;
  if (!awaits_copy && std::find(states, states + bytes, byte_state::written) != states + bytes) return 0;
  if (!awaits_copy && *states == byte_state::holds_undefined) return shared_origins()[offset_of(place)];
  const cause why = awaits_copy                       ? cause::unfinished_copy
                    : (found.shared >> lane & 1) != 0 ? cause::unwritten_shared
                                                      : cause::unwritten_global;
  // Padding follows a field that has been written, nearly always within 8 bytes, or within the 16 of a vector load.
  const byte_state* before = states - offset_of(place) % (skipped >= offset_of(place) % 16 ? 16 : 8);
  const byte_state* after = states;
  // A field that has not been set is copied along with those that have.
  if (load.struct_before != 0 || load.struct_after != 0) {
    before = std::min(before, states - skipped - load.struct_before);
    after = states - skipped + load.bytes + load.struct_after;
  }
  const bool may_be_padding = why != cause::unfinished_copy && std::find(before, after, byte_state::written) != after;
  return add_origin(why, x.thread_at(lane), {place, bytes, 1, access_kind::read, x.site()}) |
         (may_be_padding ? padding_flag : 0);
}

void set_origin_of_bytes(executor& x, const places& found, unsigned lane, std::size_t skipped, std::size_t bytes,
                         origin_id origin) {
  const std::byte* place = found.at[lane] + skipped;
  const bool is_padding = (origin & padding_flag) != 0;
  if ((found.local >> lane & 1) != 0) {
    if (x.tracks_local_writes()) std::fill_n(x.unwritten_flags_of(place), bytes, std::byte{0});
    if (origin != 0 && x.header.is_checked) start_tracking(x);
    if (x.tracks_undefined()) std::fill_n(&x.state.local_marks[local_index(x, place)], bytes, origin);
  } else if ((found.shared >> lane & 1) != 0) {
    std::fill_n(states_at(place), bytes, origin != 0 ? byte_state::holds_undefined : byte_state::written);
    if (origin != 0) std::fill_n(shared_origins() + offset_of(place), bytes, origin);
  } else {
    if (origin != 0 && !is_padding)
      report_use(x, lane, origin, "stores it, or what it computes from it, in global memory");
    if ((found.global >> lane & 1) != 0 && !is_padding) std::fill_n(states_at(place), bytes, byte_state::written);
  }
}

std::string place_text(const block& owner, const volatile void* address) {
  if (const allocation_state* home = allocation_at(address)) {
    return formatted("offset %zu of an allocation of %zu bytes", offset_of(address) - home->offset, home->bytes);
  }
  const std::size_t offset = (offset_of(address) - owner.shared_offset) % shared_slot_bytes;
  const launch_header& header = header_of(*owner.launch);
  const std::vector<shared_variable>& variables = header.code->shared;
  const auto found =
      std::ranges::find_if(variables, [&](const shared_variable& each) { return each.place.holds(offset, 1); });
  return variable_text(header, static_cast<std::size_t>(found - variables.begin()) % variables.size(),
                       static_cast<std::int64_t>(offset));
}

std::map<std::uintptr_t, std::size_t>& registered_host_memory() {
  static auto* const ranges = new std::map<std::uintptr_t, std::size_t>;
  return *ranges;
}

std::pair<std::uintptr_t, std::size_t> registered_range_at(std::uintptr_t address) {
  const auto after = registered_host_memory().upper_bound(address);
  if (after == registered_host_memory().begin() || address - std::prev(after)->first >= std::prev(after)->second)
    return {};
  return *std::prev(after);
}

}  // namespace lockstep::detail::ptx
