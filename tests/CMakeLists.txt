pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(test_sqlite REQUIRED IMPORTED_TARGET sqlite3)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . "${PROJECT_SOURCE_DIR}/core")
target_link_libraries(test_support PUBLIC weir_tui PkgConfig::cmocka PkgConfig::test_sqlite)
target_compile_definitions(test_support PUBLIC WEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               WEIR_PROGRAM="${PROJECT_BINARY_DIR}/weir")

# Each FOLDER/NAME_test.c is a program, linked with the other sources of its folder, and labelled FOLDER.
file(GLOB tests CONFIGURE_DEPENDS */*_test.c)
foreach(test IN LISTS tests)
  get_filename_component(name "${test}" NAME_WE)
  get_filename_component(folder "${test}" DIRECTORY)
  get_filename_component(label "${folder}" NAME)
  add_executable(${name} "${test}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  file(GLOB helpers CONFIGURE_DEPENDS "${folder}/*.c")
  list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
  if(helpers AND NOT TARGET ${label}_helpers)
    add_library(${label}_helpers STATIC ${helpers})
    target_link_libraries(${label}_helpers PUBLIC test_support)
  endif()
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:${label}_helpers> test_support)
  add_dependencies(${name} weir)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600
                       ENVIRONMENT "XDG_STATE_HOME=${CMAKE_CURRENT_BINARY_DIR}/state;XDG_CONFIG_HOME=${CMAKE_CURRENT_BINARY_DIR}/config")
endforeach()

# A folder that needs more than that says so in its own file.
file(GLOB extras CONFIGURE_DEPENDS */extra.cmake)
foreach(extra IN LISTS extras)
  include("${extra}")
endforeach()
