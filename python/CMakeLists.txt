find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${binding_sources})
set_target_properties(_core PROPERTIES UNITY_BUILD ${HITWEAVE_UNITY})
target_link_libraries(_core PRIVATE hitweave_commands)
# Another module in the process may have its own copy of a library, such as the CUDA runtime.
target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION hitweave)
