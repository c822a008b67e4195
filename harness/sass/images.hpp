// What one cubin or fat binary holds, before anything is disassembled.
#pragma once

#include <functional>
#include <string_view>

#include "sass/containers.hpp"
#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

using name_test = std::function<bool(const std::string& demangled_name)>;

struct function_name {
  std::string symbol;
  std::string name;
  bool is_entry = true;
};

struct cubin_index {
  std::uint64_t digest = 0;
  int architecture = 0;
  int virtual_architecture = 0;
  std::vector<function_name> functions;
  std::map<std::string, std::uint64_t> data;  // that other cubins may use
  // Unpacks it again if no name in it was wanted at first: a library's cubins may not all fit in memory.
  std::function<std::string()> bytes;
};

struct image_index {
  std::vector<cubin_index> cubins;
  std::set<std::string> other_architectures;  // those of the cubins that were not asked for
  std::set<uncompiled_code> uncompiled;
};

struct image_request {
  std::vector<std::string> architectures;  // all if empty
  name_test is_wanted;                     // all if empty
  bool needs_uncompiled = true;
};

// The image must outlive the index. Throws std::invalid_argument or std::runtime_error.
image_index index_image(const device_image& image, const image_request& request);

}  // namespace lockstep::detail::sass
