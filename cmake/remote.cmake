find_library(CURL_LIBRARY curl REQUIRED)
find_library(YAML_LIBRARY yaml-cpp REQUIRED)

add_library(nunatak_remote STATIC)
target_precompile_headers(nunatak_remote PRIVATE ${NUNATAK_STD_HEADERS})
target_link_libraries(nunatak_remote PUBLIC nunatak_kernel
  PRIVATE ${CURL_LIBRARY} ${CRYPTO_LIBRARY} ${YAML_LIBRARY})

# The object stores speak HTTP through our own transport. The cloud SDKs find credentials and
# endpoints, sign, and parse XML.
if(NUNATAK_S3 OR NUNATAK_GLUE)
  set(NUNATAK_AWS ON)
endif()
if(NUNATAK_AWS OR NUNATAK_AZURE OR NUNATAK_HDFS)
  set(NUNATAK_XML ON)
endif()
nunatak_sources(sources src remote)
nunatak_feature(nunatak_remote XML "remote/http/xml" aws-cpp-sdk-core)
nunatak_feature(nunatak_remote AWS "remote/(aws/|connect/aws_kms)" aws-cpp-sdk-s3 aws-cpp-sdk-sts
  aws-crt-cpp aws-c-auth aws-c-common)
nunatak_feature(nunatak_remote S3 "remote/stores/s3/")
nunatak_feature(nunatak_remote GCS "remote/(stores/gcs/|credentials/google)")
nunatak_feature(nunatak_remote AZURE "remote/(stores/azure/|credentials/entra)"
  azure-core azure-identity)
nunatak_feature(nunatak_remote HDFS "remote/stores/hdfs/" gssapi_krb5)
nunatak_feature(nunatak_remote SQLITE "remote/catalogs/sql/sqlite" sqlite3)
nunatak_feature(nunatak_remote POSTGRES "remote/catalogs/sql/postgres" pq)
nunatak_feature(nunatak_remote HIVE "remote/catalogs/hive/" thrift)
nunatak_feature(nunatak_remote GLUE "remote/catalogs/glue/")
nunatak_feature(nunatak_remote REST "remote/catalogs/rest/")
target_sources(nunatak_remote PRIVATE ${sources})
list(PREPEND NUNATAK_PARTS nunatak_remote)
