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
    // The function has one of these forms:
    //   (problem, launch_context) enqueues the work;
    //   (problem, void* scratch, std::size_t& bytes, cudaStream_t) is a two-phase call;
    //   (const std::string& name, problem) returns the whole variant. Its first parameter may not be `auto`;
    //   (const std::string& name, problem, workspace&) does too, and can give it buffers or a check of its own.
    // The last two also get the entry's further arguments, so that one function can make several variants.
    template <class Function, class... Arguments>
    entry(std::string name, Function function, Arguments... arguments)
        : name_(std::move(name)), make_([=](const std::string& own_name, const Problem& problem, workspace& memory) {
            return make(function, own_name, problem, memory, arguments...);
          }) {}

   private:
    friend variant_list;

    template <class Function, class... Arguments>
    static variant make(const Function& function, const std::string& name, const Problem& problem,
                        [[maybe_unused]] workspace& memory, const Arguments&... arguments) {
      using std::invocable;
      using function_type = const Function&;
      if constexpr (invocable<function_type, const Problem&, const launch_context&>) {
        static_assert(sizeof...(Arguments) == 0, "only a function that returns a variant takes further arguments");
        return {name, std::bind_front(function, problem)};
      } else if constexpr (invocable<function_type, const Problem&, void*, std::size_t&, cudaStream_t>) {
        static_assert(sizeof...(Arguments) == 0, "only a function that returns a variant takes further arguments");
        return two_phase(name, std::bind_front(function, problem));
      } else if constexpr (invocable<function_type, const std::string&, const Problem&, const Arguments&...>) {
        return function(name, problem, arguments...);
      } else {
        static_assert(invocable<function_type, const std::string&, const Problem&, workspace&, const Arguments&...>,
                      "a variant takes (problem, context), (problem, scratch, bytes, stream), (name, problem) or "
                      "(name, problem, workspace)");
        return function(name, problem, memory, arguments...);
      }
    }

    std::string name_;
    std::function<variant(const std::string&, const Problem&, workspace&)> make_;
  };

  variant_list() = default;
  variant_list(std::initializer_list<entry> entries) : entries_(entries) {}

  void add(entry added) { entries_.push_back(std::move(added)); }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(entries_.size());
    for (const entry& one : entries_) all.push_back(one.name_);
    return all;
  }

  // The variants of one row's trial.
  [[nodiscard]] std::vector<variant> make(workspace& memory, const Problem& problem) const {
    std::vector<variant> all;
    all.reserve(entries_.size());
    for (const entry& one : entries_) all.push_back(one.make_(one.name_, problem, memory));
    return all;
  }

 private:
  std::vector<entry> entries_;
};

}  // namespace lockstep::harness
