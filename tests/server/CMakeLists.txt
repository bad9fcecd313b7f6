add_executable(kiln-fake-worker FakeCompiler.cpp)
target_link_libraries(kiln-fake-worker PRIVATE kiln-worker-shell kiln-llvm-support)
set_target_properties(kiln-fake-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(kiln-service-harness STATIC Harness.cpp)
target_compile_options(kiln-service-harness PUBLIC -O0 -Wno-sign-compare)
target_precompile_headers(kiln-service-harness PRIVATE <tests/server/Precompiled.h>)
target_compile_definitions(kiln-service-harness PUBLIC KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  KILN_SERVER_PROGRAM="$<TARGET_FILE:kilnd>" KILN_FAKE_WORKER="$<TARGET_FILE:kiln-fake-worker>")
target_link_libraries(kiln-service-harness PUBLIC kiln-client kiln-server GTest::gmock_main)
add_dependencies(kiln-service-harness kilnd kiln-fake-worker)

file(GLOB sources CONFIGURE_DEPENDS *Test.cpp ../proto/*Test.cpp)
add_executable(kiln-service-tests ${sources} ../client/AutostartTest.cpp ../client/NativeCpuTest.cpp
  ${PROJECT_SOURCE_DIR}/server/worker/MappedSource.cpp)
target_precompile_headers(kiln-service-tests REUSE_FROM kiln-service-harness)
target_link_libraries(kiln-service-tests PRIVATE kiln-service-harness)
add_test(NAME service COMMAND kiln-service-tests)
kiln_add_pytest(api test_api.py)

# A benchmark, which ctest does not run.
add_executable(kiln-load EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/service/Load.cpp)
target_precompile_headers(kiln-load REUSE_FROM kiln-service-harness)
target_link_libraries(kiln-load PRIVATE kiln-service-harness)
