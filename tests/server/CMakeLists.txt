add_executable(kiln-fake-worker FakeCompiler.cpp)
target_link_libraries(kiln-fake-worker PRIVATE kiln-worker-shell kiln-llvm-support)
set_target_properties(kiln-fake-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS *Test.cpp ../proto/*Test.cpp)
add_executable(kiln-service-tests ${sources} Harness.cpp
  ../client/AutostartTest.cpp ../client/NativeCpuTest.cpp)
target_compile_options(kiln-service-tests PRIVATE -O0 -Wno-sign-compare)
target_precompile_headers(kiln-service-tests PRIVATE <tests/server/Precompiled.h>)
target_compile_definitions(kiln-service-tests PRIVATE
  KILN_SERVER_PROGRAM="$<TARGET_FILE:kilnd>" KILN_FAKE_WORKER="$<TARGET_FILE:kiln-fake-worker>")
target_link_libraries(kiln-service-tests PRIVATE kiln-client kiln-server GTest::gmock_main)
add_dependencies(kiln-service-tests kilnd kiln-fake-worker)
add_test(NAME service COMMAND kiln-service-tests)
