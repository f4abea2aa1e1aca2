name: nunatak
channels:
  - conda-forge
dependencies:
  # Toolchain. One compiler serves the build, the sanitizers, the fuzzers and clang-tidy.
  - clangxx=22.1
  - compiler-rt=22.1
  - clang-tools=22.1
  - cmake
  - ninja
  - ccache
  - mold=2.40
  - patchelf
  # Libraries
  - libarrow=25.0
  - libparquet=25.0
  - orc=2.3
  - simdjson=4.6
  - croaring=4.7
  - libdeflate
  - zstd=1.5
  - snappy=1.2
  - lz4-c=1.10
  - bzip2
  - liblzma-devel
  - libzip
  - expat
  - xxhash=0.8
  - libsqlite
  - libduckdb=1.5.1  # Its headers come from tools/requirements/duckdb-source.txt.
  - libedit
  - cli11=2.7
  - openssl
  - libcurl
  - libpq=18
  - libthrift
  - libboost-headers  # Thrift's headers include them.
  - yaml-cpp=0.8
  - cpp-httplib=0.43
  - jwt-cpp=0.7
  # The cloud SDKs and libiconv come with Arrow, ICU with DuckDB, and Kerberos with libcurl.
  # Tests
  - gtest
