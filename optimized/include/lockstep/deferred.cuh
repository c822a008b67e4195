// An item count that lives on the device.
#pragma once

#include <cstddef>
#include <type_traits>

namespace lockstep {

namespace detail {
struct no_capacity {};
}  // namespace detail

// Stands in for `n`. The kernels read `source`, a pointer, one-item span or iterator to a 32- or 64-bit integer, in
// stream order, and clamp it to [0, capacity]. If that changes it they write 1 to `overflow_flag`, a pointer to any
// integer or bool; otherwise they leave the flag alone.
template <class Source, class Capacity = detail::no_capacity, class Flag = std::nullptr_t>
struct deferred {
  Source source;
  Capacity capacity{};
  Flag overflow_flag{};
};

template <class Source>
deferred(Source) -> deferred<Source>;
template <class Source, class Capacity>
deferred(Source, Capacity) -> deferred<Source, Capacity>;
template <class Source, class Capacity, class Flag>
deferred(Source, Capacity, Flag) -> deferred<Source, Capacity, Flag>;

}  // namespace lockstep
