# The object stores speak HTTP through our own transport. The cloud SDKs serve only to find
# credentials, and Arrow loads them in any case.
foreach(library aws-cpp-sdk-core aws-crt-cpp aws-c-common azure-core azure-identity)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  target_link_libraries(nunatak_remote PRIVATE ${${library}_LIBRARY})
endforeach()
