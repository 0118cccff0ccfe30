# ROOT's files are read and written by src/io/root/, or else refused with advice.

if(HITWEAVE_ROOT)
  # What ROOT itself needs lies in its prefix.
  set(users_prefixes ${CMAKE_PREFIX_PATH})
  if(ROOT_DIR)
    list(APPEND CMAKE_PREFIX_PATH ${ROOT_DIR}/..)
  endif()
  find_package(ROOT 6.26 QUIET CONFIG COMPONENTS RIO Tree TreePlayer)
  set(CMAKE_PREFIX_PATH ${users_prefixes})
endif()
if(NOT HITWEAVE_ROOT OR NOT ROOT_FOUND)
  target_sources(hitweave_internal PRIVATE src/io/without_root.cpp)
  return()
endif()

message(STATUS "hitweave uses ROOT ${ROOT_VERSION}")
file(GLOB root_sources CONFIGURE_DEPENDS src/io/root/*.cpp)
add_library(hitweave_root OBJECT ${root_sources})
target_link_libraries(hitweave_root PRIVATE hitweave_base fmt::fmt)
# conda's folder has other libraries' headers too, and those that CMake found must come first.
list(TRANSFORM ROOT_INCLUDE_DIRS PREPEND -idirafter OUTPUT_VARIABLE root_headers)
target_compile_options(hitweave_root PRIVATE ${root_headers} -Wno-cpp)
cmake_path(GET ROOT_BINDIR PARENT_PATH root_prefix)
file(GLOB conda_sysroot ${root_prefix}/*-conda-linux-gnu/sysroot)
if(conda_sysroot)
  target_compile_definitions(hitweave_root PRIVATE
    HITWEAVE_CONDA_PREFIX="${root_prefix}" HITWEAVE_CONDA_SYSROOT="${conda_sysroot}")
endif()
target_sources(hitweave_internal PRIVATE $<TARGET_OBJECTS:hitweave_root>)
foreach(part IN ITEMS Core RIO Tree TreePlayer)
  target_link_libraries(hitweave_internal PRIVATE ${ROOT_${part}_LIBRARY})
endforeach()
# ROOT may need a newer C++ runtime than the compiler's, which lies beside it then.
target_link_options(hitweave_internal PUBLIC -Wl,--allow-shlib-undefined)
