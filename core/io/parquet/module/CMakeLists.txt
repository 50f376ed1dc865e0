# No sanitizer can follow the module into its namespace, and the options for C do not suit it.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
find_library(parquet_library parquet PATHS "${WEIR_ARROW}/lib" NO_DEFAULT_PATH REQUIRED)
find_library(arrow_library arrow PATHS "${WEIR_ARROW}/lib" NO_DEFAULT_PATH REQUIRED)
add_library(weir_parquet MODULE module.cc namespace.cc)
set_target_properties(weir_parquet PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF INSTALL_RPATH "${WEIR_ARROW}/lib"
                                              BUILD_WITH_INSTALL_RPATH ON LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BUILD_RPATH}")
target_compile_options(weir_parquet PRIVATE -O1 -g0 -Wall -Wextra $<$<BOOL:${WEIR_STRICT}>:-Werror>)
target_include_directories(weir_parquet PRIVATE "${PROJECT_SOURCE_DIR}/core")
target_include_directories(weir_parquet SYSTEM PRIVATE "${WEIR_ARROW}/include")
target_link_libraries(weir_parquet PRIVATE "${parquet_library}" "${arrow_library}")
add_dependencies(weir weir_parquet)
install(TARGETS weir_parquet DESTINATION "${CMAKE_INSTALL_LIBDIR}/weir" COMPONENT parquet)
