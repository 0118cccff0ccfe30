# Chooses `hitweave_targets`: the instruction sets of the CPU, and the GPU back ends, that this build has.

set(hitweave_targets ${HITWEAVE_CPU_TARGETS})
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(REMOVE_ITEM hitweave_targets avx2 avx512)
endif()

if(HITWEAVE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # Machine code for Hopper, and PTX that the driver compiles for other cards from Turing on.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-virtual 90-real)
    endif()
    list(APPEND hitweave_targets cuda)
  endif()
endif()

if(HITWEAVE_HIP)
  set(HITWEAVE_HIP_ARCHITECTURES gfx90a CACHE STRING "The AMD GPUs to compile for")
  list(APPEND hitweave_targets hip)
endif()

if(HITWEAVE_SYCL AND NOT HITWEAVE_SYCL MATCHES "^(dpcpp|adaptivecpp)$")
  message(FATAL_ERROR "HITWEAVE_SYCL must be dpcpp or adaptivecpp, not ${HITWEAVE_SYCL}")
endif()
if(HITWEAVE_FPGA AND NOT HITWEAVE_SYCL STREQUAL "dpcpp")
  message(FATAL_ERROR "HITWEAVE_FPGA needs HITWEAVE_SYCL=dpcpp")
endif()
if(HITWEAVE_SYCL)
  list(APPEND hitweave_targets sycl)
endif()

message(STATUS "hitweave kernels: ${hitweave_targets}")
