# What `cmake --install` and the Debian package hold.

# The shared library has all of the core, and shows only its public names.
add_library(weir_shared SHARED $<TARGET_OBJECTS:weir_core>)
set_target_properties(weir_shared PROPERTIES OUTPUT_NAME weir VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(weir_shared PRIVATE weir_core)
target_link_options(weir_shared PRIVATE "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/library.map")

# The program writes these from its own tables.
set(made "${PROJECT_BINARY_DIR}/made")
add_custom_command(
  OUTPUT "${made}/weir.1" "${made}/weir" "${made}/_weir" "${made}/weir.schema.json"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${made}"
  COMMAND weir generate man > "${made}/weir.1"
  COMMAND weir generate bash > "${made}/weir"
  COMMAND weir generate zsh > "${made}/_weir"
  COMMAND weir schema > "${made}/weir.schema.json"
  DEPENDS weir)
add_custom_target(made_files ALL DEPENDS "${made}/weir.1")

# The pkg-config file finds the prefix from its own place, so an installed tree can be moved.
file(RELATIVE_PATH prefix_from_pkgconfig "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" "/")
configure_file(cmake/weir.pc.in "${made}/weir.pc" @ONLY)

# Where they look for modules, built or installed. A path that CMake had to rewrite would be padded with empty entries,
# which stand for the working folder.
set_target_properties(weir PROPERTIES INSTALL_RPATH "$ORIGIN/modules;$ORIGIN/../${CMAKE_INSTALL_LIBDIR}/weir")
set_target_properties(weir_shared PROPERTIES INSTALL_RPATH "$ORIGIN/weir")
set_target_properties(weir weir_shared PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS weir weir_shared)
install(DIRECTORY core/include/weir TYPE INCLUDE)
install(FILES "${made}/weir.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${made}/weir.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${made}/weir" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES "${made}/_weir" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
install(FILES "${made}/weir.schema.json" DESTINATION "${CMAKE_INSTALL_DATADIR}/weir")
install(DIRECTORY samples DESTINATION "${CMAKE_INSTALL_DATADIR}/weir" PATTERN "out-*" EXCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN "*.md" PATTERN "*.svg")

set(CPACK_GENERATOR DEB)
# Without the Parquet module, whose library no Debian package has.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};weir;Unspecified;/")
set(CPACK_PACKAGE_CONTACT "The weir authors")
set(CPACK_PACKAGE_DESCRIPTION "Wire sources, sorts, merges, joins and lookups on a canvas, run them with live\ngauges, and save a project file that also runs from cron.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libpq5, libodbc2, tdsodbc, libcurl4")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
