#include "sass/read.hpp"

#include <fmt/core.h>

#include <set>

#include "sass/attributes.hpp"
#include "sass/containers.hpp"
#include "sass/listing.hpp"
#include "sass/references.hpp"
#include "sass/source_lines.hpp"
#include "sass/tools.hpp"
#include "sass/words.hpp"
#include "tools/parallel.hpp"
#include "tools/running.hpp"

namespace lockstep::detail::sass {
namespace {

struct input {
  binary result;
  std::vector<std::string> cubins;
  std::set<std::string, by_generation> architectures;  // also those that were not asked for
  const char* why_empty = "it holds no device code";
};

// A distinct cubin.
struct unit {
  std::string_view bytes;
  std::vector<input*> holders;
  std::vector<kernel> kernels;
  std::map<std::string, std::uint64_t> data;  // that other cubins may use
};

template <class Step>
void blaming(const input& file, Step step) {
  try {
    step();
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}: {}", file.result.name, error.what()));
  }
}

void open_input(const std::string& bytes, input& file) {
  if (!is_container(bytes)) {
    file.result.kernels = parse_listing(bytes);
    file.why_empty = "it is neither a binary with device code nor a listing of kernels from `cuobjdump -sass`";
    return;
  }
  const std::vector<std::string_view> images = device_images(bytes);
  std::vector<std::vector<std::string>> unpacked(images.size());
  in_parallel(images.size(), [&](std::size_t i) {
    unpacked[i] = is_cubin(images[i]) ? std::vector{std::string(images[i])} : unpack(images[i]);
  });
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (unpacked[i].empty()) file.result.uncompiled.insert(digest_of(images[i]));
    std::ranges::move(unpacked[i], std::back_inserter(file.cubins));
  }
  if (!images.empty()) file.why_empty = "it holds no kernel as machine code; PTX and LTO IR cannot be compared";
}

std::vector<kernel> read_kernels(std::string_view bytes, const elf_file& cubin) {
  const auto functions =
      std::ranges::count_if(cubin.sections, [](auto& one) { return one.name.starts_with(".text."); });
  if (functions == 0) return {};
  std::vector<kernel> kernels = parse_listing(disassemble(bytes));
  if (std::ssize(kernels) != functions) {
    throw std::runtime_error(fmt::format("cuobjdump listed {} of a cubin's {} functions", kernels.size(), functions));
  }
  add_attributes(cubin, kernels);
  add_references(cubin, kernels);
  add_source_lines(cubin, kernels);
  return kernels;
}

std::vector<unit> wanted_units(std::vector<input>& inputs, const std::vector<std::string>& architectures) {
  std::vector<unit> units;
  std::map<std::string_view, std::size_t> numbers;
  for (input& file : inputs) {
    for (const std::string& bytes : file.cubins) {
      const int number = cubin_architecture(bytes);
      if (!architectures.empty() && std::ranges::count(architectures, number, architecture_number) == 0) {
        file.architectures.insert(fmt::format("sm_{}", number));
        continue;
      }
      const auto [place, is_new] = numbers.try_emplace(bytes, units.size());
      if (is_new) units.push_back({bytes});
      units[place->second].holders.push_back(&file);
    }
  }
  return units;
}

// Separately compiled code may use a variable that another object of its library defines.
void link_data(input& file, const std::vector<unit>& units) {
  for (const unit& cubin : units) {
    if (cubin.data.empty() || std::ranges::count(cubin.holders, &file) == 0) continue;
    for (kernel& function : file.result.kernels) {
      if (function.external_data.empty()) continue;
      if (architecture_number(function.architecture) != cubin_architecture(cubin.bytes)) continue;
      for (auto& [name, digest] : function.external_data) {
        if (cubin.data.contains(name)) digest = digest.value_or(0) + cubin.data.at(name);
      }
    }
  }
}

bool is_copy(const kernel& one, const kernel& other) {
  const auto same = [](const instruction& x, const instruction& y) {
    return x.low == y.low && x.high == y.high && x.reference == y.reference && x.text == y.text;
  };
  return one.usage == other.usage && one.references == other.references &&
         std::ranges::equal(one.code, other.code, same);
}

void keep_wanted(input& file, const std::vector<std::string>& architectures) {
  std::vector<kernel> kept;
  std::map<std::string, std::vector<std::size_t>> namesakes;
  for (kernel& function : file.result.kernels) {
    file.architectures.insert(function.architecture);
    if (!architectures.empty() && std::ranges::count(architectures, function.architecture) == 0) continue;
    std::vector<std::size_t>& earlier = namesakes[function.architecture + function.name];
    if (std::ranges::any_of(earlier, [&](std::size_t i) { return is_copy(kept[i], function); })) continue;
    earlier.push_back(kept.size());
    kept.push_back(std::move(function));
  }
  if (file.architectures.empty()) throw std::runtime_error(file.why_empty);
  for (const std::string& wanted : architectures) {
    if (std::ranges::count(kept, wanted, &kernel::architecture) > 0) continue;
    throw std::runtime_error(fmt::format("it has no kernel for {}, only for {}", wanted, joined(file.architectures)));
  }
  file.result.kernels = std::move(kept);
}

}  // namespace

std::vector<binary> read_binaries(const std::vector<std::filesystem::path>& files,
                                  const std::vector<std::string>& architectures) {
  for (const std::string& name : architectures) {
    if (architecture_number(name) != 0) continue;
    throw std::runtime_error(fmt::format("\"{}\" is not an architecture, as sm_90 and sm_100a are", name));
  }
  std::vector<input> inputs(files.size());
  in_parallel(files.size(), [&](std::size_t i) {
    inputs[i].result.name = files[i].string();
    const std::string bytes = contents_of(files[i]);
    blaming(inputs[i], [&] { open_input(bytes, inputs[i]); });
  });

  std::vector<unit> units = wanted_units(inputs, architectures);
  in_parallel(units.size(), [&](std::size_t i) {
    blaming(*units[i].holders.front(), [&] {
      const elf_file cubin = parse_cubin(units[i].bytes);
      units[i].kernels = read_kernels(units[i].bytes, cubin);
      units[i].data = data_for_linking(cubin);
    });
  });
  for (unit& cubin : units) {
    for (input* file : cubin.holders) std::ranges::copy(cubin.kernels, std::back_inserter(file->result.kernels));
    cubin.kernels.clear();
  }

  std::vector<binary> results;
  for (input& file : inputs) {
    link_data(file, units);
    blaming(file, [&] { keep_wanted(file, architectures); });
    results.push_back(std::move(file.result));
  }
  return results;
}

}  // namespace lockstep::detail::sass
