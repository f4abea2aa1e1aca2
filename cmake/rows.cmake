find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(EXPAT_LIBRARY expat REQUIRED)
find_library(ICONV_LIBRARY iconv)  # Where there is none, the C library has it.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(nunatak_rows STATIC)
target_include_directories(nunatak_rows SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_precompile_headers(nunatak_rows PRIVATE ${NUNATAK_ARROW_HEADERS})
target_link_libraries(nunatak_rows PUBLIC nunatak_remote Arrow::arrow_shared Parquet::parquet_shared
  PRIVATE simdjson::simdjson libdeflate::libdeflate_shared ${ZIP_LIBRARY} ${EXPAT_LIBRARY} $<$<BOOL:${ICONV_LIBRARY}>:${ICONV_LIBRARY}>)

nunatak_sources(sources src rows)
# ORC's own CMake package asks for the development files of everything that it links.
nunatak_feature(nunatak_rows ORC "rows/formats/orc/" orc)
target_sources(nunatak_rows PRIVATE ${sources})
list(PREPEND NUNATAK_PARTS nunatak_rows)
