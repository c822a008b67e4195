// PTX has no structs. But correct code that copies one, or sets a bit field, reads bytes that nothing has written. So
// those loads are recognised by their form.
#pragma once

#include "interpreter/code.hpp"

namespace lockstep::detail::ptx {

// Sets `struct_before`, `struct_after` and `sets_bit_field` for the loads of a basic block.
void find_structs(routine& code, std::uint32_t begin, std::uint32_t end);

}  // namespace lockstep::detail::ptx
