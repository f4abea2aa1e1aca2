// What stands in for each store and catalog that the build leaves out. It is refused by name.

#include "kernel/base/error.h"
#include "remote/aws/aws.h"
#include "remote/catalogs/glue/glue_store.h"
#include "remote/catalogs/hive/hive_store.h"
#include "remote/catalogs/rest/rest_catalog.h"
#include "remote/catalogs/sql/postgres.h"
#include "remote/catalogs/sql/sqlite.h"
#include "remote/connect/key_managers.h"
#include "remote/credentials/cloud_tokens.h"
#include "remote/stores/bucket.h"

// NOLINTBEGIN(performance-unnecessary-value-param): the signatures are those of the real ones.
namespace nunatak {

#ifdef NUNATAK_WITHOUT_S3
void check_s3_settings(const Properties&) {}
std::shared_ptr<Bucket> open_s3(BucketSetup, const Properties&) { fail_as_left_out("S3"); }
#endif

#ifdef NUNATAK_WITHOUT_GCS
void check_gcs_settings(const Properties&) {}
std::shared_ptr<Bucket> open_gcs(BucketSetup, const Properties&) { fail_as_left_out("GCS"); }
CloudToken fetch_google_token(const GoogleLogin&, const std::shared_ptr<Runtime>&,
                              std::string_view) {
  fail_as_left_out("GCS");
}
#endif

#ifdef NUNATAK_WITHOUT_AZURE
void check_azure_settings(const Properties&) {}
std::shared_ptr<Bucket> open_azure(BucketSetup, const Properties&) { fail_as_left_out("Azure"); }
CloudToken fetch_entra_token(const EntraLogin&, std::string_view) { fail_as_left_out("Azure"); }
#endif

#ifdef NUNATAK_WITHOUT_HDFS
void check_hdfs_settings(const Properties&) {}
std::shared_ptr<ObjectStore> open_hdfs(BucketSetup, const Properties&) { fail_as_left_out("HDFS"); }
#endif

#ifdef NUNATAK_WITHOUT_AWS
std::shared_ptr<Transport> make_sigv4_transport(std::shared_ptr<Transport>, const Properties&,
                                                std::string, std::string,
                                                std::shared_ptr<Runtime>) {
  fail_as_left_out("AWS's signatures");
}
std::shared_ptr<KeyManager> make_aws_kms(const Properties&, std::shared_ptr<Runtime>) {
  fail_as_left_out("AWS KMS");
}
#endif

#ifdef NUNATAK_WITHOUT_SQLITE
std::shared_ptr<Database> make_sqlite_database(std::string, const std::shared_ptr<Runtime>&, bool) {
  fail_as_left_out("SQLite");
}
#endif

#ifdef NUNATAK_WITHOUT_POSTGRES
PostgresAddress::PostgresAddress(std::string_view, const Properties&) {
  fail_as_left_out("PostgreSQL");
}
std::shared_ptr<Database> make_postgres_database(PostgresAddress, std::shared_ptr<Runtime>) {
  fail_as_left_out("PostgreSQL");
}
#endif

#ifdef NUNATAK_WITHOUT_HIVE
std::shared_ptr<PointerStore> make_hive_store(const Properties&, std::string,
                                              std::shared_ptr<Runtime>) {
  fail_as_left_out("Hive");
}
#endif

#ifdef NUNATAK_WITHOUT_GLUE
std::shared_ptr<PointerStore> make_glue_store(const Properties&, const std::shared_ptr<Runtime>&) {
  fail_as_left_out("Glue");
}
#endif

#ifdef NUNATAK_WITHOUT_REST
std::shared_ptr<CatalogBackend> make_rest_catalog(const Properties&, const RestStorage&,
                                                  const std::shared_ptr<Runtime>&) {
  fail_as_left_out("REST catalogs");
}
#endif

}  // namespace nunatak
// NOLINTEND(performance-unnecessary-value-param)
