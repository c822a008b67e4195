#include <lockstep/testing/call_form.hpp>

#include <optional>

#include <lockstep/testing/buffer.hpp>
#include <lockstep/testing/graph.hpp>

namespace lockstep::testing {
namespace {

// Small words are the likeliest to pass for a kernel's own flags and counters.
void fill_with_garbage(const raw_buffer& scratch) {
  const std::int64_t kind = draw("garbage", 0, 3);
  if (kind < 3) return scratch.fill(kind == 0 ? 0x00 : kind == 1 ? 0xff : 0xab);
  random_bits random = random_bits::drawn();
  const std::size_t misalignment = reinterpret_cast<std::uintptr_t>(scratch.address()) % 4;
  std::vector<std::uint32_t> words(scratch.bytes() / 4 + 2);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(random.below(3));
  scratch.write(reinterpret_cast<const unsigned char*>(words.data()) + misalignment, scratch.bytes());
}

}  // namespace

call_form::call_form(std::int64_t n, std::int64_t much_spare)
    : n_(n),
      count_(static_cast<count_kind>(draw("count: immediate, 32-bit, 64-bit, clamped", 0, 3))),
      capacity_(n),
      stored_count_(n) {
  if (count_ == count_kind::immediate) return;
  const bool too_large = count_ == count_kind::clamped && (n > 0 || draw_bool("too large"));
  if (!too_large) capacity_ += draw_from<std::int64_t>("spare capacity", {0, 1, 100, n, much_spare});
  if (count_ == count_kind::clamped) {
    stored_count_ = too_large ? draw_from<std::int64_t>("count", {n + 1, INT32_MAX})
                              : draw_from<std::int64_t>("count", {-1, INT32_MIN});
  }
}

void call_form::run_erased(const std::function<status(const arguments&)>& call,
                           const std::function<void()>& reset) const {
  const owned_stream stream, producer;
  // A 32-bit count is followed by poison, which a wider load would take in.
  const raw_buffer count(count_ == count_kind::wide ? 8 : 4, 0, true), staged_count(8, 0, true);
  const buffer<short> flag;
  arguments given{.stream = stream, .count = count.address(), .flag = flag.data()};

  std::optional<raw_buffer> scratch;
  if (draw_bool("caller's scratch")) {
    std::size_t bytes = 0;
    arguments query = given;
    query.scratch.query = query_scratch{&bytes};
    check(call(query));
    REQUIRE(bytes > 0);
    const placement where = placement::drawn();
    scratch.emplace(bytes, where.offset, where.guard_after);
    fill_with_garbage(*scratch);
    given.scratch.given.emplace(scratch->address(), bytes);
  }

  const std::int64_t queueing = draw("queueing: plain, graph, count from another stream", 0, 2);
  if (queueing == 1) {
    const captured_graph graph(stream, [&] { check(call(given)); });
    const std::int64_t first_count = draw("first replay's count", 0, capacity_);
    count.write(&first_count, count.bytes());
    graph.replay();
    count.write(&stored_count_, count.bytes());
    reset();
    graph.replay();
  } else if (queueing == 2) {
    cudaEvent_t produced = nullptr;
    check(cudaEventCreateWithFlags(&produced, cudaEventDisableTiming));
    count.fill(0);
    staged_count.write(&stored_count_, 8);
    check(cudaMemcpyAsync(count.address(), staged_count.address(), count.bytes(), cudaMemcpyDeviceToDevice, producer));
    check(cudaEventRecord(produced, producer));
    check(cudaStreamWaitEvent(stream, produced));
    check(call(given));
    check(cudaEventDestroy(produced));
  } else {
    count.write(&stored_count_, count.bytes());
    check(call(given));
  }
  check(cudaStreamSynchronize(stream));
  check(cudaGetLastError());

  require_same_bits(flag.value(), count_ == count_kind::clamped ? short{1} : poisoned<short>(), "the overflow flag");
  count.check_guards();
  if (scratch) scratch->check_guards();
}

}  // namespace lockstep::testing
