# A sanitizer's own memory would drown what this measures.
if(NOT WEIR_SANITIZE)
  add_executable(resident_test memory/resident/resident.c)
  set_target_properties(resident_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(resident_test PRIVATE test_support)
  add_dependencies(resident_test weir)
  add_test(NAME resident_test COMMAND resident_test)
  set_tests_properties(resident_test PROPERTIES LABELS memory TIMEOUT 600)
endif()
