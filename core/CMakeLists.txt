file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(weir_core STATIC ${sources})
set_target_properties(weir_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(weir_core PRIVATE -fno-semantic-interposition)
target_include_directories(weir_core PUBLIC include PRIVATE .)
target_link_libraries(weir_core PUBLIC Threads::Threads m)
weir_list_descriptors(weir_core components component_def component)
weir_list_descriptors(weir_core connections connection_def connection)
weir_list_descriptors(weir_core run/tasks task_def task)
weir_list_descriptors(weir_core sql/dialects sql_dialect dialect sqlite)
list(JOIN dialect_names "|" dialect_choices)
set_source_files_properties(pushdown/script.c PROPERTIES COMPILE_DEFINITIONS "DIALECT_NAMES=\"${dialect_choices}\"")

# Links the libraries that pkg-config knows by these names.
function(weir_core_uses name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${name})
  target_link_libraries(weir_core PUBLIC PkgConfig::${name})
endfunction()

# Each folder names the libraries that it needs.
file(GLOB_RECURSE library_lists CONFIGURE_DEPENDS libraries.cmake)
foreach(list IN LISTS library_lists)
  include("${list}")
endforeach()
