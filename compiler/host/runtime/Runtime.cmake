# Compiles the launch runtime for each architecture, and embeds it in kiln-compiler.

set(runtime_sources ${CMAKE_CURRENT_LIST_DIR})
set(runtime_outputs ${CMAKE_CURRENT_BINARY_DIR}/host/runtime)
file(MAKE_DIRECTORY ${runtime_outputs})

function(kiln_embed input)
  cmake_path(GET input FILENAME name)
  add_custom_command(
    OUTPUT ${runtime_outputs}/${name}.inc
    COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${runtime_outputs}/${name}.inc
            -P ${runtime_sources}/Embed.cmake
    DEPENDS ${input} ${runtime_sources}/Embed.cmake)
  target_sources(kiln-compiler PRIVATE ${runtime_outputs}/${name}.inc)
endfunction()

kiln_embed(${runtime_sources}/Context.h)
foreach(architecture x86_64 aarch64)
  set(compile
      ${CMAKE_C_COMPILER} --target=${architecture}-unknown-linux-gnu -c Launch.c -std=c11 -Os
      -Wall -Wextra -Werror -I ${PROJECT_SOURCE_DIR} -ffreestanding -fPIC
      -fvisibility=hidden -fno-stack-protector -fasynchronous-unwind-tables -fno-ident
      -fno-addrsig -ffunction-sections -fstack-size-section -mno-red-zone -fno-vectorize
      -fno-slp-vectorize $<$<STREQUAL:${architecture},aarch64>:-mno-outline-atomics>)
  set(stem ${runtime_outputs}/${architecture})
  add_custom_command(
    OUTPUT ${stem}.o ${stem}.bc
    COMMAND ${compile} -o ${stem}.o
    COMMAND ${compile} -emit-llvm -o ${stem}.bc
    DEPENDS ${runtime_sources}/Launch.c ${runtime_sources}/Layout.h ${runtime_sources}/Context.h
    COMMAND_EXPAND_LISTS
    WORKING_DIRECTORY ${runtime_sources})
  kiln_embed(${stem}.o)
  kiln_embed(${stem}.bc)
endforeach()
