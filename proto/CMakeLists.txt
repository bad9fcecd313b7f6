find_program(KILN_PKGCONF pkgconf REQUIRED)
find_program(KILN_PROTOC protoc REQUIRED)
find_program(KILN_GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

# Defines TARGET as the static archives of the pkg-config modules that follow. Loading gRPC's 55
# shared libraries would take longer than a whole cache hit.
function(kiln_static_modules target)
  # pkg_check_modules would walk Abseil's graph twenty times, at over a second each.
  if(NOT ${target}_FLAGS)
    execute_process(COMMAND ${KILN_PKGCONF} --static --libs-only-l ${ARGN}
      OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(${target}_FLAGS "${flags}" CACHE INTERNAL "")
  endif()
  separate_arguments(libraries UNIX_COMMAND "${${target}_FLAGS}")
  list(TRANSFORM libraries REPLACE "^-l" "")
  list(REMOVE_DUPLICATES libraries)
  list(REMOVE_ITEM libraries atomic dl m pthread rt)
  list(TRANSFORM libraries REPLACE ".+" "-l:lib\\0.a")
  add_library(${target} INTERFACE)
  target_link_libraries(${target} INTERFACE ${libraries})
  target_link_options(${target} INTERFACE LINKER:--gc-sections)
endfunction()

kiln_static_modules(kiln-protobuf protobuf absl_statusor absl_strings absl_str_format)
kiln_static_modules(kiln-grpc grpc++)

# The hash and the CPU detection, for programs that do not load libLLVM.so.
set(KILN_LLVM_ROOT /usr/lib/llvm-22)
add_library(kiln-llvm-support INTERFACE)
target_link_libraries(kiln-llvm-support INTERFACE
  ${KILN_LLVM_ROOT}/lib/libLLVMTargetParser.a
  ${KILN_LLVM_ROOT}/lib/libLLVMSupport.a
  ${KILN_LLVM_ROOT}/lib/libLLVMDemangle.a)

set(KILN_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
set(KILN_GENERATED_DIR ${KILN_GENERATED_DIR} PARENT_SCOPE)
file(MAKE_DIRECTORY ${KILN_GENERATED_DIR})

# Adds the messages of SOURCE, a path below the current directory, to TARGET.
function(kiln_add_messages target source)
  string(REGEX REPLACE "proto$" "pb" stem ${KILN_GENERATED_DIR}/${source})
  add_custom_command(
    OUTPUT ${stem}.cc ${stem}.h
    COMMAND ${KILN_PROTOC} -I . -I ${PROJECT_SOURCE_DIR}/proto --cpp_out ${KILN_GENERATED_DIR}
            ${source}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${source})
  target_sources(${target} PRIVATE ${stem}.cc ${stem}.h)
endfunction()

# The messages, and the code on which both ends must agree. It needs no gRPC.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kiln-proto STATIC ${sources})
kiln_add_messages(kiln-proto kiln/v1/kiln.proto)
target_include_directories(kiln-proto SYSTEM PUBLIC
  $<BUILD_INTERFACE:${KILN_GENERATED_DIR}> $<BUILD_INTERFACE:${KILN_LLVM_ROOT}/include>)
target_link_libraries(kiln-proto PUBLIC kiln-protobuf)

set(stubs ${KILN_GENERATED_DIR}/kiln/v1/kiln.grpc.pb)
add_custom_command(
  OUTPUT ${stubs}.cc ${stubs}.h
  COMMAND ${KILN_PROTOC} --plugin=protoc-gen-grpc=${KILN_GRPC_PLUGIN}
          --grpc_out ${KILN_GENERATED_DIR} kiln/v1/kiln.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS kiln/v1/kiln.proto)
add_library(kiln-rpc STATIC ${stubs}.cc ${stubs}.h)
target_link_libraries(kiln-rpc PUBLIC kiln-proto kiln-grpc kiln-llvm-support)
target_precompile_headers(kiln-rpc PRIVATE <proto/Precompiled.h>)
