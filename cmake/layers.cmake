# SPDX-License-Identifier: GPL-2.0-only
# Builds each folder of user space against only what it may use.

# add_layer(FOLDER [USES FOLDER...] [PACKAGES NAME...] [LIBRARIES NAME...])
#
# Compiles every source below FOLDER into FOLDER_objects, and makes the archive
# FOLDER of them. The sources can include the headers of FOLDER, of the folders
# in USES, and of those folders' packages and their own. LIBRARIES are those
# that pkg-config does not know.
function(add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PACKAGES;LIBRARIES")
  set(needs ${layer_USES} ${layer_LIBRARIES} Threads::Threads m)
  if(layer_PACKAGES)
    pkg_check_modules(${folder}_packages REQUIRED IMPORTED_TARGET
      ${layer_PACKAGES})
    list(APPEND needs PkgConfig::${folder}_packages)
  endif()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(${folder}_objects OBJECT ${sources})
  target_include_directories(${folder}_objects PRIVATE ${folder} ${layer_USES})
  target_link_libraries(${folder}_objects PRIVATE ${needs})
  embed_assets(${folder}_objects ${folder})

  add_library(${folder} STATIC $<TARGET_OBJECTS:${folder}_objects>)
  target_link_libraries(${folder} PUBLIC ${needs})

  # A program links every folder and package, and would hide a stray call. This
  # throwaway library has only what the folder may use, and must lack nothing.
  if(NOT TRACEMARK_FUZZ)
    add_library(${folder}_alone MODULE $<TARGET_OBJECTS:${folder}_objects>)
    target_link_libraries(${folder}_alone PRIVATE ${needs})
    target_link_options(${folder}_alone PRIVATE LINKER:--no-undefined -s)
  endif()
endfunction()
