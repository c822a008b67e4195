// Queues of work, and the loop that runs them. Nothing runs until the host waits or polls; then whatever is free to
// start does, in an order that the seed picks.
#pragma once

#include "device/operation.hpp"

namespace lockstep::detail::engine {

// A queue's number is reused once it has been closed and has run empty. Queue 0 is the legacy default stream's.
std::size_t open_queue(bool blocking);
void close_queue(std::size_t queue);

void enqueue(std::size_t queue, std::shared_ptr<const operation> work);

// Everything enqueued so far and all that it waits for, as an event records it.
progress end_of(std::size_t queue);
progress end_of_all();
bool has_pending_work();
void make_wait(std::size_t queue, const progress& point);

// For the host. Work that it enqueues afterwards is ordered after the point.
void wait_for(const progress& point);
bool poll(const progress& point);
void finish_all_work();
void run_briefly();

// For the scheduler.
void end_task(task& ended);
void look_for_work();
bool is_first_in_queue(const task& launch);

// A copy or fill that will write there, has not started, and is not ordered after the launch. Null if there is none.
const operation* queued_write_beside(const task& launch, const memory_range& range);

actor_id next_actor();

// Null if the actor ended so long ago that it counts as ordered with everything.
const task* task_of(actor_id actor);

}  // namespace lockstep::detail::engine
