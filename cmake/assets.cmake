# SPDX-License-Identifier: GPL-2.0-only
# Embeds the scripts, style sheets and pages of a folder in a program.

# With FOLDER/any/page.html, TARGET's sources can include "assets.h" and use
# the NUL-terminated string asset_page_html.
function(embed_assets target folder)
  file(GLOB_RECURSE assets CONFIGURE_DEPENDS
    ${folder}/*.css ${folder}/*.html ${folder}/*.js)
  if(NOT assets)
    return()
  endif()

  foreach(asset IN LISTS assets)
    get_filename_component(name ${asset} NAME)
    string(MAKE_C_IDENTIFIER asset_${name} symbol)
    string(APPEND header "extern const char ${symbol}[];\n")
    # A compiler cache does not see into .incbin, but does see this.
    file(MD5 ${asset} hash)
    string(APPEND source "__asm__(\"# ${hash}\");\n")
    string(APPEND source "__asm__(\".pushsection .rodata; .globl ${symbol}; "
      "${symbol}: .incbin \\\"${asset}\\\"; .byte 0; .popsection\");\n")
  endforeach()

  set(out ${PROJECT_BINARY_DIR}/assets/${folder})
  file(GENERATE OUTPUT ${out}/assets.h CONTENT "${header}")
  file(GENERATE OUTPUT ${out}/assets.c CONTENT "${source}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
  target_sources(${target} PRIVATE ${out}/assets.c)
  target_include_directories(${target} PRIVATE ${out})
endfunction()
