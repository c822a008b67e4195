// The source line of each instruction, from the DWARF line table that -lineinfo and -G leave in a cubin.
#pragma once

#include <span>

#include "sass/elf.hpp"
#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

void add_source_lines(const elf_file& cubin, std::span<kernel> kernels);

}  // namespace lockstep::detail::sass
