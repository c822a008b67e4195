#include "ab/libraries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "ab/sides.hpp"
#include "sass/elf.hpp"
#include "sass/names.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/strings.hpp"

namespace lockstep::detail::ab {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& one, const fs::path& other) {
  return fs::equivalent(one, other) ||
         (fs::file_size(one) == fs::file_size(other) && contents_of(one) == contents_of(other));
}

// By the name that it is asked for, each library that the loader finds for the file alone.
std::map<std::string, fs::path> loaded_for(const fs::path& file) {
  std::map<std::string, fs::path> found;
  const tool_output listing = run_tool({"env", "LC_ALL=C", "ldd", file});
  if (!listing.succeeded) throw std::runtime_error("ldd failed: " + listing.errors);
  for (const std::string_view line : split(listing.out, "\n")) {
    const std::size_t arrow = line.find(" => "), address = line.rfind(" (0x");
    if (arrow != std::string_view::npos && address != std::string_view::npos)
      found.emplace(trimmed(line.substr(0, arrow)), line.substr(arrow + 4, address - arrow - 4));
  }
  return found;
}

sass::library_exports exports_of(const fs::path& library) { return sass::exports_of(contents_of(library)).value(); }

std::string name_for_loader(const fs::path& library) {
  const std::string soname = exports_of(library).soname;
  return soname.empty() ? library.filename().string() : soname;
}

// The statics that the loader keeps one copy of. Those of the standard library are the same on both sides.
std::set<std::string> merged_statics(const std::vector<fs::path>& libraries) {
  std::set<std::string> names;
  for (const fs::path& library : libraries) {
    for (const std::string& symbol : exports_of(library).unique_symbols) {
      const std::string name = sass::demangled(symbol);
      if (!name.starts_with("std::") && !name.starts_with("guard variable")) names.insert(name);
    }
  }
  return names;
}

[[noreturn]] void refuse_name_clash(const std::string& name, const fs::path& meant, const fs::path& loaded) {
  throw std::runtime_error(
      fmt::format("a side would run {} in place of {}, because one process loads only one {}. Give the libraries "
                  "different names and SONAMEs, or compare their sources",
                  loaded.string(), meant.string(), name));
}

}  // namespace

own_libraries libraries_of_one_side(const std::array<std::set<fs::path>, 2>& linked) {
  own_libraries own;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const fs::path& file : linked[side]) {
      if (!linked[1 - side].contains(file) && sass::exports_of(contents_of(file))) own[side].push_back(file);
    }
  }
  return own;
}

void require_kept_apart(const fs::path& folder, const own_libraries& libraries) {
  const std::array loaded{loaded_for(library_of(folder, 0)), loaded_for(library_of(folder, 1)),
                          loaded_for(this_program())};
  for (const auto& [name, file] : loaded[0]) {
    if (loaded[1].contains(name) && !is_same_file(file, loaded[1].at(name)))
      refuse_name_clash(name, file, loaded[1].at(name));
  }
  // LD_LIBRARY_PATH, for one, may lead both sides to the same file, whichever they were linked with.
  for (const std::vector<fs::path>& own : libraries) {
    for (const fs::path& library : own) {
      const std::string name = name_for_loader(library);
      for (const std::map<std::string, fs::path>& found : loaded) {
        if (found.contains(name) && !is_same_file(library, found.at(name)))
          refuse_name_clash(name, library, found.at(name));
      }
    }
  }

  const std::set<std::string> of_ref = merged_statics(libraries[0]);
  for (const std::string& name : merged_statics(libraries[1])) {
    if (!of_ref.contains(name)) continue;
    throw std::runtime_error(
        fmt::format("the two sides' shared libraries would share one {}. Build them with "
                    "-fno-gnu-unique or -fvisibility=hidden, or compare their sources",
                    name));
  }
}

}  // namespace lockstep::detail::ab
