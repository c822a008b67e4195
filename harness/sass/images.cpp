#include "sass/images.hpp"

#include <algorithm>
#include <memory>

#include "sass/elf.hpp"
#include "sass/names.hpp"
#include "sass/references.hpp"
#include "sass/tools.hpp"
#include "sass/uncompiled.hpp"
#include "support/architecture.hpp"
#include "support/digest.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::sass {
namespace {

using entry_list = std::vector<fatbin_entry>;

bool is_asked_for(int architecture, const image_request& request) {
  return request.architectures.empty() ||
         std::ranges::count(request.architectures, architecture, architecture_number) > 0;
}

cubin_index index_cubin(std::string_view bytes) {
  const elf_file cubin = parse_cubin(bytes);
  cubin_index index{.digest = digest_of(bytes),
                    .architecture = cubin_architecture(bytes),
                    .virtual_architecture = cubin_virtual_architecture(bytes),
                    .data = data_for_linking(cubin)};
  std::set<std::string_view> entry_points;
  for (const elf_symbol& symbol : cubin.symbols) {
    if (symbol.is_entry) entry_points.insert(symbol.name);
  }
  for (const elf_section& section : cubin.sections) {
    if (std::string_view symbol = section.name; consume(symbol, ".text."))
      index.functions.push_back({std::string(symbol), demangled(symbol), entry_points.contains(symbol)});
  }
  return index;
}

void add_cubins(const entry_list& entries, const name_test& is_wanted, image_index& index) {
  if (entries.empty()) return;
  std::vector<std::string> cubins = unpack(fatbin_of(entries));
  if (cubins.size() != entries.size()) throw std::runtime_error("cuobjdump did not unpack all of its cubins");
  for (std::size_t i = 0; i < cubins.size(); ++i) {
    cubin_index& cubin = index.cubins.emplace_back(index_cubin(cubins[i]));
    if (!is_wanted || std::ranges::any_of(cubin.functions, is_wanted, &function_name::name)) {
      cubin.bytes = [held = std::make_shared<std::string>(std::move(cubins[i]))] { return *held; };
    } else {
      cubin.bytes = [entries, i] { return std::move(unpack(fatbin_of(entries)).at(i)); };
    }
  }
}

// Whether PTX or LTO IR would go uncompared. If no architectures were requested, that is any such code without a cubin
// of its own. Otherwise it is the code that one of those GPUs would JIT-compile, for lack of a cubin.
bool lacks_machine_code(const fatbin_entry& entry, const entry_list& cubins, const image_index& index,
                        const image_request& request) {
  if (request.architectures.empty()) {
    // A cubin for sm_90 may come from compute_80, and then says nothing about the compute_90 code beside it.
    for (std::size_t i = 0; i < cubins.size(); ++i) {
      const bool is_from_it = index.cubins[i].virtual_architecture == architecture_number(entry.architecture);
      if (cubins[i].architecture == entry.architecture && is_from_it) return false;
    }
    return true;
  }
  return std::ranges::any_of(request.architectures, [&](const std::string& name) {
    const int gpu = architecture_number(name);
    const auto is_for_gpu = [&](const fatbin_entry& cubin) { return architecture_number(cubin.architecture) == gpu; };
    return architecture_number(entry.architecture) <= gpu && std::ranges::none_of(cubins, is_for_gpu);
  });
}

}  // namespace

image_index index_image(const device_image& image, const image_request& request) {
  image_index index;
  // Returns whether to read the cubin.
  const auto admit = [&](const std::string& architecture, std::string_view bytes) {
    const int number = architecture_number(architecture);
    if (!is_asked_for(number, request)) {
      index.other_architectures.insert(architecture);
      return false;
    }
    // Libraries embed code for GPUs that CUDA 13 cannot disassemble, which must not keep the rest from being compared.
    if (!image.is_embedded || number >= 75) return true;
    index.uncompiled.insert({architecture, "", digest_of(bytes)});
    return false;
  };
  if (const std::string_view bytes = image.bytes; is_cubin(bytes)) {
    if (admit("sm_" + std::to_string(cubin_architecture(bytes)), bytes))
      index.cubins.emplace_back(index_cubin(bytes)).bytes = [bytes] { return std::string(bytes); };
    return index;
  }

  entry_list cubins, others, ptx;
  for (const fatbin_entry& entry : entries_in(image.bytes)) {
    if (entry.holds != fatbin_entry::form::cubin) {
      others.push_back(entry);
    } else if (admit(entry.architecture, entry.payload)) {
      cubins.push_back(entry);
    }
  }
  add_cubins(cubins, request.is_wanted, index);

  for (const fatbin_entry& entry : others) {
    if (!request.needs_uncompiled || !lacks_machine_code(entry, cubins, index, request)) continue;
    if (entry.holds == fatbin_entry::form::ptx) {
      ptx.push_back(entry);
    } else {
      index.uncompiled.insert({"lto_" + entry.architecture.substr(3), "", digest_of(entry.payload)});
    }
  }
  if (!ptx.empty()) index.uncompiled.merge(uncompiled_in_listing(list_ptx(fatbin_of(ptx))));
  return index;
}

}  // namespace lockstep::detail::sass
