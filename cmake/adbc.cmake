# The ADBC driver: a library of its own, which needs no Python.
nunatak_sources(sources src apps/adbc)
add_library(nunatak_adbc MODULE ${sources})
set_target_properties(nunatak_adbc PROPERTIES OUTPUT_NAME adbc_driver_nunatak)
target_include_directories(nunatak_adbc SYSTEM PRIVATE ${ADBC_INCLUDE_DIR})
target_precompile_headers(nunatak_adbc PRIVATE ${NUNATAK_ARROW_HEADERS})
target_link_libraries(nunatak_adbc PRIVATE nunatak_sql)
# Only its entry is exported. Its threads may outlast the last connection, so it is never unloaded.
target_link_options(nunatak_adbc PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
if(NUNATAK_MODULE_DIR)
  set_target_properties(nunatak_adbc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${NUNATAK_MODULE_DIR})
endif()
