cmake_minimum_required(VERSION 4.4)
project(tagged C)
find_package(nmt 0.1 REQUIRED)

add_executable(tagged tagged.c)
target_link_libraries(tagged PRIVATE nmt::nmt)

enable_testing()
add_test(NAME by_command COMMAND nmt::command run -- $<TARGET_FILE:tagged>)
add_test(NAME by_preload COMMAND tagged)
set_tests_properties(by_preload PROPERTIES ENVIRONMENT LD_PRELOAD=${NMT_PRELOAD})
set_tests_properties(by_command by_preload PROPERTIES PASS_REGULAR_EXPRESSION "^tracked")
