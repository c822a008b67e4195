// Where device code lies in objects, libraries and programs.
#pragma once

#include <string_view>
#include <vector>

namespace lockstep::detail::sass {

// Whether the bytes begin as an ELF file, a static library or a fat binary does.
bool is_container(std::string_view bytes);

// The cubins and fat binaries within, as views of the bytes. Throws std::invalid_argument.
// cuobjdump could unpack a whole file, but it names each cubin after its source file, and one overwrites another.
std::vector<std::string_view> device_images(std::string_view bytes);

}  // namespace lockstep::detail::sass
