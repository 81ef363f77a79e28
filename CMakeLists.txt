# SPDX-License-Identifier: GPL-2.0-only
# Builds and installs the library, the daemon, the command and the modules.
cmake_minimum_required(VERSION 3.18)
project(tracemark VERSION 1.0.0 LANGUAGES C)

option(TRACEMARK_MODULES "Build the kernel modules" ON)
option(TRACEMARK_WERROR "Treat compiler warnings as errors" OFF)
option(TRACEMARK_TESTS "Build the unit tests and the test programs" OFF)
option(TRACEMARK_FUZZ "Build the fuzzers; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(cmake/assets.cmake)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64
  TRACEMARK_VERSION="${PROJECT_VERSION}"
  TRACEMARK_BINDIR="${CMAKE_INSTALL_FULL_BINDIR}"
  TRACEMARK_SBINDIR="${CMAKE_INSTALL_FULL_SBINDIR}")
add_compile_options(-Wall -Wextra)
add_link_options(LINKER:--as-needed)
if(TRACEMARK_WERROR)
  add_compile_options(-Werror)
endif()
if(TRACEMARK_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
include(cmake/layers.cmake)
include_directories(include)

# Each folder sees only the folders and the packages that its line names.
add_layer(spec PACKAGES glib-2.0 json-c)
add_layer(host USES spec PACKAGES glib-2.0 libkmod libmnl)
add_layer(libctl USES spec host)
add_layer(trace USES spec host
  PACKAGES babeltrace2 glib-2.0 libdw libelf libkdumpfile libzstd zlib
  LIBRARIES iberty)
add_layer(analysis USES spec trace PACKAGES glib-2.0)
add_layer(program USES spec trace PACKAGES glib-2.0 libdw libelf)
add_layer(daemon USES spec host trace program
  PACKAGES glib-2.0 libbpf libtracefs liburcu-bp popt)
add_layer(cli USES spec host libctl trace analysis program
  PACKAGES glib-2.0 libelf popt sqlite3)

set(version_map ${PROJECT_SOURCE_DIR}/libctl/libtracectl.map)
add_library(libtracectl SHARED $<TARGET_OBJECTS:libctl_objects>)
target_link_libraries(libtracectl PRIVATE libctl)
target_link_options(libtracectl PRIVATE
  LINKER:--version-script=${version_map} LINKER:--no-undefined)
set_target_properties(libtracectl PROPERTIES
  OUTPUT_NAME tracectl LINK_DEPENDS ${version_map}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS libtracectl)

add_executable(tracectl $<TARGET_OBJECTS:cli_objects>)
target_link_libraries(tracectl PRIVATE cli)
install(TARGETS tracectl DESTINATION ${CMAKE_INSTALL_BINDIR})

add_executable(tracectld $<TARGET_OBJECTS:daemon_objects>)
target_link_libraries(tracectld PRIVATE daemon)
install(TARGETS tracectld DESTINATION ${CMAKE_INSTALL_SBINDIR})

include(cmake/parquet.cmake)
include(cmake/install.cmake)
if(TRACEMARK_MODULES)
  include(cmake/modules.cmake)
endif()
if(TRACEMARK_TESTS OR TRACEMARK_FUZZ)
  include(cmake/tests.cmake)
endif()
