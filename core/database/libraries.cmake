weir_core_uses(sqlite3)
target_link_libraries(weir_core PUBLIC ${CMAKE_DL_LIBS})

# A server's library is loaded when a flow needs it, so building takes only its headers, and can do without those.
function(weir_optional_driver folder package)
  string(TOUPPER "WEIR_${folder}" switch)
  option(${switch} "Build the ${folder} connection, if ${package}'s headers are there" ON)
  pkg_check_modules(${package} QUIET ${package})
  if(${switch} AND ${package}_FOUND)
    target_include_directories(weir_core SYSTEM PRIVATE ${${package}_INCLUDE_DIRS})
    set_property(SOURCE database/absent.c APPEND PROPERTY COMPILE_DEFINITIONS ${switch})
  else()
    message(STATUS "Building without ${folder} connections")
    file(GLOB unused "${CMAKE_CURRENT_SOURCE_DIR}/database/${folder}/*.c")
    set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
  endif()
endfunction()

weir_optional_driver(postgres libpq)
