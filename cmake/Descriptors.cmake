# Each FOLDER/NAME.c defines `const struct STRUCT NAME_SUFFIX`. This adds a source to TARGET that lists them
# all, NULL-terminated, as all_SUFFIXs, and sets SUFFIX_names. Any further arguments are the names that come first.
function(weir_list_descriptors target folder struct suffix)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.c")
  list(TRANSFORM sources REPLACE "^.*/(.*)\\.c$" "\\1")
  set(names ${ARGN} ${sources})
  list(REMOVE_DUPLICATES names)
  set(${suffix}_names ${names} PARENT_SCOPE)
  set(declarations "struct ${struct};\n")
  set(entries "")
  foreach(name IN LISTS names)
    string(APPEND declarations "extern const struct ${struct} ${name}_${suffix};\n")
    string(APPEND entries "    &${name}_${suffix},\n")
  endforeach()
  set(list "${CMAKE_CURRENT_BINARY_DIR}/all_${suffix}s.c")
  file(CONFIGURE OUTPUT "${list}"
       CONTENT "${declarations}const struct ${struct} *const all_${suffix}s[] = {\n${entries}    0};\n")
  target_sources(${target} PRIVATE "${list}")
endfunction()
