# SPDX-License-Identifier: GPL-2.0-only
# Builds the module that writes Parquet, where DuckDB's C library is found.

set(module_dir ${CMAKE_INSTALL_FULL_LIBDIR}/tracemark)
set_source_files_properties(cli/sql/partitions.c PROPERTIES
  COMPILE_DEFINITIONS TRACEMARK_MODULEDIR="${module_dir}")

find_path(DUCKDB_INCLUDE_DIR duckdb.h)
find_library(DUCKDB_LIBRARY duckdb)
if(NOT DUCKDB_INCLUDE_DIR OR NOT DUCKDB_LIBRARY)
  message(STATUS "DuckDB was not found, so there is no export to Parquet")
  return()
endif()

add_library(tracectl-parquet MODULE parquet/duckdb.c)
target_include_directories(tracectl-parquet PRIVATE cli)
target_include_directories(tracectl-parquet SYSTEM PRIVATE ${DUCKDB_INCLUDE_DIR})
target_link_libraries(tracectl-parquet PRIVATE
  ${DUCKDB_LIBRARY} PkgConfig::analysis_packages)
set_target_properties(tracectl-parquet PROPERTIES
  PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tracectl-parquet DESTINATION ${module_dir})
