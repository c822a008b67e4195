// The PTX in a fat binary, as nvcc embeds it in a program.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lockstep::detail::ptx {

// The newest PTX that a device of this compute capability runs, or else the oldest there is. Nothing if the fat binary
// holds only machine code. `bytes` may go on beyond its end. Throws `malformed` or `unsupported`.
std::optional<std::string> ptx_of_fat_binary(std::string_view bytes, int compute_capability);

// The compute capability that this PTX is for, or 0.
int architecture_of_ptx(std::string_view bytes, int compute_capability);

}  // namespace lockstep::detail::ptx
