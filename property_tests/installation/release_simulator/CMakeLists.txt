# A project written to the manual of 0.1.0. It enables no CUDA, and has a kernel in a .cpp file.
cmake_minimum_required(VERSION 3.25)
project(release_simulator LANGUAGES CXX)
find_package(lockstep REQUIRED COMPONENTS simulator)
lockstep_add_simulated_executable(rotate rotate.cpp)
