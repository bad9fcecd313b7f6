add_executable(kiln-opt KilnOpt.cpp)
target_link_libraries(kiln-opt PRIVATE kiln-compiler)
target_precompile_headers(kiln-opt REUSE_FROM kiln-compiler)

find_package(MLIR REQUIRED CONFIG)
file(CONFIGURE OUTPUT lit.site.cfg.py CONTENT [[
config.kiln_programs = "@CMAKE_RUNTIME_OUTPUT_DIRECTORY@"
config.llvm_programs = "@LLVM_TOOLS_BINARY_DIR@"
config.test_exec_root = "@CMAKE_CURRENT_BINARY_DIR@"
lit_config.load_config(config, "@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg.py")
]] @ONLY)
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *Test.cpp)
add_executable(kiln-compiler-tests ${sources} emit/Harness.cpp)
target_compile_definitions(kiln-compiler-tests PRIVATE KILN_DOCS="${PROJECT_SOURCE_DIR}/docs")
target_link_libraries(kiln-compiler-tests PRIVATE kiln-compiler GTest::gmock_main)
target_precompile_headers(kiln-compiler-tests REUSE_FROM kiln-compiler)
add_test(NAME compiler COMMAND kiln-compiler-tests)
kiln_add_pytest(weights import/test_weights.py)
kiln_add_pytest(kernels kernel)
