include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The shared library is the whole archive; CMake wants it to have a source file all the same.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/library.cpp CONTENT "")
add_library(hitweave SHARED ${PROJECT_BINARY_DIR}/generated/library.cpp)
add_library(hitweave::hitweave ALIAS hitweave)
target_link_libraries(hitweave PRIVATE -Wl,--whole-archive $<TARGET_FILE:hitweave_internal> -Wl,--no-whole-archive hitweave_internal)
target_compile_features(hitweave PUBLIC cxx_std_20)
target_include_directories(hitweave PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(hitweave PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(hitweave hitweave_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hitweave)
install(TARGETS hitweave EXPORT hitweave)
install(TARGETS hitweave_cli)
install(DIRECTORY include/hitweave TYPE INCLUDE)
install(EXPORT hitweave NAMESPACE hitweave:: FILE hitweaveTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hitweaveConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/hitweaveConfig.cmake.in hitweaveConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hitweaveConfig.cmake ${PROJECT_BINARY_DIR}/hitweaveConfigVersion.cmake
  cmake/Kernels.cmake cmake/built_targets.hpp.in DESTINATION ${package_folder})
