weir_core_uses(libisal)
weir_core_uses(libzstd)
# libcsv has no pkg-config file.
find_library(LIBCSV csv REQUIRED)
target_link_libraries(weir_core PUBLIC "${LIBCSV}")
