# kiln_add_library(<name> SOURCES <file.mlir>... CPU <cpu>...
#                  [FEATURES <+feature>...] [SERVER <address>...] [OPTIONS <flag>...])
#
# Adds a static library with an object for each module. What links it can include STEM.h.

cmake_policy(VERSION 3.20...3.25)

function(kiln_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;CPU;FEATURES;SERVER;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "kiln_add_library(${name}): name the modules after SOURCES")
  endif()
  if(NOT arg_CPU)
    message(FATAL_ERROR "kiln_add_library(${name}): CPU is required. Name the oldest CPU that the "
                        "program must run on, such as x86-64-v3; 'kiln targets' lists them.")
  endif()
  if(CMAKE_CROSSCOMPILING AND "native" IN_LIST arg_CPU)
    message(FATAL_ERROR "kiln_add_library(${name}): 'native' is not the CPU of a cross build")
  endif()

  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  set(triple "${CMAKE_${language}_COMPILER_TARGET}")
  if(NOT triple)
    string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}-unknown-${CMAKE_SYSTEM_NAME}-gnu" triple)
  endif()
  list(TRANSFORM arg_SERVER PREPEND --server=)
  list(TRANSFORM arg_CPU PREPEND --cpu=)
  list(TRANSFORM arg_FEATURES PREPEND --features=)

  # The compiler may be on another machine, or come from a package that keeps old file times. So
  # each build asks for its ID, and this file changes only when the answer does.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kiln")
  set(compiler_id "${folder}/compiler-id")
  add_custom_target(${name}-compiler-id
    COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
    COMMAND kiln::kiln status --compiler-id ${arg_SERVER} > "${compiler_id}.new"
    COMMAND ${CMAKE_COMMAND} -E copy_if_different "${compiler_id}.new" "${compiler_id}"
    BYPRODUCTS "${compiler_id}" "${compiler_id}.new"
    COMMENT "Checking kiln's compiler for ${name}"
    VERBATIM)

  set(outputs)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM LAST_ONLY stem)
    if("${folder}/${stem}.o" IN_LIST outputs)
      message(FATAL_ERROR "kiln_add_library(${name}): two modules would both give ${stem}.h")
    endif()
    add_custom_command(
      OUTPUT "${folder}/${stem}.o" "${folder}/${stem}.h"
      COMMAND kiln::kiln compile "${source}" -o "${folder}/${stem}.o" "--triple=${triple}"
              ${arg_CPU} ${arg_FEATURES} ${arg_SERVER} ${arg_OPTIONS}
      DEPENDS "${source}" "${compiler_id}"
      COMMENT "Compiling MLIR module ${stem}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND outputs "${folder}/${stem}.o" "${folder}/${stem}.h")
  endforeach()

  add_library(${name} STATIC ${outputs})
  add_dependencies(${name} ${name}-compiler-id)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${name} INTERFACE m)
endfunction()
