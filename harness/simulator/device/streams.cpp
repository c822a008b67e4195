#include "device/streams.hpp"

#include <deque>
#include <limits>

#include "device/access.hpp"
#include "device/allocations.hpp"
#include "device/interpreter_calls.hpp"
#include "device/lock.hpp"
#include "device/report.hpp"
#include "device/scheduler.hpp"
#include "device/settings.hpp"

namespace lockstep::detail::engine {
namespace {

struct queue_state {
  std::deque<std::shared_ptr<task>> tasks;  // those that have not been retired, the started ones first
  std::uint64_t enqueued = 0, started = 0, retired = 0;
  progress waits;
  bool open = true, blocking = true;
  std::uint64_t opened = 0;  // so that choices between queues do not depend on which numbers were free
};

struct queue_set {
  std::deque<queue_state> queues = std::deque<queue_state>(1);
  std::uint64_t queues_opened = 0;
  progress seen_by_host;
  std::deque<std::shared_ptr<task>> recent;  // by first actor
  actor_id next_actor = 1;
  bool may_have_work = false;
};

queue_set& all() {
  static auto* const one = new queue_set;
  return *one;
}

bool reached(const progress& point) {
  for (std::size_t queue = 0; queue < point.size(); ++queue) {
    if (all().queues[queue].retired < point.of(queue)) return false;
  }
  return true;
}

progress own_end(std::size_t queue) {
  progress point = all().queues[queue].waits;
  point.raise(queue, all().queues[queue].enqueued);
  return point;
}

// The legacy default stream and the blocking streams wait for each other.
void add_implicit_waits(std::size_t queue) {
  if (queue == 0) {
    for (std::size_t other = 1; other < all().queues.size(); ++other) {
      if (all().queues[other].blocking) make_wait(0, own_end(other));
    }
  } else if (all().queues[queue].blocking) {
    make_wait(queue, own_end(0));
  }
}

task* startable_task(const queue_state& queue) {
  if (queue.started == queue.enqueued) return nullptr;
  const std::size_t place = queue.started - queue.retired;
  task& next = *queue.tasks[place];
  if (!reached(next.after)) return nullptr;
  // Only a dependent launch gets here with a task still ahead of it.
  return place == 0 || queue.tasks[place - 1]->yielded_blocks == queue.tasks[place - 1]->actors ? &next : nullptr;
}

void compare_with_unordered(task& started, task& other) {
  if (started.is_kernel() != other.is_kernel()) {
    (started.is_kernel() ? started : other).unordered_copies.push_back((started.is_kernel() ? other : started).work);
  } else if (!started.is_kernel()) {
    const operation &first = *other.work, &second = *started.work;
    if (first.written.overlaps(second.written) || first.written.overlaps(second.read) ||
        first.read.overlaps(second.written)) {
      report_race(first, second);
    }
  }
}

// Numbers the task's actors, and finds the recent tasks that nothing orders with it. True if a kernel is among them.
bool enter_history(const std::shared_ptr<task>& started) {
  std::deque<std::shared_ptr<task>>& recent = all().recent;
  while (recent.size() >= 64 && recent.front()->finished) recent.pop_front();
  if (started->actors > std::numeric_limits<actor_id>::max() - all().next_actor) {
    fail("too many blocks", "  One program can run at most 2^32 blocks.\n");
  }
  started->first_actor = started->floor = started->floor_after_wait = all().next_actor;
  all().next_actor += started->actors;
  bool beside_a_kernel = false;
  for (const auto& other : recent) {
    if (started->follows(*other, false)) continue;
    started->floor = std::min(started->floor, other->first_actor);
    if (started->follows(*other, true)) continue;
    started->floor_after_wait = std::min(started->floor_after_wait, other->first_actor);
    beside_a_kernel |= other->is_kernel();
    compare_with_unordered(*started, *other);
  }
  recent.push_back(started);
  return beside_a_kernel;
}

void run_at_once(task& started, bool beside_a_kernel) {
  const operation& work = *started.work;
  if (work.type == cudaGraphNodeTypeMemcpy || work.type == cudaGraphNodeTypeMemset) {
    for (const memory_range& range : {work.read, work.written}) {
      const allocation_state* home = allocation_at(range.start);
      if (home != nullptr && !home->holds(offset_of(range.start), range.bytes)) report_bad_address(work, range);
    }
  }
  if (beside_a_kernel) {
    check_range(started, work.read, access_kind::read);
    check_range(started, work.written, access_kind::write);
  }
  ptx::before_copy_or_fill(started);
  work.action();
  end_task(started);
}

bool start_a_task() {
  if (!all().may_have_work) return false;
  std::vector<queue_state*> free;
  for (queue_state& queue : all().queues) {
    if (startable_task(queue) != nullptr) free.push_back(&queue);
  }
  all().may_have_work = free.size() > 1;
  if (free.empty()) return false;
  std::ranges::sort(free, {}, &queue_state::opened);
  queue_state& queue = *free[random_below(free.size())];
  const std::shared_ptr<task> started = queue.tasks[queue.started++ - queue.retired];
  const bool beside_a_kernel = enter_history(started);
  note_progress();
  if (started->is_kernel()) {
    start_kernel(*started);
  } else {
    run_at_once(*started, beside_a_kernel);
  }
  return true;
}

void step() {
  if (one_in(2) && start_a_task()) return;
  if (!run_busy_warps() && !start_a_task()) run_waiting_warps();
}

bool run_until(const progress& point, std::uint64_t most_steps) {
  for (; most_steps > 0 && !reached(point); --most_steps) step();
  return reached(point);
}

}  // namespace

std::size_t open_queue(bool blocking) {
  std::deque<queue_state>& queues = all().queues;
  const auto unused =
      std::ranges::find_if(queues, [](const queue_state& each) { return !each.open && each.tasks.empty(); });
  const auto number = static_cast<std::size_t>(unused - queues.begin());
  queue_state& queue = unused != queues.end() ? *unused : queues.emplace_back();
  queue.open = true;
  queue.blocking = blocking;
  queue.opened = ++all().queues_opened;
  return number;
}

void close_queue(std::size_t queue) { all().queues[queue].open = false; }

void enqueue(std::size_t queue, std::shared_ptr<const operation> work) {
  ptx::before_enqueueing(*work);
  add_implicit_waits(queue);
  queue_state& target = all().queues[queue];
  target.waits.join(all().seen_by_host);
  auto added = std::make_shared<task>();
  added->queue = queue;
  added->position = ++target.enqueued;
  added->after = target.waits;
  const bool early = work->config.dependent && !target.tasks.empty() && target.tasks.back()->is_kernel();
  added->after.raise(queue, early ? target.tasks.back()->after.of(queue) : added->position - 1);
  if (work->kernel != nullptr) added->actors = work->config.grid.x * work->config.grid.y * work->config.grid.z;
  added->work = std::move(work);
  target.tasks.push_back(std::move(added));
  look_for_work();
}

progress end_of(std::size_t queue) {
  add_implicit_waits(queue);
  progress point = own_end(queue);
  point.join(all().seen_by_host);
  return point;
}

progress end_of_all() {
  progress point;
  for (std::size_t queue = 0; queue < all().queues.size(); ++queue) point.raise(queue, all().queues[queue].enqueued);
  return point;
}

bool has_pending_work() { return !reached(end_of_all()); }

void make_wait(std::size_t queue, const progress& point) { all().queues[queue].waits.join(point); }

void wait_for(const progress& point) {
  run_until(point, std::numeric_limits<std::uint64_t>::max());
  all().seen_by_host.join(point);
}

bool poll(const progress& point) {
  if (!run_until(point, 4)) return false;
  all().seen_by_host.join(point);
  return true;
}

void finish_all_work() {
  wait_for(end_of_all());
  all().recent.clear();
  all().may_have_work = false;
}

void run_briefly() {
  const device_lock lock;
  run_until(end_of_all(), 4);
}

void end_task(task& ended) {
  ended.finished = true;
  ended.unordered_copies.clear();
  queue_state& queue = all().queues[ended.queue];
  for (; !queue.tasks.empty() && queue.tasks.front()->finished; ++queue.retired) queue.tasks.pop_front();
  ++cpu.steps;
  note_progress();
  look_for_work();
}

const operation* queued_write_beside(const task& launch, const memory_range& range) {
  for (const queue_state& queue : all().queues) {
    for (const auto& each : queue.tasks) {
      if (!each->finished && each->work->written.overlaps(range) && !each->follows(launch, true))
        return each->work.get();
    }
  }
  return nullptr;
}

void look_for_work() { all().may_have_work = true; }

bool is_first_in_queue(const task& launch) { return all().queues[launch.queue].retired + 1 == launch.position; }

actor_id next_actor() { return all().next_actor; }

const task* task_of(actor_id actor) {
  const auto& recent = all().recent;
  const auto after = std::ranges::upper_bound(recent, actor, {}, [](const auto& each) { return each->first_actor; });
  return after == recent.begin() ? nullptr : std::prev(after)->get();
}

}  // namespace lockstep::detail::engine
