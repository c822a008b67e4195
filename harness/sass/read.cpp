#include "sass/read.hpp"

#include <fmt/core.h>

#include <set>
#include <unordered_map>

#include "sass/attributes.hpp"
#include "sass/containers.hpp"
#include "sass/listing.hpp"
#include "sass/names.hpp"
#include "sass/references.hpp"
#include "sass/source_lines.hpp"
#include "sass/tools.hpp"
#include "sass/uncompiled.hpp"
#include "support/architecture.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace lockstep::detail::sass {
namespace {

struct input {
  binary result;
  std::string bytes;
  std::vector<device_image> images;
  std::set<std::string, by_generation> architectures;  // also those that were not asked for
  const char* why_empty = "it holds no device code";
};

// A cubin, read once however many of the files hold it.
struct distinct_cubin {
  cubin_index index;  // its functions are those that are not yet in `kernels`
  std::vector<input*> holders;
  std::vector<kernel> kernels;
};

template <class Step>
void naming_file_in_errors(const input& file, Step step) {
  try {
    step();
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", file.result.name, error.what()));
  }
}

void open_input(const std::vector<std::string>& architectures, input& file) {
  if (is_container(file.bytes)) {
    file.images = device_images(file.bytes);
    if (!file.images.empty()) file.why_empty = "it holds no kernel as machine code; PTX and LTO IR cannot be compared";
    return;
  }
  file.bytes = as_utf8(file.bytes);
  // A listing that was copied from a web page is aligned with non-breaking spaces.
  if (contains(file.bytes, "\u00A0")) file.bytes = replaced(file.bytes, {{"\u00A0", " "}});
  file.result.kernels = parse_listing(file.bytes);
  file.why_empty = "it is neither a binary with device code nor a listing of kernels from `cuobjdump -sass`";
  for (const uncompiled_code& code : uncompiled_in_listing(file.bytes)) {
    const std::string architecture = "sm" + code.target.substr(code.target.find('_'));
    if (architectures.empty() || std::ranges::count(architectures, architecture) > 0)
      file.result.uncompiled.insert(code);
  }
}

// What the files have in common is unpacked once.
std::vector<distinct_cubin> distinct_cubins(std::vector<input>& inputs, const image_request& request) {
  std::vector<std::pair<device_image, std::vector<input*>>> images;
  std::unordered_map<std::string_view, std::size_t> image_numbers;
  for (input& file : inputs) {
    for (const device_image& image : file.images) {
      const auto [place, is_new] = image_numbers.try_emplace(image.bytes, images.size());
      if (is_new) images.push_back({image, {}});
      images[place->second].second.push_back(&file);
    }
  }
  std::vector<image_index> indices(images.size());
  in_parallel(images.size(), [&](std::size_t i) {
    const std::vector<input*>& holders = images[i].second;
    image_request own = request;
    own.needs_uncompiled = inputs.size() == 1 || std::set(holders.begin(), holders.end()).size() < inputs.size();
    naming_file_in_errors(*holders.front(), [&] { indices[i] = index_image(images[i].first, own); });
  });

  std::vector<distinct_cubin> cubins;
  std::map<std::uint64_t, std::size_t> cubin_numbers;
  for (std::size_t i = 0; i < images.size(); ++i) {
    for (input* file : images[i].second) {
      file->architectures.insert(indices[i].other_architectures.begin(), indices[i].other_architectures.end());
      file->result.uncompiled.insert(indices[i].uncompiled.begin(), indices[i].uncompiled.end());
    }
    for (cubin_index& cubin : indices[i].cubins) {
      const auto [place, is_new] = cubin_numbers.try_emplace(cubin.digest, cubins.size());
      if (is_new) cubins.push_back({std::move(cubin)});
      std::ranges::copy(images[i].second, std::back_inserter(cubins[place->second].holders));
    }
  }
  return cubins;
}

using function_test = std::function<bool(const cubin_index&, const function_name&)>;

void read_functions(distinct_cubin& cubin, const function_test& is_chosen) {
  std::set<std::string, std::less<>> symbols;
  std::erase_if(cubin.index.functions, [&](const function_name& function) {
    if (!is_chosen(cubin.index, function)) return false;
    symbols.insert(function.symbol);
    return true;
  });
  if (symbols.empty()) return;
  const std::string bytes = cubin.index.bytes();
  const bool is_whole = cubin.index.functions.empty() && cubin.kernels.empty();
  std::vector<kernel> kernels = parse_listing(is_whole ? disassemble(bytes) : disassemble(bytes, symbols));
  if (kernels.size() != symbols.size()) {
    throw std::runtime_error(
        fmt::format("cuobjdump listed {} of a cubin's {} functions", kernels.size(), symbols.size()));
  }
  const elf_file parsed = parse_cubin(bytes);
  add_attributes(parsed, kernels);
  add_references(parsed, kernels);
  add_source_lines(parsed, kernels);
  std::ranges::move(kernels, std::back_inserter(cubin.kernels));
}

void read_functions(std::vector<distinct_cubin>& cubins, const function_test& is_chosen) {
  in_parallel(cubins.size(), [&](std::size_t i) {
    naming_file_in_errors(*cubins[i].holders.front(), [&] { read_functions(cubins[i], is_chosen); });
  });
}

// An architecture and a loose name. Functions that share one are paired by name, so they are read together.
using family = std::pair<int, std::string>;

family family_of(int architecture, const std::string& name) {
  return {architecture, without_lambda_numbers(without_versions(name))};
}

// The families with a wanted name. If one of them has no partner of the same name in another file, it may have been
// renamed, so all other families without a partner are read too.
std::set<family> families_to_read(const std::vector<input>& inputs, const std::vector<distinct_cubin>& cubins,
                                  const name_test& is_wanted) {
  std::map<family, std::map<const input*, std::set<std::string_view>>> members;
  std::set<family> chosen;
  const auto add = [&](const input* file, int architecture, const std::string& name) {
    const family key = family_of(architecture, name);
    members[key][file].insert(name);
    if (is_wanted(name)) chosen.insert(key);
  };
  for (const input& file : inputs) {
    for (const kernel& listed : file.result.kernels) add(&file, architecture_number(listed.architecture), listed.name);
  }
  for (const distinct_cubin& cubin : cubins) {
    for (const input* file : cubin.holders) {
      for (const function_name& function : cubin.index.functions) add(file, cubin.index.architecture, function.name);
    }
  }

  const auto is_uneven = [&](const family& key) {
    const auto& by_file = members.at(key);
    const auto differs = [&](const auto& one) { return one.second.size() != by_file.begin()->second.size(); };
    return by_file.size() < inputs.size() || std::ranges::any_of(by_file, differs);
  };
  std::set<int> with_renaming;
  for (const family& key : chosen) {
    if (is_uneven(key)) with_renaming.insert(key.first);
  }
  std::set<std::pair<const input*, int>> seen;
  for (const family& key : chosen) {
    for (const auto& [file, names] : members.at(key)) seen.emplace(file, key.first);
  }
  for (const auto& [key, by_file] : members) {
    if (with_renaming.contains(key.first) && is_uneven(key)) chosen.insert(key);
    // One function of each architecture, so that the file is still known to have that.
    for (const auto& [file, names] : by_file) {
      if (seen.emplace(file, key.first).second) chosen.insert(key);
    }
  }
  return chosen;
}

void read_wanted(const std::vector<input>& inputs, std::vector<distinct_cubin>& cubins, const name_test& is_wanted) {
  const std::set<family> chosen = families_to_read(inputs, cubins, is_wanted);
  read_functions(cubins, [&](const cubin_index& cubin, const function_name& function) {
    return chosen.contains(family_of(cubin.architecture, function.name));
  });
  const auto calls_out = [](const distinct_cubin& cubin) {
    return std::ranges::any_of(cubin.kernels,
                               [](const kernel& one) { return std::ranges::any_of(one.code, is_call_out); });
  };
  if (std::ranges::any_of(cubins, calls_out))
    read_functions(cubins, [](const cubin_index&, const function_name& function) { return !function.is_entry; });
}

// Separately compiled code may use a variable that another object of its library defines.
void link_data(input& file, const std::vector<distinct_cubin>& cubins) {
  for (const distinct_cubin& cubin : cubins) {
    const std::map<std::string, std::uint64_t>& data = cubin.index.data;
    if (data.empty() || std::ranges::count(cubin.holders, &file) == 0) continue;
    for (kernel& function : file.result.kernels) {
      if (function.external_data.empty()) continue;
      if (architecture_number(function.architecture) != cubin.index.architecture) continue;
      for (auto& [name, digest] : function.external_data) {
        if (data.contains(name)) digest = digest.value_or(0) + data.at(name);
      }
    }
  }
}

bool is_copy(const kernel& one, const kernel& other) {
  const auto same = [](const instruction& x, const instruction& y) {
    return x.low == y.low && x.high == y.high && x.reference == y.reference && x.text == y.text;
  };
  return one.usage == other.usage && one.launch_attributes == other.launch_attributes &&
         one.references == other.references && std::ranges::equal(one.code, other.code, same);
}

void keep_wanted(input& file, const std::vector<std::string>& architectures) {
  std::map<std::pair<std::string, std::string>, std::vector<kernel*>> by_name;
  for (kernel& function : file.result.kernels) {
    file.architectures.insert(function.architecture);
    if (architectures.empty() || std::ranges::count(architectures, function.architecture) > 0)
      by_name[{function.architecture, function.name}].push_back(&function);
  }
  // Kernels of the same name are merged only if all are identical. Otherwise all stay, since one may have changed into
  // a copy of another.
  std::set<const kernel*> wanted_kernels;
  for (const auto& [name, group] : by_name) {
    const kernel& first = *group.front();
    const bool are_copies = std::ranges::all_of(group, [&](const kernel* one) { return is_copy(first, *one); });
    wanted_kernels.insert(group.begin(), are_copies ? group.begin() + 1 : group.end());
  }
  std::vector<kernel> kept;
  for (kernel& function : file.result.kernels) {
    if (wanted_kernels.contains(&function)) kept.push_back(std::move(function));
  }
  if (file.architectures.empty()) throw std::runtime_error(file.why_empty);
  for (const std::string& wanted : architectures) {
    if (std::ranges::count(kept, wanted, &kernel::architecture) > 0) continue;
    throw std::runtime_error(
        fmt::format("it has no kernel for {}, only for {}", wanted, comma_separated(file.architectures)));
  }
  file.result.kernels = std::move(kept);
}

}  // namespace

