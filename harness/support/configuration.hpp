// What CMake found when this program was configured.
#pragma once

namespace lockstep::detail {

struct build_configuration {
  const char* version;
  const char* source_folder;
  const char* nvcc;
  const char* toolkit_bin_folder;
  const char* cupti_library;
};
extern const build_configuration configuration;

}  // namespace lockstep::detail
