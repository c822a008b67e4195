// Expected values for inputs too large to copy. Each shrinks the input on the device, in the plainest way, to a short
// list with the same sum, which the host reference then adds. They share no code with the kernels under test.
#pragma once

#include <lockstep/harness/trial.hpp>

#include <concepts>
#include <cstddef>
#include <vector>

namespace lockstep::experiments {

// Entry j is the sum, in T, of the items whose index is j modulo the list's even length. For unsigned integers, and for
// floating-point data that no addition rounds.
template <class T>
std::vector<T> column_sums(harness::workspace& memory, const T* items, std::size_t count);

// Terms whose exact sum is that of the finite items, provided that 2^32 times the largest does not overflow a double.
template <std::floating_point T>
std::vector<double> exact_terms(harness::workspace& memory, const T* items, std::size_t count);

}  // namespace lockstep::experiments
