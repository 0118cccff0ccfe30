find_package(GTest REQUIRED CONFIG)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER test_sources EXCLUDE REGEX "/probe_kernels\\.cpp$")
add_executable(hitweave_tests ${test_sources})
target_include_directories(hitweave_tests PRIVATE .)
target_link_libraries(hitweave_tests PRIVATE hitweave_internal GTest::gmock_main nlohmann_json::nlohmann_json ZLIB::ZLIB)
# Tests need no speed of their own, and compile twice as fast like this.
target_compile_options(hitweave_tests PRIVATE -O0)
hitweave_add_kernels(hitweave_tests SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/compute/probe_kernels.cpp)
add_dependencies(hitweave_tests hitweave_cli)

set(HITWEAVE_SAMPLES ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Reference samples; tests that need them are skipped without")
set(environment HITWEAVE_SOURCE=${PROJECT_SOURCE_DIR} HITWEAVE_SAMPLES=${HITWEAVE_SAMPLES})

# One process for each group: a SYCL runtime compiles its kernels once in each.
function(add_test_group name filter)
  add_test(NAME ${name} COMMAND hitweave_tests --gtest_filter=${filter} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS ${name} ENVIRONMENT "${environment}" TIMEOUT 1500)
endfunction()
add_test_group(kernels "*OnDevice*")
add_test_group(samples "*Reference*")
add_test_group(fpga "*Fpga*")
add_test_group(units "-*OnDevice*:*Reference*:*Fpga*")

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
set_tests_properties(install PROPERTIES LABELS packaging)

foreach(target IN ITEMS avx2 avx512)
  if(target IN_LIST hitweave_targets)
    add_test(NAME symbols_${target} COMMAND_EXPAND_LISTS COMMAND
      ${CMAKE_CURRENT_SOURCE_DIR}/own_symbols.sh ${CMAKE_NM} on_${target} $<TARGET_OBJECTS:hitweave_internal_${target}>)
    set_tests_properties(symbols_${target} PROPERTIES LABELS packaging)
  endif()
endforeach()
