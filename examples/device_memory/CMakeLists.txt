cmake_minimum_required(VERSION 3.22)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
endif()
project(device_memory LANGUAGES CXX CUDA)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows this from 3.25.2 on
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

find_package(hitweave REQUIRED)

add_executable(device_memory main.cu)
set_target_properties(device_memory PROPERTIES CUDA_STANDARD 20)
target_link_libraries(device_memory PRIVATE hitweave::hitweave)
