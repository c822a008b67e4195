# Programs and files of the release, 0.1.0, still work. README.md says where each sample is from.
find_package(Python3 3.10 REQUIRED)

lockstep_add_simulated_executable(release_library library.cu)
target_link_libraries(release_library PRIVATE lockstep::reference)
target_compile_options(release_library PRIVATE --Ofast-compile=max -Xcompiler=-O0)
add_test(NAME release.library COMMAND release_library)

add_executable(release_benchmark benchmark.cu)
target_link_libraries(release_benchmark PRIVATE lockstep::harness)
target_compile_options(release_benchmark PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>)
lockstep_ensure_ptx(release_benchmark)
add_dependencies(release_benchmark lockstep_cudart)

function(add_release_test name class)
  add_test(NAME release.${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/release_test.py ${class})
  set_property(TEST release.${name} PROPERTY ENVIRONMENT LOCKSTEP_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                                             CUDACXX=${CMAKE_CUDA_COMPILER})
endfunction()
add_release_test(benchmark Benchmark)
add_release_test(files Files)
if(LOCKSTEP_FULL)
  add_release_test(ab Ab) # it compiles the benchmark once more
endif()