std::vector<binary> read_binaries(const std::vector<std::filesystem::path>& files,
                                  const std::vector<std::string>& architectures, const name_test& is_wanted) {
  for (const std::string& name : architectures) require_architecture(name);
  std::vector<input> inputs(files.size());
  in_parallel(files.size(), [&](std::size_t i) {
    inputs[i].result.name = files[i].string();
    inputs[i].bytes = contents_of(files[i]);
    naming_file_in_errors(inputs[i], [&] { open_input(architectures, inputs[i]); });
  });

  std::vector<distinct_cubin> cubins = distinct_cubins(inputs, {architectures, is_wanted});
  if (is_wanted) {
    read_wanted(inputs, cubins, is_wanted);
  } else {
    read_functions(cubins, [](const cubin_index&, const function_name&) { return true; });
  }
  for (distinct_cubin& cubin : cubins) {
    for (input* file : cubin.holders) std::ranges::copy(cubin.kernels, std::back_inserter(file->result.kernels));
    cubin.kernels.clear();
  }

  std::vector<binary> results;
  for (input& file : inputs) {
    link_data(file, cubins);
    naming_file_in_errors(file, [&] { keep_wanted(file, architectures); });
    results.push_back(std::move(file.result));
  }
  return results;
}

}  // namespace lockstep::detail::sass
