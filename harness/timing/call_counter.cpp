#include "timing/call_counter.hpp"

#include <algorithm>
#include <initializer_list>

namespace lockstep::detail {

call_kind kind_of_call(std::string_view function) {
  if (!function.starts_with("cu")) return call_kind::other;
  function.remove_prefix(function.starts_with("cuda") ? 4 : 2);
  const auto is = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return function.starts_with(start); });
  };
  const auto has = [&](std::string_view part) { return function.find(part) != std::string_view::npos; };

  if (is({"Malloc", "MemAlloc", "HostAlloc", "MemHostAlloc", "MemCreate", "HostRegister", "MemHostRegister",
          "ArrayCreate", "Array3DCreate"})) {
    return has("Async") ? call_kind::pool_request : call_kind::allocation;
  }
  if (is({"Free", "MemFree", "MemRelease", "HostUnregister", "MemHostUnregister", "ArrayDestroy"})) {
    return has("Async") ? call_kind::other : call_kind::free;
  }
  return has("Synchronize") || (is({"Memcpy"}) && !has("Async")) ? call_kind::synchronisation : call_kind::other;
}

void add_calls(call_counts& total, const call_counts& more) {
  total.allocations += more.allocations;
  total.frees += more.frees;
  total.synchronisations += more.synchronisations;
  total.pool_requests += more.pool_requests;
  for (const std::string& function : more.functions) {
    if (std::ranges::count(total.functions, function) == 0) total.functions.push_back(function);
  }
}

void call_counter::enter(std::string_view function, int& depth) {
  using enum call_kind;
  const call_kind kind = kind_of_call(function);
  if (kind == other || depth++ > 0) return;
  call_counts one{kind == allocation, kind == free, kind == synchronisation, kind == pool_request};
  if (kind != pool_request) one.functions.emplace_back(function.substr(0, function.find('_')));
  add_calls(counts, one);
}

void call_counter::leave(std::string_view function, int& depth) {
  if (kind_of_call(function) != call_kind::other && depth > 0) --depth;
}

void call_counter::add_growth() { add_calls(counts, {.allocations = 1, .functions = {"a pool's growth"}}); }

}  // namespace lockstep::detail
