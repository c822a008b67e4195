// Gives each instruction that accesses memory a small number.
#pragma once

#include <array>
#include <cstdint>

#include "device/address_space.hpp"

namespace lockstep::detail::engine {

using site_id = std::uint32_t;

// An open hash table, in which a site's number is its place. Neighbouring instructions get neighbouring places.
inline constinit std::array<const void*, std::size_t{1} << 19> sites{};

site_id add_site(const void* address);

inline site_id home_of(const void* address) { return static_cast<site_id>(number_of(address) / 4 % sites.size()); }

inline site_id site_of(const void* address) {
  return sites[home_of(address)] == address ? home_of(address) : add_site(address);
}

}  // namespace lockstep::detail::engine
