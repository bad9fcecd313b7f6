add_executable(kiln-fake-worker FakeCompiler.cpp)
target_link_libraries(kiln-fake-worker PRIVATE kiln-worker-shell kiln-llvm-support)
set_target_properties(kiln-fake-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
