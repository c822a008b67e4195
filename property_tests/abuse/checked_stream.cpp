#include "abuse/checked_stream.hpp"

#include <algorithm>
#include <climits>
#include <stdexcept>
#include <utility>

namespace lockstep::abuse {

std::string planned_call::description() const {
  return given->description() + ", policy: " + policy->policy + (is_deferred ? ", deferred" : "") +
         (uses_pool ? ", pool" : ", own scratch");
}

checked_stream::checked_stream(const std::vector<const problem*>& problems) {
  for (const problem* each : problems) {
    arena_words_ = std::max(arena_words_, 2 * (each->output_words() + 32));
    scratch_bytes_ = std::max(scratch_bytes_, each->scratch_bytes());
  }
  arena_ = allocate(8 * arena_words_);
  scratch_ = allocate(scratch_bytes_ + 32);
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  check(cudaMemsetAsync(arena_.get(), poison & 0xff, 8 * arena_words_, stream_));
  check(cudaMemsetAsync(first_wrong_.get(), 0xff, most_pending * sizeof(unsigned), stream_));
}

checked_stream::~checked_stream() {
  cudaStreamSynchronize(stream_);
  cudaStreamDestroy(stream_);
}

status checked_stream::submit(const planned_call& call) {
  const std::size_t words = call.given->output_words();
  if (batch_.size == calls_per_batch || used_words_ + call.misalignment + words > arena_words_) check_batch();
  unsigned char* output = arena_.get() + 8 * (used_words_ + call.misalignment);
  used_words_ += call.misalignment + words;

  const status result = call.policy->call(call.given->prepare(output, stream_),
                                          {.stream = stream_,
                                           .deferred_count = call.is_deferred ? call.given->count_on_device() : nullptr,
                                           .scratch = call.uses_pool ? nullptr : scratch_.get() + call.misalignment,
                                           .scratch_bytes = scratch_bytes_});
  batch_.outputs[batch_.size++] = {reinterpret_cast<std::uint64_t*>(output),
                                   result.ok() ? call.given->expected() : call.given->untouched(),
                                   static_cast<unsigned>(words)};
  pending_.push_back(call);
  return result;
}

void checked_stream::check_batch() {
  compare_and_poison(batch_, reinterpret_cast<unsigned*>(first_wrong_.get()) + (std::ssize(pending_) - batch_.size),
                     stream_);
  batch_.size = 0;
  used_words_ = 0;
}

void checked_stream::finish() {
  check_batch();
  check(cudaStreamSynchronize(stream_));
  unsigned first_wrong[most_pending];
  check(cudaMemcpyAsync(first_wrong, first_wrong_.get(), sizeof first_wrong, cudaMemcpyDeviceToHost, stream_));
  check(cudaStreamSynchronize(stream_));
  const unsigned* word = first_wrong;
  for (const planned_call& call : std::exchange(pending_, {})) {
    if (*word != UINT_MAX) {
      throw std::runtime_error("wrong output from byte " + std::to_string(8 * std::size_t{*word}) + ": " +
                               call.description());
    }
    ++word;
  }
}

}  // namespace lockstep::abuse
