cmake_minimum_required(VERSION 3.20)
project(weir VERSION 0.3.0 DESCRIPTION "A terminal designer and engine for data flows" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(WEIR_TESTS "Build the tests" OFF)
option(WEIR_STRICT "Treat warnings as errors" OFF)
set(WEIR_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_compile_definitions(_GNU_SOURCE WEIR_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wformat=2 -Wno-overlength-strings -Wvla -Wundef
                    -Wno-missing-field-initializers)
# Labels and messages are cut to their buffers on purpose.
add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)
if(WEIR_STRICT)
  add_compile_options(-Werror)
endif()
if(WEIR_SANITIZE)
  add_compile_definitions(WEIR_SANITIZED)
  add_compile_options(-O1 -g1 -fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Neither sanitizer sees a variable that was never set, but each sees the wild pointer that this leaves in one.
  add_compile_options(-ftrivial-auto-var-init=pattern)
  add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/Descriptors.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(core)
add_subdirectory(tui)
include(cmake/Install.cmake)
if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
