# What `cmake --install` installs, and the Debian packages that CPack makes of it: one for each of
# the components client, server and library.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(client_package kiln)
set(server_package kiln-server)
set(library_package libkiln-dev)

install(TARGETS kiln COMPONENT client)
install(DIRECTORY docs/ TYPE DOC COMPONENT client)

set(completion ${PROJECT_BINARY_DIR}/share/bash-completion/completions)
file(MAKE_DIRECTORY ${completion})
add_custom_command(OUTPUT ${completion}/kiln COMMAND kiln completion bash > ${completion}/kiln
                   DEPENDS kiln)
install(FILES ${completion}/kiln DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        COMPONENT client)
add_custom_target(programs ALL DEPENDS kiln kilnd kiln-worker ${completion}/kiln)

# The build tree has the same layout, so find_package(kiln) works on it too.
set(package_dir lib/cmake/kiln)
set(built_package ${PROJECT_BINARY_DIR}/${package_dir})
configure_package_config_file(cmake/package/kilnConfig.cmake.in ${built_package}/kilnConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(${built_package}/kilnConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
configure_file(cmake/package/KilnAddLibrary.cmake ${built_package} COPYONLY)
install(DIRECTORY ${built_package}/ DESTINATION ${package_dir} COMPONENT client)

set_target_properties(kiln-worker PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS kilnd kiln-worker COMPONENT server)
install(FILES deploy/kilnd.service DESTINATION lib/systemd/system COMPONENT server)

set_target_properties(kiln-client PROPERTIES EXPORT_NAME client)
target_compile_features(kiln-client INTERFACE cxx_std_20)
install(TARGETS kiln-client kiln-rpc kiln-proto kiln-grpc kiln-protobuf kiln-llvm-support
  EXPORT KilnClient COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT KilnClient NAMESPACE kiln:: DESTINATION ${package_dir} COMPONENT library)
install(FILES client/Client.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kiln COMPONENT library)
install(FILES proto/kiln/v1/kiln.proto ${KILN_GENERATED_DIR}/kiln/v1/kiln.pb.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kiln/v1 COMPONENT library)

# The tests build this example against an installed copy. Here it is for editors and clang-tidy.
file(MAKE_DIRECTORY ${KILN_GENERATED_DIR}/kiln)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client/Client.h ${KILN_GENERATED_DIR}/kiln/Client.h SYMBOLIC)
add_executable(kiln-client-example EXCLUDE_FROM_ALL examples/client/main.cpp)
target_link_libraries(kiln-client-example PRIVATE kiln-client)

# Installs, with COMPONENT, the notices of the Debian packages whose code is linked into it.
function(kiln_install_notices component)
  foreach(package IN LISTS ARGN)
    install(FILES /usr/share/doc/${package}/copyright RENAME ${package} COMPONENT ${component}
            DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${${component}_package}/notices)
  endforeach()
endfunction()

set(linked_by_both libabsl-dev libc-ares-dev libcli11-dev libgrpc++-dev libprotobuf-dev libre2-dev
    libssl-dev libstdc++6 llvm-22-dev zlib1g-dev)
kiln_install_notices(client ${linked_by_both})
kiln_install_notices(server ${linked_by_both} libfmt-dev libmlir-22-dev libspdlog-dev)
kiln_install_notices(library libabsl-dev libgrpc++-dev libprotobuf-dev llvm-22-dev)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kiln authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiles MLIR tensor programs to native objects")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_CLIENT_PACKAGE_NAME ${client_package})
set(CPACK_DEBIAN_CLIENT_DESCRIPTION "The kiln command and its CMake package.")
set(CPACK_DEBIAN_CLIENT_PACKAGE_SUGGESTS ${server_package})
set(CPACK_DEBIAN_SERVER_PACKAGE_NAME ${server_package})
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server and its compiler.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME ${library_package})
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The client library for C++.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
    "${client_package} (= ${PROJECT_VERSION}), libgrpc++-dev, libprotobuf-dev, llvm-22-dev")
include(CPack)
