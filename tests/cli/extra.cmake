# Compiled here so that it meets the same warnings and linters; install_test builds it against an installed copy.
add_library(embedding_example OBJECT "${PROJECT_SOURCE_DIR}/samples/embedding/embed.c")
target_link_libraries(embedding_example PRIVATE weir_core)
target_compile_definitions(install_test PRIVATE WEIR_BUILD_DIR="${PROJECT_BINARY_DIR}" WEIR_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
add_dependencies(install_test weir_shared made_files)
