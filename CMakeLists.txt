cmake_minimum_required(VERSION 3.25)

set(CMAKE_C_COMPILER clang-22 CACHE FILEPATH "The C compiler")
set(CMAKE_CXX_COMPILER clang++-22 CACHE FILEPATH "The C++ compiler")
set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type")
project(kiln VERSION 0.1.0 LANGUAGES C CXX)

option(KILN_BUILD_TESTS "Build the tests" ON)

include(cmake/BuildSettings.cmake)

add_subdirectory(proto)
add_subdirectory(compiler)
add_subdirectory(server)
add_subdirectory(client)

include(cmake/Install.cmake)

if(KILN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
