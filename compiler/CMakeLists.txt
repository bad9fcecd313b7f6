find_package(MLIR REQUIRED CONFIG PATHS /usr/lib/llvm-22/lib/cmake/mlir)

# Generates OUTPUT from the TableGen file SOURCE, at the same place in the build tree.
function(kiln_tablegen source output)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${output})
  cmake_path(GET generated PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${generated}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} -I ${LLVM_INCLUDE_DIR} --write-if-changed
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${generated}
    DEPENDS ${source})
  target_sources(kiln-compiler PRIVATE ${generated})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(kiln-compiler STATIC ${sources})
target_include_directories(kiln-compiler SYSTEM PUBLIC ${LLVM_INCLUDE_DIR})
target_link_libraries(kiln-compiler PUBLIC MLIR LLVM)
target_precompile_headers(kiln-compiler PRIVATE <compiler/Precompiled.h>)
target_compile_options(kiln-compiler PUBLIC -fno-exceptions)

kiln_tablegen(dialect/KilnOps.td dialect/KilnDialect.h.inc -gen-dialect-decls)
kiln_tablegen(dialect/KilnOps.td dialect/KilnDialect.cpp.inc -gen-dialect-defs)
kiln_tablegen(dialect/KilnOps.td dialect/KilnOps.h.inc -gen-op-decls)
kiln_tablegen(dialect/KilnOps.td dialect/KilnOps.cpp.inc -gen-op-defs)
kiln_tablegen(import/TmTensorOps.td import/TmTensorDialect.h.inc -gen-dialect-decls)
kiln_tablegen(import/TmTensorOps.td import/TmTensorDialect.cpp.inc -gen-dialect-defs)
kiln_tablegen(import/TmTensorOps.td import/TmTensorOps.h.inc -gen-op-decls)
kiln_tablegen(import/TmTensorOps.td import/TmTensorOps.cpp.inc -gen-op-defs)
kiln_tablegen(import/Passes.td import/Passes.h.inc -gen-pass-decls -name Import)

include(host/runtime/Runtime.cmake)
