cmake_minimum_required(VERSION 3.25)
project(alpaka_module LANGUAGES CXX)

# Add -Dalpaka_ACC_GPU_CUDA_ENABLE=ON for a GPU, which needs CMake 3.25.2.
option(alpaka_ACC_CPU_B_SEQ_T_SEQ_ENABLE "" ON)
option(alpaka_ACC_CPU_B_TBB_T_SEQ_ENABLE "" ON)
find_package(alpaka 2 REQUIRED)
find_package(hitweave REQUIRED)

alpaka_add_executable(alpaka_module main.cpp)
target_link_libraries(alpaka_module PRIVATE alpaka::alpaka hitweave::hitweave)
