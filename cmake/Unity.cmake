# Most of a file's compile time goes to the libraries' headers and templates, so each folder is compiled as one unit.

# The files that match APART stay on their own.
function(hitweave_join_folders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" APART "")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HITWEAVE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  if(arg_APART)
    list(FILTER sources EXCLUDE REGEX ${arg_APART})
  endif()
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()
