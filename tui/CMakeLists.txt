pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET GLOBAL ncursesw)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/main.c")
add_library(weir_tui STATIC ${sources})
target_include_directories(weir_tui PUBLIC .)
target_link_libraries(weir_tui PUBLIC weir_core PkgConfig::ncursesw)
weir_list_descriptors(weir_tui cli/commands command command)
include("${PROJECT_SOURCE_DIR}/layouts/BuiltIn.cmake")
weir_build_in_layouts(weir_tui)

add_executable(weir main.c)
# Linking every object makes a name that is defined twice an error, where an archive would pick one silently.
target_link_libraries(weir PRIVATE -Wl,--whole-archive weir_tui weir_core -Wl,--no-whole-archive)
