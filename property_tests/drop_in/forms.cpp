#include <lockstep/testing.hpp>

#include "drop_in/forms.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace lockstep::testing {
namespace {

void with_storage(bool may_need_none, const two_phase_call& query,
                  const std::function<void(void*&, std::size_t&)>& use) {
  void* storage = nullptr;
  std::size_t bytes = 0;
  check(query(storage, bytes));
  REQUIRE(bytes > 0 || may_need_none);
  const raw_buffer scratch(std::max<std::size_t>(bytes, 1), 3, true);
  storage = scratch.address();
  use(storage, bytes);
  scratch.check_guards();
}

}  // namespace

void in_two_phases(const two_phase_call& call, bool may_need_none) {
  with_storage(may_need_none, call, [&](void*& storage, std::size_t& bytes) { check(call(storage, bytes)); });
}

void cub_form::capture(const std::function<cudaError_t(cudaStream_t)>& env_form,
                       const std::function<cudaError_t(cudaStream_t, void*&, std::size_t&)>& two_phase_form) const {
  check(cudaDeviceSynchronize());  // An earlier call may have gone to the default stream.
  const owned_stream stream;
  const auto replay = [&](const std::function<void()>& enqueue) {
    const captured_graph graph(stream, enqueue);
    REQUIRE(n_ == 0 || graph.nodes() > 0);
    graph.replay();
  };
  if (!two_phases_) return replay([&] { check(env_form(stream)); });
  with_storage(
      may_need_none_, [&](void*& storage, std::size_t& bytes) { return two_phase_form(stream, storage, bytes); },
      [&](void*& storage, std::size_t& bytes) { replay([&] { check(two_phase_form(stream, storage, bytes)); }); });
}

void in_each_form(const char* library, std::int64_t n, const std::function<void(const cub_form&)>& test) {
  for (const bool two_phases : {true, false}) {
    try {
      // Some of CUB's queries give 0 for an empty call. Ours never do.
      test({two_phases, n, n == 0 && std::string(library) == "CUB"});
    } catch (const std::runtime_error& failure) {
      throw std::runtime_error(std::string(library) + (two_phases ? ", two phases: " : ", env: ") + failure.what());
    }
  }
}

std::int64_t draw_cub_size() { return draw_size({32, 1024, 8192}, std::min<std::int64_t>(most_bytes() / 64, 300'000)); }

}  // namespace lockstep::testing
