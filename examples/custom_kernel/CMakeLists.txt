add_executable(custom_kernel main.cpp)
target_link_libraries(custom_kernel PRIVATE hitweave_internal)
hitweave_add_kernels(custom_kernel SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/pipeline.cpp)
