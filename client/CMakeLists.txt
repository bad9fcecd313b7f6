file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kiln-client STATIC ${sources})
target_link_libraries(kiln-client PUBLIC kiln-rpc)
target_precompile_headers(kiln-client REUSE_FROM kiln-rpc)
