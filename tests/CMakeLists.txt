find_package(GTest REQUIRED)

# Fakes for the seams, and tables of imaginary files. Neither Arrow nor gtest is needed.
nunatak_sources(sources tests support)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_precompile_headers(test_support PRIVATE ${NUNATAK_STD_HEADERS})
target_link_libraries(test_support PUBLIC nunatak_kernel)

nunatak_sources(sources tests kernel remote)
add_executable(core_tests ${sources})
target_compile_options(core_tests PRIVATE -O0)
target_precompile_headers(core_tests PRIVATE ${NUNATAK_STD_HEADERS} <gtest/gtest.h>)
target_link_libraries(core_tests PRIVATE nunatak_remote test_support GTest::gtest_main)
add_test(NAME core COMMAND core_tests --gtest_brief=1)

# The tests of rows/ and sql/. Their shared helpers are in lake/.
nunatak_sources(sources tests lake rows sql)
add_executable(arrow_tests ${sources})
target_compile_options(arrow_tests PRIVATE -O0)
target_precompile_headers(arrow_tests PRIVATE ${NUNATAK_ARROW_HEADERS} <random> <gtest/gtest.h>)
target_link_libraries(arrow_tests PRIVATE nunatak_sql test_support GTest::gtest_main)
set_source_files_properties(sql/script_test.cc PROPERTIES
  COMPILE_DEFINITIONS NUNATAK_SQL_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/sql")
add_test(NAME rows COMMAND arrow_tests --gtest_brief=1 --gtest_filter=-*FailureSweep*:Model.*:Script.*)
add_test(NAME sql-scripts COMMAND arrow_tests --gtest_brief=1 --gtest_filter=Script.*)
add_test(NAME failure-sweep COMMAND arrow_tests --gtest_brief=1 --gtest_filter=*FailureSweep*)
add_test(NAME model COMMAND arrow_tests --gtest_brief=1 --gtest_filter=Model.*)

# tests/cli preloads it into the command.
add_library(odd_mount MODULE cli/odd_mount.cc)
target_compile_options(odd_mount PRIVATE -fno-sanitize=all -fvisibility=default)
target_link_options(odd_mount PRIVATE -fno-sanitize=all)
set_target_properties(odd_mount PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_subdirectory(interop/driver)
add_subdirectory(simulator)
add_custom_target(ctest_programs DEPENDS core_tests arrow_tests simulator)

if(NUNATAK_FUZZ)
  add_subdirectory(fuzz)
endif()
