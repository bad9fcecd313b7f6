add_executable(kiln-emit-tests EmitterTest.cpp Harness.cpp)
target_link_libraries(kiln-emit-tests PRIVATE kiln-compiler GTest::gmock_main)
target_precompile_headers(kiln-emit-tests REUSE_FROM kiln-compiler)
add_test(NAME emit COMMAND kiln-emit-tests)
