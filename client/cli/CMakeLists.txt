file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(kiln ${sources})
target_link_libraries(kiln PRIVATE kiln-client)
target_precompile_headers(kiln PRIVATE <client/cli/Precompiled.h>)
target_compile_definitions(kiln PRIVATE
  KILN_VERSION="${PROJECT_VERSION}" KILN_HOST_ARCHITECTURE="${CMAKE_SYSTEM_PROCESSOR}")
# A cache hit is mostly the start of this program, so the loader gets little to do.
target_link_options(kiln PRIVATE -no-pie -static-libstdc++ -static-libgcc)
