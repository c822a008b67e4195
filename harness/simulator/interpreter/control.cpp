// Branches, calls and returns, and the instructions by which a thread sleeps or waits for another kernel.
#include "device/ordering.hpp"
#include "device/scheduler.hpp"
#include "device/streams.hpp"
#include "interpreter/addresses.hpp"
#include "interpreter/decoder.hpp"
#include "interpreter/findings.hpp"
#include "interpreter/undefined.hpp"

namespace lockstep::detail::ptx {
namespace {

void copy_parameters(executor& x, lane_mask mask, const call_frame& from_frame, const std::vector<byte_range>& from,
                     const call_frame& to_frame, const std::vector<byte_range>& to) {
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    for (std::size_t done = 0; done < std::min(from[i].bytes, to[i].bytes); done += 16) {
      const std::size_t source = (from_frame.first_local + from[i].begin + done) / 16,
                        target = (to_frame.first_local + to[i].begin + done) / 16;
      for_each_bit(mask, [&](unsigned lane) { x.state.local[target][lane] = x.state.local[source][lane]; });
      if (!x.tracks_undefined()) continue;
      origin_id* const marks = x.state.local_marks.data();
      for_each_bit(mask, [&](unsigned lane) {
        std::copy_n(marks + (source * 32 + lane) * 16, 16, marks + (target * 32 + lane) * 16);
      });
    }
  }
}

// What an earlier call left in the frame's place says nothing about this one.
void clear_marks(executor& x, lane_mask mask, const call_frame& frame) {
  for (std::size_t i = 0; i < frame.code->registers; ++i) x.state.marks[frame.first_register + i].lanes &= ~mask;
  for (std::size_t chunk = frame.first_local / 16; chunk < (frame.first_local + frame.code->local_bytes) / 16;
       ++chunk) {
    for_each_bit(mask, [&](unsigned lane) { std::fill_n(&x.state.local_marks[(chunk * 32 + lane) * 16], 16, 0); });
  }
}

void enter_function(executor& x, lane_mask mask, const signature& call, const function& callee) {
  if (x.frame().depth == deepest_call) {
    report(x.first_thread(mask), x.site(), "stack overflow", formatted("is %u calls deep", deepest_call));
  }
  const call_frame& frame = x.header.code->frame_of_call(x.frame(), x.index(), call, callee);
  x.make_room(frame);
  if (x.tracks_undefined()) clear_marks(x, mask, frame);
  copy_parameters(x, mask, x.frame(), call.parameters, frame, frame.code->own.parameters);
  x.jump(mask, frame, 0);
}

void leave_function(executor& x, const op& /*self*/, lane_mask mask) {
  const call_frame& frame = x.frame();
  if (frame.caller == nullptr) return x.exit(mask);
  copy_parameters(x, mask, frame, frame.code->own.results, *frame.caller, frame.call->results);
  x.jump(mask, *frame.caller, frame.call_index + 1);
}

// Calls action(value, lanes) for each value that the lanes have in a register.
template <class Action>
void for_each_value(const row& values, lane_mask mask, Action action) {
  while (mask != 0) {
    const word value = values[static_cast<unsigned>(std::countr_zero(mask))];
    lane_mask alike = 0;
    for_each_bit(mask, [&](unsigned lane) { alike |= values[lane] == value ? 1U << lane : 0; });
    action(value, alike);
    mask &= ~alike;
  }
}

void decode_call(decoder& d) {
  d.take("uni");
  std::size_t next = 0;
  const auto take_list = [&](std::vector<byte_range>& into) {
    if (next >= d.operand_count() || d.operand_at(next).is != operand::form::list) return;
    for (const operand& each : d.operand_at(next++).parts) {
      const std::optional<byte_range> place = d.frame_place(each);
      if (!place) d.refuse();
      into.push_back(*place);
    }
  };
  signature call;
  take_list(call.results);
  const operand& named = d.operand_at(next++);
  take_list(call.parameters);
  d.made.is = role::call;
  if (d.is_register(named)) {
    d.read(named, b64);
    d.made.undefined_flow = flow::addresses;
    return d.emit([call](executor& x, const op& self, lane_mask mask) {
      const row addresses = x[self.in[0]];  // a call may move the registers
      for_each_value(addresses, mask, [&](word address, lane_mask callers) {
        const function* callee = x.header.code->home.function_at(address);
        if (callee == nullptr || callee->is_entry) {
          report(x.first_thread(callers), x.site(), "crash",
                 formatted("calls address 0x%zx, which is not a device function's", address));
        }
        enter_function(x, callers, call, *callee);
      });
    });
  }
  if (named.name.starts_with("cuda") || named.name.starts_with("__cudaCDP")) {
    throw unsupported("device-side launches and runtime calls (" + std::string(named.name) + ")");
  }
  if (const function* callee = d.owner.home.find_function(d.source.home, named.name)) {
    return d.emit([call, callee](executor& x, const op&, lane_mask mask) { enter_function(x, mask, call, *callee); });
  }
  handler provided = driver_function(named.name, call);
  if (!provided)
    throw unsupported("a call to " + variable_name(named.name) +
                      ", which the program's PTX does not define. A call between files needs -rdc=true");
  d.emit(std::move(provided));
}

void decode_branch(decoder& d) {
  d.take("uni");
  d.made.is = role::branch;
  if (d.name == "bra") {
    d.made.targets = d.targets_of(d.operand_at(0));
    return d.emit([](executor& x, const op& self, lane_mask mask) {
      // The optimiser turns a wait for a plain variable into a loop that does nothing.
      if (self.targets[0] == x.index()) x.pause(mask);
      x.jump(mask, x.frame(), self.targets[0]);
    });
  }
  d.take("idx");
  d.read(d.operand_at(0), b32);
  d.require_counts(0, 1);
  d.made.targets = d.targets_of(d.operand_at(1));
  d.emit([](executor& x, const op& self, lane_mask mask) {
    require_defined(x, self.in[0], mask, "branches on it");
    for_each_value(x[self.in[0]], mask, [&](word value, lane_mask alike) {
      const auto index = static_cast<std::uint32_t>(value);
      if (index >= self.targets.size()) report(x.first_thread(alike), x.site(), "crash", "branches beyond its table");
      x.jump(alike, x.frame(), self.targets[index]);
    });
  });
}

void trap(executor& x, const op& /*self*/, lane_mask mask) {
  if (x.state.lacks_grid_workspace) {
    report(x.first_thread(mask), x.site(), "invalid launch",
           "synchronises the grid, but the launch is not cooperative");
  }
  report(x.first_thread(mask), x.site(), "trap", "calls __trap()");
}

void wait_for_previous_kernel(executor& x, const op& /*self*/, lane_mask mask) {
  if (x.launch.after.of(x.launch.queue) + 1 == x.launch.position) return;  // it started in order
  if (is_first_in_queue(x.launch))
    return for_each_bit(mask, [&](unsigned lane) { order_after_previous_kernel(x.thread_at(lane)); });
  x.pause(mask);
  x.jump(mask, x.frame(), x.index());
}

}  // namespace

