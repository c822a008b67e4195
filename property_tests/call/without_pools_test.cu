// A device without memory pools, as some virtual GPUs are. The linker sends the library's questions about it here.
#include <lockstep/call/scratch.cuh>
#include <lockstep/testing.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names
extern "C" cudaError_t __real_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);

extern "C" cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const cudaError_t error = __real_cudaDeviceGetAttribute(value, attribute, device);
  if (attribute == cudaDevAttrMemoryPoolsSupported) *value = 0;
  return error;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace lockstep::testing {
namespace {

status get_scratch(std::size_t bytes, const auto&... options) {
  const auto list = detail::accept_options(options...);
  const detail::settings call = detail::settings_of(list);
  return detail::scratch_lease(call).acquire(bytes, {}, {});
}

CASE(without_pools, the_message_names_a_remedy_that_works) {
  const status refused = get_scratch(1000);
  REQUIRE(refused.code() == cudaErrorNotSupported);
  REQUIRE(std::string(refused.message()).find("no memory pools: pass lockstep::scratch") != std::string::npos);
  check(cudaGetLastError());

  const buffer<char> storage(2000);
  check(get_scratch(1000, scratch{storage.data(), storage.bytes()}));
  check(get_scratch(0));
}

}  // namespace
}  // namespace lockstep::testing
