# JSON, and result files on disk.
lockstep_add_layer(
  storage
  USES model
  SOURCES
    json.cpp
    json_node.cpp
    json_text.cpp
    overwriting.cpp
    result_files.cpp)
target_link_libraries(lockstep_storage PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_options(lockstep_storage PRIVATE ${optimised})