bool decode_control(decoder& d) {
  if (d.is_one_of({"bra", "brx"})) {
    decode_branch(d);
  } else if (d.name == "call") {
    decode_call(d);
  } else if (d.is_one_of({"ret", "exit", "trap", "brkpt"})) {
    d.take("uni");
    d.made.is = role::leave;
    d.emit(d.name == "ret"    ? leave_function
           : d.name == "exit" ? +[](executor& x, const op&, lane_mask mask) { x.exit(mask); }
                              : trap);
  } else if (d.name == "nanosleep") {
    d.read(d.operand_at(0), d.take_type());
    d.require_counts(0, 1);
    d.emit([](executor& x, const op& self, lane_mask mask) {
      cpu.cycles_slept += x[self.in[0]][static_cast<unsigned>(std::countr_zero(mask))] & low_bits(32);
      x.state.sample.has_used_clock = true;
      x.pause(mask);
    });
  } else if (d.name == "griddepcontrol" && d.take("wait")) {
    d.emit(wait_for_previous_kernel);
  } else if (d.name == "griddepcontrol" && d.take("launch_dependents")) {
    d.emit([](executor& x, const op&, lane_mask mask) {
      for_each_bit(mask, [&](unsigned lane) { let_next_start(x.thread_at(lane)); });
    });
  } else if (d.is_one_of({"setmaxnreg", "pmevent"})) {
    d.take_all();  // there is no limit to the registers, and no profiler
    d.emit([](executor&, const op&, lane_mask) {});
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::detail::ptx
