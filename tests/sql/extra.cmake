# It takes minutes and gains nothing from a sanitizer, so scripts/test runs it once, apart from the rest.
add_executable(spark_cluster_test sql/spark/cluster.c)
set_target_properties(spark_cluster_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(spark_cluster_test PRIVATE sql_helpers)
