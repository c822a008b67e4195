// Reading cubins, fat binaries, objects, libraries, programs and saved listings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

// The kernels for those architectures, or for all if none is named. A kernel that several source files instantiate
// alike is there once. A file with no machine code, or with none for one of the architectures, is an error. Every error
// is a std::runtime_error that names the file and the cause.
binary read_binary(const std::filesystem::path& file, const std::vector<std::string>& architectures = {});

// The same for each file. A cubin that several of them hold is disassembled once.
std::vector<binary> read_binaries(const std::vector<std::filesystem::path>& files,
                                  const std::vector<std::string>& architectures = {});

}  // namespace lockstep::detail::sass
