pkg_check_modules(vterm REQUIRED IMPORTED_TARGET vterm)
target_link_libraries(screen_helpers PUBLIC PkgConfig::vterm util)

add_executable(designer_benchmark "${CMAKE_CURRENT_LIST_DIR}/benchmark/designer_benchmark.c")
target_link_libraries(designer_benchmark PRIVATE screen_helpers)
add_dependencies(designer_benchmark weir)
