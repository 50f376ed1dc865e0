# Each FOLDER/NAME.c defines `const struct STRUCT NAME_SUFFIX`. This adds a source to TARGET that lists them
# all, NULL-terminated, as all_SUFFIXs.
function(weir_list_descriptors target folder struct suffix)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.c")
  set(declarations "struct ${struct};\n")
  set(entries "")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    string(APPEND declarations "extern const struct ${struct} ${name}_${suffix};\n")
    string(APPEND entries "    &${name}_${suffix},\n")
  endforeach()
  set(list "${CMAKE_CURRENT_BINARY_DIR}/all_${suffix}s.c")
  file(CONFIGURE OUTPUT "${list}"
       CONTENT "${declarations}const struct ${struct} *const all_${suffix}s[] = {\n${entries}    0};\n")
  target_sources(${target} PRIVATE "${list}")
endfunction()
