# Scans, and the selections that run on their kernel.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
set(cases_per_property 30)
add_properties(scan sum_test.cu operators_test.cu matrices_test.cu select_test.cu by_key_test.cu cases_test.cu
               look_back_test.cu traffic_test.cu)
target_link_libraries(scan PRIVATE Eigen3::Eigen)
target_compile_options(scan PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
