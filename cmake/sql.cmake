find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_path(DUCKDB_INCLUDE_DIR duckdb.hpp REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_path(BOOST_INCLUDE_DIR boost/multiprecision/cpp_int.hpp REQUIRED)

# Only these files see DuckDB's headers, which are slow to compile.
nunatak_sources(duckdb_sources src sql/duckdb)
add_library(nunatak_duckdb OBJECT ${duckdb_sources})
target_include_directories(nunatak_duckdb SYSTEM PRIVATE ${DUCKDB_INCLUDE_DIR})
target_precompile_headers(nunatak_duckdb PRIVATE ${NUNATAK_ARROW_HEADERS} <duckdb.hpp>)
target_link_libraries(nunatak_duckdb PRIVATE nunatak_kernel Arrow::arrow_shared)

nunatak_sources(sources src sql)
list(REMOVE_ITEM sources ${duckdb_sources})
add_library(nunatak_sql STATIC ${sources} $<TARGET_OBJECTS:nunatak_duckdb>)
target_precompile_headers(nunatak_sql PRIVATE ${NUNATAK_ARROW_HEADERS})
target_include_directories(nunatak_sql SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(nunatak_sql PUBLIC nunatak_rows ${DUCKDB_LIBRARY}
  PRIVATE ICU::uc ICU::i18n ${CRYPTO_LIBRARY})
list(PREPEND NUNATAK_PARTS nunatak_sql)
