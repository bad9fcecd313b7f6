find_package(spdlog REQUIRED)

# What kilnd and its workers share.
add_library(kiln-ipc STATIC ipc/Mapping.cpp)
kiln_add_messages(kiln-ipc ipc/worker.proto)
target_link_libraries(kiln-ipc PUBLIC kiln-proto)

# All of a worker but the compiler, for which tests have a stand-in.
file(GLOB sources CONFIGURE_DEPENDS worker/*.cpp)
add_library(kiln-worker-shell OBJECT ${sources})
target_link_libraries(kiln-worker-shell PUBLIC kiln-ipc seccomp)

add_executable(kiln-worker)
target_link_libraries(kiln-worker PRIVATE kiln-worker-shell kiln-compiler)

file(GLOB sources CONFIGURE_DEPENDS cache/*.cpp pool/*.cpp service/*.cpp telemetry/*.cpp)
add_library(kiln-server STATIC ${sources} Daemon.cpp SocketLock.cpp)
kiln_add_messages(kiln-server cache/bazel.proto)
target_precompile_headers(kiln-server REUSE_FROM kiln-rpc)
target_compile_definitions(kiln-server PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln-server PUBLIC kiln-ipc kiln-rpc)
target_link_libraries(kiln-server PRIVATE
  -l:libgrpc++_reflection.a curl prometheus-cpp-core prometheus-cpp-pull spdlog::spdlog)
# libcurl loads the system's OpenSSL and zlib, and must not bind to gRPC's static copies.
target_link_options(kiln-server INTERFACE LINKER:--exclude-libs=ALL)
# Flags are parsed once, and optimizing the parser would take longer than all its runs.
set_source_files_properties(service/Settings.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_executable(kilnd Main.cpp)
target_link_libraries(kilnd PRIVATE kiln-server)
