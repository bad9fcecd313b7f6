# libFuzzer programs for the parsers that kiln wrote itself. scripts/fuzz builds and runs them.

# Builds kiln-fuzz-NAME from SOURCE and instrumented copies of the product's files that follow.
function(kiln_add_fuzzer name source)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(kiln-fuzz-${name} EXCLUDE_FROM_ALL ${source} ${ARGN})
  target_compile_options(kiln-fuzz-${name} PRIVATE -O1 ${flags})
  target_link_options(kiln-fuzz-${name} PRIVATE ${flags})
  target_link_libraries(kiln-fuzz-${name} PRIVATE kiln-ipc kiln-llvm-support)
endfunction()

kiln_add_fuzzer(entry EntryFuzzer.cpp server/cache/Entry.cpp proto/Blob.cpp proto/Digest.cpp)
kiln_add_fuzzer(frame FrameFuzzer.cpp proto/UnixSocket.cpp)
kiln_add_fuzzer(npy NpyFuzzer.cpp client/cli/tensor/Npy.cpp client/cli/tensor/Tensor.cpp
  client/cli/tensor/ElementType.cpp)
