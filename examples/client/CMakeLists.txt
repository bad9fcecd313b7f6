cmake_minimum_required(VERSION 3.20)
project(client LANGUAGES CXX)

find_package(kiln REQUIRED COMPONENTS client)

add_executable(client main.cpp)
target_link_libraries(client PRIVATE kiln::client)
