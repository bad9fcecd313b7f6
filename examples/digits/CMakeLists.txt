cmake_minimum_required(VERSION 3.20)
project(digits LANGUAGES C)

set(DIGITS_CPU x86-64-v2 CACHE STRING "The oldest CPU that the program must run on")

find_package(kiln REQUIRED)
kiln_add_library(digits-model SOURCES digits.mlir CPU ${DIGITS_CPU})

add_executable(digits main.c)
target_link_libraries(digits PRIVATE digits-model)
