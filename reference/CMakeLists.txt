add_library(lockstep_reference INTERFACE)
add_library(lockstep::reference ALIAS lockstep_reference)
set_target_properties(lockstep_reference PROPERTIES EXPORT_NAME reference)
target_include_directories(lockstep_reference INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                        $<INSTALL_INTERFACE:include>)
target_compile_features(lockstep_reference INTERFACE cxx_std_20)
