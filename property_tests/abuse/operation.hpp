// A call of the library with its types erased, the reference's answer to it, and the policies that it runs under.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <lockstep/deferred.cuh>
#include <lockstep/options.cuh>
#include <lockstep/status.cuh>

namespace lockstep::abuse {

// One side of a call, on the host or on the device: a few scalars, and up to two columns of items.
struct ranges {
  unsigned char* scalars;
  unsigned char* columns[2];

  template <class T>
  [[nodiscard]] T* scalar(int index = 0) const {
    return reinterpret_cast<T*>(scalars + 8 * index);
  }

  template <class T>
  [[nodiscard]] T* column(int index = 0) const {
    return reinterpret_cast<T*>(columns[index]);
  }
};

struct arguments {
  ranges input, output;
  std::int64_t n, capacity;
  bool descending;

  template <class T>
  [[nodiscard]] std::span<T> from(int index = 0) const {
    return {input.column<T>(index), static_cast<std::size_t>(n)};
  }

  template <class T>
  [[nodiscard]] std::span<T> to(int index = 0) const {
    return {output.column<T>(index), static_cast<std::size_t>(n)};
  }
};

// What changes from one call to the next with the same arguments.
struct call_form {
  cudaStream_t stream = nullptr;
  const std::int64_t* deferred_count = nullptr;
  void* scratch = nullptr;  // null for the library's pool
  std::size_t scratch_bytes = 0;
  std::size_t* query = nullptr;
};

// Makes call(n, options).
template <class Call>
status call_in(const call_form& form, const arguments& given, Call call) {
  const auto with_count = [&](auto n) {
    if (form.query != nullptr) return call(n, env{query_scratch{form.query}});
    if (form.scratch != nullptr) return call(n, env{form.stream, scratch{form.scratch, form.scratch_bytes}});
    return call(n, env{form.stream});
  };
  return form.deferred_count != nullptr ? with_count(deferred{form.deferred_count, given.capacity})
                                        : with_count(given.n);
}

struct variant {
  const char* policy;
  status (*call)(const arguments&, const call_form&);
};

struct operation {
  const char* name;
  std::size_t item_bytes;
  int inputs, outputs;  // columns
  bool may_be_in_place;
  void (*solve)(const arguments&);
  std::vector<variant> variants;
  std::uint64_t input_mask = UINT64_MAX;
};

// One file defines each, so that they compile side by side.
std::vector<operation> reductions();
std::vector<operation> transforms();
std::vector<operation> scans();
std::vector<operation> selections();
std::vector<operation> segmented_calls();
std::vector<operation> key_sorts();
std::vector<operation> wide_key_sorts();
std::vector<operation> pair_sorts();
std::vector<operation> segmented_sorts();

}  // namespace lockstep::abuse
