# The benchmark compiles its generator itself. This target puts it under the same warnings and lint as the rest.
add_executable(bench_generate "${CMAKE_CURRENT_LIST_DIR}/generate.c")
set_target_properties(bench_generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(bench_generate PRIVATE m)
