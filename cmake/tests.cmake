# SPDX-License-Identifier: GPL-2.0-only
# Builds one program from each unit test, fuzzer and guest helper.

# Adds the program built from SOURCE, in the build folder FOLDER, and sets
# `target` to its target's name.
function(add_test_program source folder)
  get_filename_component(name ${source} NAME_WE)
  set(target ${folder}_${name})
  add_executable(${target} ${source})
  target_compile_options(${target} PRIVATE -UNDEBUG)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
  set(target ${target} PARENT_SCOPE)
endfunction()

# Lets TARGET use the insides of every part, and kernel code over the shim.
function(expose_internals target)
  target_include_directories(${target} PRIVATE tests/unit/shim .
    spec host libctl trace analysis program daemon)
  target_link_libraries(${target} PRIVATE daemon cli)
endfunction()

if(TRACEMARK_FUZZ)
  file(GLOB sources CONFIGURE_DEPENDS tests/fuzz/*.c)
  add_custom_target(fuzzers)
  foreach(source IN LISTS sources)
    add_test_program(${source} fuzz)
    expose_internals(${target})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${target})
  endforeach()
  return()
endif()

enable_testing()
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB sources CONFIGURE_DEPENDS tests/unit/test_*.c)
foreach(source IN LISTS sources)
  add_test_program(${source} unit)
  expose_internals(${target})
  target_link_libraries(${target} PRIVATE PkgConfig::CMOCKA)
  add_test(NAME ${target} COMMAND ${target}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS tests/programs/*.c bench/programs/*.c)
foreach(source IN LISTS sources)
  add_test_program(${source} programs)
  if(source MATCHES "32\\.c$")
    target_compile_options(${target} PRIVATE -m32)
    target_link_options(${target} PRIVATE -m32 -static)
  else()
    expose_internals(${target})
    target_link_libraries(${target} PRIVATE PkgConfig::CMOCKA)
  endif()
  install(TARGETS ${target} COMPONENT tests EXCLUDE_FROM_ALL)
endforeach()
