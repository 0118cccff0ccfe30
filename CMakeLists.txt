cmake_minimum_required(VERSION 3.22)
project(hitweave VERSION 0.2.0 DESCRIPTION "Online reconstruction for particle physics" LANGUAGES C CXX)

option(HITWEAVE_CUDA "Build the CUDA back end if nvcc is found" ON)
option(HITWEAVE_HIP "Build the HIP back end with hipcc" OFF)
set(HITWEAVE_SYCL "" CACHE STRING "Build the SYCL back end: dpcpp (as the C++ compiler) or adaptivecpp")
option(HITWEAVE_ALPAKA "Build the Alpaka back end with an installed Alpaka 2" OFF)
option(HITWEAVE_FPGA "Build the VELO's FPGA design; needs HITWEAVE_SYCL=dpcpp" OFF)
set(HITWEAVE_FPGA_WORKERS 8 CACHE STRING "Its number of workers: 4, 8 or 16")
set(HITWEAVE_FPGA_EMULATOR "" CACHE PATH "A folder with the OpenCL vendor file of Intel's FPGA emulator")
set(HITWEAVE_CPU_TARGETS "scalar;avx2;avx512;neon;check" CACHE STRING "The CPU compilations of the kernels")
option(HITWEAVE_ROOT "Read and write ROOT files if ROOT is found" ON)
option(HITWEAVE_PYTHON "Build the Python module in place of the library and the command; pip does this" OFF)
option(HITWEAVE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HITWEAVE_FUZZ "Instrument the code for libFuzzer, and build its targets; needs clang" OFF)
option(HITWEAVE_UNITY "Compile each folder as one unit: a faster first build, and a slower one after an edit" ON)
option(HITWEAVE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Kernels.cmake)

# What every source file of the project is compiled with.
add_library(hitweave_base INTERFACE)
target_include_directories(hitweave_base INTERFACE include src ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(hitweave_base INTERFACE HITWEAVE_VERSION="${PROJECT_VERSION}")
target_compile_options(hitweave_base INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;$<$<BOOL:${HITWEAVE_WERROR}>:-Werror>>"
  # GCC 12 sees overlapping copies in std::string where there are none.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>"
  ${hitweave_exact_arithmetic})

include(cmake/Unity.cmake)

# A folder with a detector.cpp is a detector. These come first, in this order.
set(detectors ft stt panda straws velo pf tpc)
file(GLOB found CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/detectors src/detectors/*/detector.cpp)
list(TRANSFORM found REPLACE "/.*" "")
list(APPEND detectors ${found})
list(REMOVE_DUPLICATES detectors)
list(TRANSFORM detectors REPLACE "(.+)" "#include \"detectors/\\1/detector.hpp\"" OUTPUT_VARIABLE detector_includes)
list(TRANSFORM detectors REPLACE "(.+)" "&\\1::detector()" OUTPUT_VARIABLE detector_addresses)
list(JOIN detector_includes "\n" detector_includes)
list(JOIN detector_addresses ", " detector_addresses)
configure_file(cmake/all_detectors.cpp.in generated/detectors/all_detectors.cpp)

# Every pipeline.cpp in a folder with a workspace has kernels, and is compiled once for each target.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS src/*.cpp)
set(pipelines ${host_sources})
list(FILTER pipelines INCLUDE REGEX "/src/(compute|detectors)/.*/pipeline\\.cpp$")
list(REMOVE_ITEM host_sources ${pipelines})
list(FILTER host_sources EXCLUDE REGEX "/(src/cli|src/live|compute/alpaka|compute/gpu|compute/sycl|io/root|fpga)/[^/]*$|/without_root\\.cpp$")
list(APPEND host_sources ${PROJECT_BINARY_DIR}/generated/detectors/all_detectors.cpp)

# The command and the tests link this archive. Users link the shared library made of the same objects.
add_library(hitweave_internal STATIC ${host_sources})
# These depend on the back ends that are built. Without them, builds share the rest through ccache.
hitweave_join_folders(hitweave_internal APART "/(detectors/.*/step|device|host_device|check_device|lent_queue|global_fit|toml_library)\\.cpp$")
target_link_libraries(hitweave_internal
  PUBLIC hitweave_base fmt::fmt TBB::tbb
  PRIVATE Boost::context Eigen3::Eigen FastFloat::fast_float HDF5::HDF5 Iconv::Iconv LibLZMA::LibLZMA
          PkgConfig::LZ4 ZLIB::ZLIB)
# src/core/toml_library.cpp compiles toml++, as its packaged library would write 1.176 as 1.1759999999999999.
target_include_directories(hitweave_internal SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(hitweave_internal PRIVATE TOML_HEADER_ONLY=0 TOML_FLOAT_CHARCONV=1)

if(HITWEAVE_FUZZ)
  # Tracing comparisons gets a fuzzer past a file's magic numbers, but would make the kernels crawl.
  target_compile_options(hitweave_base INTERFACE -fsanitize-coverage=inline-8bit-counters,pc-table)
  file(GLOB parser_sources src/io/*.cpp src/detectors/*/formats/*.cpp)
  set_source_files_properties(${parser_sources} PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
endif()

include(cmake/Root.cmake)
set(hitweave_kernel_base hitweave_base)
hitweave_add_kernels(hitweave_internal SOURCES ${pipelines}
  FOR_CUDA src/compute/gpu/gpu_device.cpp FOR_HIP src/compute/gpu/gpu_device.cpp
  FOR_SYCL src/compute/sycl/sycl_device.cpp
  FOR_ALPAKA_CPU src/compute/alpaka/cpu_device.cpp FOR_ALPAKA_CUDA src/compute/gpu/gpu_device.cpp)
if(HITWEAVE_FPGA)
  target_sources(hitweave_internal_sycl PRIVATE src/detectors/velo/fpga/design.cpp)
  target_compile_definitions(hitweave_internal_sycl PRIVATE HITWEAVE_FPGA_WORKERS=${HITWEAVE_FPGA_WORKERS}
    $<$<BOOL:${HITWEAVE_FPGA_EMULATOR}>:HITWEAVE_FPGA_EMULATOR="${HITWEAVE_FPGA_EMULATOR}">)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp src/live/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(hitweave_commands STATIC ${cli_sources})
hitweave_join_folders(hitweave_commands APART "/metrics_page\\.cpp$")
target_link_libraries(hitweave_commands
  PUBLIC hitweave_internal PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::ZMQ
  $<TARGET_NAME_IF_EXISTS:PkgConfig::HTTPLIB>)
target_include_directories(hitweave_commands SYSTEM PRIVATE ${CPPZMQ_INCLUDE_DIR} ${HTTPLIB_INCLUDE_DIR})

if(HITWEAVE_PYTHON)
  add_subdirectory(python)
  return()
endif()

add_executable(hitweave_cli src/cli/main.cpp)
set_target_properties(hitweave_cli PROPERTIES OUTPUT_NAME hitweave)
target_link_libraries(hitweave_cli PRIVATE hitweave_commands)

add_executable(pf_agreement bench/pf_agreement.cpp)
target_link_libraries(pf_agreement PRIVATE hitweave_internal CLI11::CLI11)

add_executable(hdf5_read bench/hdf5_read.cpp)
target_link_libraries(hdf5_read PRIVATE hitweave_internal HDF5::HDF5)

add_executable(soak bench/soak.cpp)
target_link_libraries(soak PRIVATE hitweave_commands CLI11::CLI11 PkgConfig::LZ4)

include(cmake/Install.cmake)

if(HITWEAVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
