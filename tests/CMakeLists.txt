find_package(GTest REQUIRED)

# Adds the test NAME, which runs pytest on the arguments that follow, from the current directory.
# Debian's own Python is the one that has the packages of scripts/test.
function(kiln_add_pytest name)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT KILN=$<TARGET_FILE:kiln>)
endfunction()

kiln_add_pytest(command client/cli)
kiln_add_pytest(examples examples)
kiln_add_pytest(generated generated)
kiln_add_pytest(calls compiler/host)
kiln_add_pytest(objects compiler/emit)

add_subdirectory(compiler)
add_subdirectory(server)
add_subdirectory(fuzz)
