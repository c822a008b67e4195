#include "support/digest.hpp"

#define XXH_INLINE_ALL  // the header-only form, so that users have nothing to link
#define XXH_NO_XXH3
#include <fmt/core.h>
#include <xxhash.h>

namespace lockstep::detail {

std::uint64_t digest_of(std::string_view bytes, std::uint64_t seed) { return XXH64(bytes.data(), bytes.size(), seed); }

std::string hex_digest(std::string_view bytes) { return fmt::format("{:016x}", digest_of(bytes)); }

}  // namespace lockstep::detail
