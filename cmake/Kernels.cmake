# hitweave_add_kernels, for this project and, once installed, for others. It compiles kernel sources once for each of
# `hitweave_targets`, with the usage requirements of the CMake target `hitweave_kernel_base`.

# Contraction and fast arithmetic would make results depend on the compiler.
set(hitweave_exact_arithmetic
  "$<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise$<SEMICOLON>-Wno-overriding-option>"
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # With it, GCC 12 gets a short sum of comparisons wrong.
  list(APPEND hitweave_exact_arithmetic "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-slp-vectorize>")
endif()

# processor_has() in src/compute/cpu/host_device.cpp checks for these features.
set(hitweave_flags_avx2 -mavx2 -mfma -mbmi -mbmi2)
set(hitweave_flags_avx512 ${hitweave_flags_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
# Highway 1.0 asks for this extension. No kernel has an instruction of it, so the processor need not have it.
set(hitweave_flags_neon -march=armv8-a+crypto)

if(hitweave_targets MATCHES "avx|neon")
  # Only its headers are used.
  find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
endif()
if("cuda" IN_LIST hitweave_targets)
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows this from 3.25.2 on
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
  list(APPEND CMAKE_CUDA20_COMPILE_FEATURES cuda_std_20)
  find_package(CUDAToolkit 12 REQUIRED)
endif()
if("alpaka_cpu" IN_LIST hitweave_targets)
  option(alpaka_ACC_CPU_B_SEQ_T_SEQ_ENABLE "Alpaka's serial accelerator" ON)
  option(alpaka_ACC_CPU_B_TBB_T_SEQ_ENABLE "Alpaka's TBB accelerator" ON)
  if("alpaka_cuda" IN_LIST hitweave_targets)
    option(alpaka_ACC_GPU_CUDA_ENABLE "Alpaka's CUDA accelerator" ON)
  endif()
  find_package(alpaka 2 REQUIRED)
endif()
if("hip" IN_LIST hitweave_targets)
  find_program(HIPCC hipcc REQUIRED)
  find_library(HIP_RUNTIME amdhip64 HINTS /opt/rocm/lib REQUIRED)
endif()
if(HITWEAVE_SYCL STREQUAL "adaptivecpp")
  find_package(AdaptiveCpp REQUIRED CONFIG)
endif()

list(TRANSFORM hitweave_targets PREPEND "Target::" OUTPUT_VARIABLE hitweave_built_targets)
list(JOIN hitweave_built_targets ", " hitweave_built_targets)
configure_file(${CMAKE_CURRENT_LIST_DIR}/built_targets.hpp.in
  ${PROJECT_BINARY_DIR}/generated/hitweave/kernel/built_targets.hpp)

# hipcc compiles the HIP objects alone, so the rest of the build is the same as without it.
function(hitweave_add_hip_objects owner)
  list(TRANSFORM HITWEAVE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    string(MAKE_C_IDENTIFIER ${name} name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.hip.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMENT "Building HIP object ${name}"
      COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd
              ${HIPCC} -x hip ${architectures} -std=c++20 -O3 -DNDEBUG -fPIC -Wall -ffp-contract=off
              -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-flush-denormals-to-zero
              -DHITWEAVE_TARGET=hip -DHITWEAVE_TARGET_HIP
              "-I$<JOIN:$<TARGET_PROPERTY:${hitweave_kernel_base},INTERFACE_INCLUDE_DIRECTORIES>,;-I>" -I${CMAKE_CURRENT_SOURCE_DIR}
              -MD -MF ${object}.d -c ${source} -o ${object}
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${owner} PRIVATE ${object})
  endforeach()
  target_link_libraries(${owner} PRIVATE ${HIP_RUNTIME})
endfunction()

# Compiles SOURCES for every target, and adds the objects to `owner`. FOR_CUDA and the like have sources for one target
# alone.
function(hitweave_add_kernels owner)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FOR_CUDA;FOR_HIP;FOR_SYCL;FOR_ALPAKA_CPU;FOR_ALPAKA_CUDA")
  target_include_directories(${owner} PRIVATE ${PROJECT_BINARY_DIR}/generated)

  foreach(target IN LISTS hitweave_targets)
    set(objects ${owner}_${target})
    string(TOUPPER ${target} upper)
    set(sources)
    foreach(source IN LISTS arg_SOURCES arg_FOR_${upper})
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      list(APPEND sources ${source})
    endforeach()
    if(target STREQUAL "hip")
      hitweave_add_hip_objects(${owner} ${sources})
      continue()
    elseif(target MATCHES "cuda")
      # CMake gives a source file one language, so nvcc gets a .cu file that includes it.
      set(wrappers)
      foreach(source IN LISTS sources)
        file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
        string(REPLACE "../" "" name ${name})
        file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.cu CONTENT "#include \"${source}\"\n")
        list(APPEND wrappers ${PROJECT_BINARY_DIR}/generated/${name}.cu)
      endforeach()
      set(sources ${wrappers})
    endif()

    add_library(${objects} OBJECT ${sources})
    target_link_libraries(${objects} PRIVATE ${hitweave_kernel_base})
    set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_definitions(${objects} PRIVATE HITWEAVE_TARGET=${target} HITWEAVE_TARGET_${upper})
    target_compile_options(${objects} PRIVATE ${hitweave_flags_${target}} "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>")
    target_sources(${owner} PRIVATE $<TARGET_OBJECTS:${objects}>)

    if(target STREQUAL "alpaka_cpu")
      target_link_libraries(${objects} PRIVATE alpaka::alpaka)
      target_compile_definitions(${objects} PRIVATE ALPAKA_HOST_ONLY)
    elseif(target STREQUAL "alpaka_cuda")
      target_link_libraries(${objects} PRIVATE alpaka::alpaka)
      target_compile_definitions(${objects} PRIVATE HITWEAVE_TARGET_CUDA)
      # Alpaka has no launch bounds, so the usual budget of registers is a flag.
      target_compile_options(${objects} PRIVATE --maxrregcount=64)
    endif()

    if(target MATCHES "avx|neon")
      # Unoptimised code would leave copies of library functions for the linker to give to other targets.
      target_compile_options(${objects} PRIVATE $<$<CONFIG:Debug>:-O1>)
      target_include_directories(${objects} SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
      # Kernels spend the lanes themselves, and write their scalar loops without branches. GCC should undo neither.
      target_compile_options(${objects} PRIVATE
        "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-vectorize;-fno-trapping-math;-fno-split-paths;-fno-thread-jumps>")
      # GCC 12 warns about its own AVX-512 headers.
      target_compile_options(${objects} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
    elseif(target MATCHES "cuda")
      target_compile_options(${objects} PRIVATE --fmad=false -lineinfo --threads=0)
      set_target_properties(${objects} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
      set_target_properties(${owner} PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
      # The static runtime looks for the driver when it is first called, so the program starts without one.
      target_link_libraries(${owner} PRIVATE CUDA::cudart_static)
    elseif(target STREQUAL "sycl" AND HITWEAVE_SYCL STREQUAL "dpcpp")
      target_compile_options(${objects} PRIVATE -fsycl -fsycl-device-code-split=per_source)
      target_link_options(${owner} PUBLIC -fsycl -fsycl-device-code-split=per_source)
      if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 2025.1)
        target_compile_options(${objects} PRIVATE -foffload-fp32-prec-div -foffload-fp32-prec-sqrt)
        target_link_options(${owner} PUBLIC -foffload-fp32-prec-div -foffload-fp32-prec-sqrt)
      endif()
    elseif(target STREQUAL "sycl")
      set_target_properties(${objects} PROPERTIES CXX_COMPILER_LAUNCHER "")
      target_compile_options(${objects} PRIVATE -Wno-unknown-warning-option -Wno-pass-failed)
      target_compile_definitions(${objects} PRIVATE ACPP_ALLOW_INSTANT_SUBMISSION=1)
      if(ACPP_TARGETS MATCHES "cuda:")
        # Unless a kernel is inlined into AdaptiveCpp's wrapper, every thread copies its arguments.
        # SYCL has no launch bounds, so the register budget that the CUDA launcher sets with them is a flag.
        target_compile_options(${objects} PRIVATE -fgpu-inline-threshold=1000000 "SHELL:-Xcuda-ptxas --maxrregcount=64")
      endif()
      add_sycl_to_target(TARGET ${objects} SOURCES ${sources})
      target_link_libraries(${owner} PUBLIC AdaptiveCpp::acpp-rt)
      # Whatever links the objects needs the same driver, for the runtimes of the chosen devices.
      get_target_property(linker ${objects} RULE_LAUNCH_LINK)
      set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK "${linker}")
    endif()
  endforeach()
endfunction()
