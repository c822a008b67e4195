# Header-only. It links no runtime: CMake gives one to every CUDA program, and the simulator stands in for it.
add_library(lockstep_lockstep INTERFACE)
add_library(lockstep::lockstep ALIAS lockstep_lockstep)
set_target_properties(lockstep_lockstep PROPERTIES EXPORT_NAME lockstep)
target_include_directories(lockstep_lockstep INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                       $<INSTALL_INTERFACE:include>)
target_compile_features(lockstep_lockstep INTERFACE cxx_std_20 $<$<BOOL:${CMAKE_CUDA_COMPILER_LOADED}>:cuda_std_20>)
