// Shared libraries that each hold the library, loaded so that their symbols may merge. CTest runs each case alone.
#include <dlfcn.h>

#include <filesystem>

#include <lockstep/testing.hpp>

namespace lockstep::testing {
namespace {

void check_in_order(std::initializer_list<const char*> names) {
  const buffer<int> input(repeated<int>({1})), output;
  for (const char* name : names) {
    void* library =
        dlopen((std::filesystem::canonical("/proc/self/exe").parent_path() / name).c_str(), RTLD_NOW | RTLD_GLOBAL);
    require(library != nullptr, name);
    output.fill(poison);
    REQUIRE(reinterpret_cast<bool (*)(const int*, int*, int)>(dlsym(library, "plugin_sum"))(input.data(), output.data(),
                                                                                            100'003));
    REQUIRE(output.value() == 100'003);
  }
}

CASE(plugins, native_first) { check_in_order({"libplugin_native.so", "libplugin_ptx.so", "libplugin_more.so"}); }
CASE(plugins, ptx_first) { check_in_order({"libplugin_ptx.so", "libplugin_more.so", "libplugin_native.so"}); }

}  // namespace
}  // namespace lockstep::testing
