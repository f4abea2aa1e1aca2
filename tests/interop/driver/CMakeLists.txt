add_executable(interop_driver driver.cc)
target_compile_options(interop_driver PRIVATE -O0)
target_link_libraries(interop_driver PRIVATE nunatak_sql simdjson::simdjson)
