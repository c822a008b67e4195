#include "device/sites.hpp"

#include "device/report.hpp"

namespace lockstep::detail::engine {

site_id add_site(const void* address) {
  for (std::size_t probe = 0; probe < sites.size(); ++probe) {
    const auto place = static_cast<site_id>((home_of(address) + probe) % sites.size());
    if (sites[place] == nullptr) sites[place] = address;
    if (sites[place] == address) return place;
  }
  fail("too many instructions", "  One program can run at most 2^19 different loads and stores in its kernels.\n");
}

}  // namespace lockstep::detail::engine
