# The tests of the layers that work on rows. Their shared helpers are in lake/.
nunatak_sources(sources tests lake engine data table)
add_executable(arrow_tests ${sources})
target_compile_options(arrow_tests PRIVATE -O0)
target_precompile_headers(arrow_tests PRIVATE ${NUNATAK_ARROW_HEADERS} <random> <gtest/gtest.h>)
target_link_libraries(arrow_tests PRIVATE nunatak test_support GTest::gtest_main)
add_test(NAME arrow COMMAND arrow_tests --gtest_brief=1)
