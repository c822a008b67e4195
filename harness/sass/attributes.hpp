// What a cubin says about its kernels in its .nv.info sections and the sizes of its others.
#pragma once

#include <span>

#include "sass/elf.hpp"
#include "sass/kernel.hpp"

namespace lockstep::detail::sass {

// Fills in resources, spills, launch bounds and jump tables.
void add_attributes(const elf_file& cubin, std::span<kernel> kernels);

// The key in kernel::launch_attributes for a name that `cuobjdump -elf` prints; null for any other kind of attribute.
const char* launch_attribute_meaning(std::string_view dumped_name);

// From sm_90 on, linking adds the 1 KiB that the driver reserves to a kernel's shared-memory section. This subtracts
// it.
std::int64_t own_shared_bytes(std::int64_t section_bytes, std::string_view architecture, bool is_linked);

}  // namespace lockstep::detail::sass
