find_package(GTest REQUIRED CONFIG)
find_package(rapidcheck REQUIRED CONFIG)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(hitweave_test_support STATIC ${support_sources})
hitweave_join_folders(hitweave_test_support)
target_include_directories(hitweave_test_support PUBLIC .)
target_link_libraries(hitweave_test_support PUBLIC hitweave_internal GTest::gmock nlohmann_json::nlohmann_json ZLIB::ZLIB)

# A build that runs a part of the tests need compile no more than that.
set(HITWEAVE_TEST_FILES "*.cpp" CACHE STRING "Patterns of the test files to build, within tests/")
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS ${HITWEAVE_TEST_FILES})
if(HITWEAVE_SYCL STREQUAL "dpcpp" AND NOT HITWEAVE_FPGA)
  # This build runs the kernel tests, and must not miss a new file of them.
  file(GLOB_RECURSE left_out *_test.cpp)
  list(REMOVE_ITEM left_out ${test_sources})
  foreach(source IN LISTS left_out)
    file(STRINGS ${source} uses REGEX HITWEAVE_ON_EVERY_DEVICE)
    if(uses)
      message(FATAL_ERROR "${source} has kernel tests; add it to HITWEAVE_TEST_FILES in CMakePresets.json")
    endif()
  endforeach()
endif()
list(FILTER test_sources EXCLUDE REGEX "/tests/(support/[^/]*|fuzz/[^/]*|compute/probe_kernels\\.cpp)$")
add_executable(hitweave_tests ${test_sources})
hitweave_join_folders(hitweave_tests)
target_link_libraries(hitweave_tests PRIVATE hitweave_test_support hitweave_commands GTest::gmock_main HDF5::HDF5 PkgConfig::LZ4 rapidcheck)
# Tests need no speed of their own, and compile twice as fast like this.
target_compile_options(hitweave_tests PRIVATE -O0)
hitweave_add_kernels(hitweave_tests SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/compute/probe_kernels.cpp)
add_dependencies(hitweave_tests hitweave_cli)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_executable(hitweave_fuzz EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(hitweave_fuzz PRIVATE hitweave_test_support hitweave_commands)
target_link_options(hitweave_fuzz PRIVATE -fsanitize=fuzzer)
if(HITWEAVE_FUZZ)
  add_test(NAME fuzz COMMAND ${PROJECT_SOURCE_DIR}/scripts/fuzz.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(fuzz PROPERTIES LABELS fuzz)
endif()

set(HITWEAVE_SAMPLES ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Reference samples; tests that need them are skipped without")
set(environment HITWEAVE_SOURCE=${PROJECT_SOURCE_DIR} HITWEAVE_SAMPLES=${HITWEAVE_SAMPLES} "RC_PARAMS=seed=1 max_success=12")

# One process for each group: a SYCL runtime compiles its kernels once in each.
function(add_test_group name filter)
  add_test(NAME ${name} COMMAND hitweave_tests --gtest_filter=${filter} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS ${name} ENVIRONMENT "${environment}" TIMEOUT 1500)
endfunction()
add_test_group(kernels "*OnDevice*")
add_test_group(samples "*Reference*")
add_test_group(fpga "*Fpga*")
add_test_group(properties "OnForm/Properties*:OnForm/Tabular*")
add_test_group(threads "*Threads.*:Threads*")
# These need thousands of collisions, which take minutes under a sanitizer.
set(long_tests "*Physics.*:Of/StrawStream.*:OnForm/DeviceFaults.*stream:OnForm/SeveralDevices.*stream")
add_test_group(long "${long_tests}")
add_test_group(straws "Ft*:Stt*:Panda*-*Reference*:${long_tests}")
add_test_group(units "-${long_tests}:Ft*:Stt*:Panda*:*OnDevice*:*Reference*:*Fpga*:OnForm/Properties*:OnForm/Tabular*:*Threads.*:Threads*")
# A first run has no times to order the groups by, and would start the longest ones last.
set_tests_properties(long units PROPERTIES COST 1000)

add_test(NAME soak COMMAND soak ft ${PROJECT_SOURCE_DIR}/examples/ft_minbias --backend cpu --batch 37 --events 20000)
set_tests_properties(soak PROPERTIES LABELS packaging)

add_test(NAME custom_kernel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/custom_kernel.sh
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER})
set_tests_properties(custom_kernel PROPERTIES LABELS "kernels;packaging")

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
set_tests_properties(install PROPERTIES LABELS packaging)

foreach(target IN ITEMS avx2 avx512)
  if(target IN_LIST hitweave_targets)
    add_test(NAME symbols_${target} COMMAND_EXPAND_LISTS COMMAND
      ${CMAKE_CURRENT_SOURCE_DIR}/own_symbols.sh ${CMAKE_NM} on_${target} $<TARGET_OBJECTS:hitweave_internal_${target}>)
    set_tests_properties(symbols_${target} PROPERTIES LABELS packaging)
  endif()
endforeach()
