cmake_minimum_required(VERSION 3.22)
project(hitweave_embed LANGUAGES C CXX)

find_package(hitweave REQUIRED)
find_package(Threads REQUIRED)

add_executable(trigger trigger.cpp)
target_link_libraries(trigger PRIVATE hitweave::hitweave Threads::Threads)

# This one is not linked to the library: it loads it.
add_executable(plugin plugin.c)
target_include_directories(plugin PRIVATE $<TARGET_PROPERTY:hitweave::hitweave,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(plugin PRIVATE LIBRARY="$<TARGET_FILE:hitweave::hitweave>")
target_link_libraries(plugin PRIVATE ${CMAKE_DL_LIBS})
