#include "interpreter/undefined.hpp"

#include "device/streams.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/memory.hpp"

namespace lockstep::detail::ptx {
namespace {

// An origin's number holds its cause, which is thus known even when later origins have taken its place in the ring.
constexpr unsigned cause_shift = 28;
constexpr std::size_t remembered_origins = std::size_t{1} << 20;

struct origin_record {
  origin_id id = 0;
  uint3 thread_index{};
  const volatile void* address = nullptr;
  std::size_t bytes = 0;
  const void* site = nullptr;
};

std::vector<origin_record>& origins() {
  static auto* const ring = new std::vector<origin_record>(1);
  return *ring;
}

cause cause_of(origin_id origin) { return static_cast<cause>(origin >> cause_shift & 7); }

thread reader_of(const executor& x, const origin_record& from) {
  thread reader = x.thread_at(0);
  reader.index = from.thread_index;
  return reader;
}

std::string origin_lines(const executor& x, const origin_record& from) {
  const thread reader = reader_of(x, from);
  const cause why = cause_of(from.id);
  if (why == cause::absent_lane) {
    const std::string parting =
        x.state.parted_at == nullptr
            ? ""
            : "  the seed has split the warp, as a GPU may, so that __activemask() gives only some of its lanes\n" +
                  source_lines(x.state.parted_at);
    return parting + action_lines(reader, formatted("shuffles a value from lane %zu", from.bytes), from.site) +
           "  which takes no part, and\n";
  }
  if (why == cause::unwritten_local)
    return "  a local variable that has not been written is read\n" + source_lines(from.site) + "  and\n";
  constexpr const char* clauses[] = {"  which nothing has written, and\n",
                                     "  which no thread of the block has written yet, and\n",
                                     "  before any wait for the asynchronous copy that writes there, and\n"};
  return action_lines(reader,
                      formatted("reads %zu byte%s at ", from.bytes, from.bytes == 1 ? "" : "s") +
                          place_text(x.owner, from.address),
                      from.site) +
         clauses[static_cast<std::size_t>(why)];
}

// If another stream was about to write the memory, the fault is the missing wait.
void require_no_queued_write(const executor& x, const origin_record& from) {
  const operation* copy = queued_write_beside(x.launch, {pointer_to(number_of(from.address)), from.bytes});
  if (copy == nullptr) return;
  report_race(reader_of(x, from), {from.address, from.bytes, 1, access_kind::read, from.site}, *copy);
}

lane_mask marked_lanes(const executor& x, slot source) {
  return (source & constant_slot) != 0 ? 0 : x.state.marks[x.frame().first_register + source].lanes;
}

origin_id flowing_origin(const executor& x, const op& next, unsigned lane) {
  const auto of_input = [&](std::size_t input) { return origin_of(x, next.in[input], lane); };
  if (next.undefined_flow == flow::selects) {
    return of_input(2) != 0 ? of_input(2) : of_input((x[next.in[2]][lane] & 1) != 0 ? 0 : 1);
  }
  origin_id found = 0;
  for (std::size_t input = 0; input < next.in.size(); ++input) {
    const origin_id origin = of_input(input);
    const word value = x[next.in[input]][lane];
    if (origin != 0) {
      found = origin;
    } else if (next.undefined_flow == flow::packs  ? (next.in[input] & constant_slot) == 0
               : next.undefined_flow == flow::ands ? input < 2 && (next.on_predicates ? value & 1 : value) == 0
                                                   : next.undefined_flow == flow::ors && (value & 1) != 0) {
      return 0;
    }
  }
  return next.undefined_flow == flow::computes ? found & ~padding_flag : found;
}

}  // namespace

origin_id add_origin(cause why, const thread& reader, const memory_access& made) {
  static std::uint32_t count = 0;
  count = count % ((1U << cause_shift) - 1) + 1;
  const origin_id id = static_cast<origin_id>(why) << cause_shift | count;
  if (origins().size() <= count % remembered_origins) origins().emplace_back();
  origins()[count % remembered_origins] = {id, reader.index, made.address, made.bytes, made.site};
  return id;
}

void start_tracking(executor& x) {
  x.state.marks.resize(x.state.registers.size());
  x.state.local_marks.resize(x.state.local.size() * sizeof(local_chunk));
}

void mark_variables(executor& x, const op& self, lane_mask mask) {
  const call_frame& frame = x.frame();
  const routine& code = *frame.code;
  if (!x.header.is_checked) return;
  if (code.variable_bytes != 0) x.state.unwritten_local.resize(x.state.local.size());
  for (std::size_t offset = 0; offset < code.local_bytes && x.tracks_local_writes(); offset += 16) {
    local_chunk& flags = x.state.unwritten_local[(frame.first_local + offset) / 16];
    const std::byte flag{offset < code.variable_bytes};
    for_each_bit(mask, [&](unsigned lane) { flags[lane].fill(flag); });
  }
  for (std::size_t i = 0; i < self.out.size(); ++i) {
    const origin_id origin =
        add_origin(cause::unwritten_local, x.first_thread(mask), {.site = site_at(frame, code.first_reads[i])});
    for_each_bit(mask, [&](unsigned lane) { mark(x, self.out[i], lane, origin | padding_flag); });
  }
}

origin_id origin_of(const executor& x, slot source, unsigned lane) {
  if (!x.tracks_undefined() || (marked_lanes(x, source) >> lane & 1) == 0) return 0;
  return x.state.marks[x.frame().first_register + source].origins[lane];
}

void mark_register(executor& x, std::size_t index, unsigned lane, origin_id origin) {
  if (!x.tracks_undefined()) {
    if (origin == 0 || !x.header.is_checked) return;
    start_tracking(x);
  }
  register_marks& marks = x.state.marks[index];
  marks.origins[lane] = origin;
  marks.lanes = (marks.lanes & ~(1U << lane)) | (origin != 0 ? 1U << lane : 0);
}

void report_use(const executor& x, unsigned lane, origin_id origin, const char* use) {
  constexpr const char* titles[] = {"unwritten global memory", "unwritten shared memory", "unfinished copy",
                                    "value from an absent lane", "unwritten local variable"};
  const origin_record& from = origins()[(origin & low_bits(cause_shift)) % remembered_origins];
  const bool is_remembered = from.id == (origin & ~padding_flag);
  const thread& user = x.thread_at(lane);
  if (is_remembered && cause_of(origin) == cause::unwritten_global) require_no_queued_write(x, from);
  report_unless_accepted(
      titles[static_cast<std::size_t>(cause_of(origin))], x.site(), is_remembered ? from.site : nullptr, [&] {
        return kernel_line(user) +
               (is_remembered ? origin_lines(x, from) : "  a thread has long since got such a value, and\n") +
               action_lines(user, use, x.site());
      });
}

void require_defined(const executor& x, slot source, lane_mask mask, const char* use) {
  if (!x.tracks_undefined()) return;
  for_each_bit(mask & marked_lanes(x, source),
               [&](unsigned lane) { report_use(x, lane, origin_of(x, source, lane), use); });
}

void check_guard(executor& x, const op& next, lane_mask mask) {
  if (next.is != role::branch && next.is != role::store && next.is != role::atomic) return;
  for_each_bit(mask & marked_lanes(x, next.guard), [&](unsigned lane) {
    // In a reduction by shuffles, the lanes whose results nobody takes may well branch on what they got. So may
    // threads beyond the end of the data, on a variable that they have not loaded.
    const origin_id origin = origin_of(x, next.guard, lane);
    if (cause_of(origin) < cause::absent_lane) report_use(x, lane, origin, "branches on it");
  });
}

void propagate(executor& x, const op& next, lane_mask mask) {
  if (next.undefined_flow == flow::own) return;
  lane_mask affected = 0;
  if (next.undefined_flow == flow::addresses) {
    require_defined(x, next.in[0], mask, "computes an address from it");
  } else {
    for (const slot input : next.in) affected |= marked_lanes(x, input) & mask;
  }
  std::array<origin_id, 32> flowing;
  for_each_bit(affected, [&](unsigned lane) { flowing[lane] = flowing_origin(x, next, lane); });
  for (const slot output : next.out) {
    x.state.marks[x.frame().first_register + output].lanes &= ~mask;
    for_each_bit(affected, [&](unsigned lane) { mark(x, output, lane, flowing[lane]); });
  }
}

}  // namespace lockstep::detail::ptx
