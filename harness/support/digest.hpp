// Non-cryptographic hashes, by xxHash. Unlike std::hash they do not depend on the compiler, so they may be stored.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::detail {

std::uint64_t digest_of(std::string_view bytes, std::uint64_t seed = 0);

// As 16 hexadecimal digits.
std::string hex_digest(std::string_view bytes);

}  // namespace lockstep::detail
