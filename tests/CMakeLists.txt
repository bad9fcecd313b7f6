find_package(GTest REQUIRED)

add_subdirectory(compiler)
add_subdirectory(server)
