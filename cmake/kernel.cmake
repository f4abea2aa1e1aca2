find_package(Threads REQUIRED)
find_package(simdjson REQUIRED)
find_package(libdeflate REQUIRED)
find_package(zstd REQUIRED)
find_package(Snappy REQUIRED)
find_package(roaring REQUIRED)
find_library(BZIP2_LIBRARY bz2 REQUIRED)
find_library(LZMA_LIBRARY lzma REQUIRED)
find_library(CRYPTO_LIBRARY crypto REQUIRED)

nunatak_sources(sources src kernel)
add_library(nunatak_kernel STATIC ${sources})
target_include_directories(nunatak_kernel PUBLIC include src)
target_precompile_headers(nunatak_kernel PRIVATE ${NUNATAK_STD_HEADERS})
target_link_libraries(nunatak_kernel PRIVATE
  Threads::Threads simdjson::simdjson libdeflate::libdeflate_shared zstd::libzstd_shared
  Snappy::snappy roaring::roaring ${CRYPTO_LIBRARY} ${BZIP2_LIBRARY} ${LZMA_LIBRARY})
set(NUNATAK_PARTS nunatak_kernel)
