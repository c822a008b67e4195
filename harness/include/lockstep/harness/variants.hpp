// Ways to make a trial's variants: from a call in CUB's two-phase form, and from one list that names each once.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace lockstep::harness {

// call(scratch, bytes, stream) returns a cudaError_t. Given no scratch, it only sets `bytes` to what it needs.
// That query is made here, once, so it is not timed.
template <std::invocable<void*, std::size_t&, cudaStream_t> Call>
variant two_phase(const std::string& name, Call call) {
  std::size_t needed = 0;
  throw_on_error(call(nullptr, needed, nullptr));
  const auto launch = [call](const launch_context& context) {
    std::size_t bytes = context.scratch_bytes;
    throw_on_error(call(context.scratch, bytes, context.stream));
  };
  return {.name = name, .launch = launch, .scratch_bytes = needed};
}

// The variants of a benchmark or a study. A Problem is your own copyable description of a row: its sizes and pointers.
template <class Problem>
class variant_list {
 public:
  class entry {
   public:
    // The function has one of three forms:
    //   (const Problem&, const launch_context&) enqueues the work;
    //   (const Problem&, void* scratch, std::size_t& bytes, cudaStream_t) is a two-phase call;
    //   (const std::string& name, const Problem&) returns the whole variant. Its first parameter may not be `auto`.
    template <class Function>
    entry(std::string name, Function function) : name_(std::move(name)) {
      if constexpr (std::invocable<const Function&, const Problem&, const launch_context&>) {
        make_ = [function](const std::string& own_name, const Problem& problem) {
          return variant{own_name, std::bind_front(function, problem)};
        };
      } else if constexpr (std::invocable<const Function&, const Problem&, void*, std::size_t&, cudaStream_t>) {
        make_ = [function](const std::string& own_name, const Problem& problem) {
          return two_phase(own_name, std::bind_front(function, problem));
        };
      } else {
        static_assert(std::invocable<const Function&, const std::string&, const Problem&>,
                      "a variant takes (problem, context), (problem, scratch, bytes, stream) or (name, problem)");
        make_ = function;
      }
    }

   private:
    friend variant_list;
    std::string name_;
    std::function<variant(const std::string&, const Problem&)> make_;
  };

  variant_list(std::initializer_list<entry> entries) : entries_(entries) {}

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(entries_.size());
    for (const entry& one : entries_) all.push_back(one.name_);
    return all;
  }

  // For the trial of one row.
  [[nodiscard]] std::vector<variant> make(const Problem& problem) const {
    std::vector<variant> all;
    all.reserve(entries_.size());
    for (const entry& one : entries_) all.push_back(one.make_(one.name_, problem));
    return all;
  }

 private:
  std::vector<entry> entries_;
};

}  // namespace lockstep::harness
