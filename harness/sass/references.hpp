// Which constants, variables and functions each instruction depends on.
#pragma once

#include <span>

#include "sass/elf.hpp"
#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

// Fills in the references of the kernels that came from this cubin.
void add_references(const elf_file& cubin, std::span<kernel> kernels);

// The variables that other cubins may yet be linked to, each with a digest of its initial contents.
std::map<std::string, std::uint64_t> data_for_linking(const elf_file& cubin);

}  // namespace lockstep::detail::sass
