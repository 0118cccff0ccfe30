cmake_minimum_required(VERSION 3.22)
project(custom_kernel LANGUAGES CXX)

find_package(hitweave REQUIRED COMPONENTS kernel)

add_executable(custom_kernel main.cpp)
target_link_libraries(custom_kernel PRIVATE hitweave::kernel)
hitweave_add_kernels(custom_kernel SOURCES pipeline.cpp)
