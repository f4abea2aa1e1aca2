// Real tables in memory, behind the public API.
#pragma once

#include <gtest/gtest.h>

#include "kernel/commit/file_change.h"
#include "nunatak/catalog.h"
#include "rows/arrow/batch.h"
#include "support/expectations.h"
#include "support/faults.h"
#include "support/imaginary_files.h"
#include "support/seeded_runtime.h"

namespace nunatak::test {

using Records = std::vector<Row>;
inline const Value kNull;
inline const std::vector<std::string> kFormats{"parquet", "orc", "avro"};

ArrowStream stream_of(const Fields& fields, const Records& rows, size_t rows_per_batch = 1000);
ArrowStream stream_of(const Batch& batch);
// Also checks that each batch is valid Arrow of the scan's schema, and that count() agrees.
Records read(const Scan& scan);
// In any order. Values must be identical, so -0.0 is not 0.0.
testing::AssertionResult same_rows(const Records& actual, const Records& expected);
// Such as "1,a 2,null": the rows, sorted.
std::string show(const Scan& scan);
// The rows {0}, {1} and so on, each made longer by `rest`.
Records numbered(int64_t count, const std::function<Row(int64_t)>& rest = {});
Value value_of(std::string_view type, std::string_view text);
// With one of the modes for delete, update and merge alike.
Properties write_mode(int format_version, const std::string& mode,
                      const std::string& file_format = "parquet");

// The table db.t, in a catalog and storage of its own.
class Lake {
 public:
  explicit Lake(std::string_view schema, std::string partition_by = "", Properties properties = {},
                uint64_t seed = 1);
  Lake(const Lake&) = delete;

  Table table() const { return catalog.table("db.t"); }
  MetadataPtr metadata() const;
  ArrowStream stream(const Records& rows) const { return stream_of(table().schema().fields, rows); }
  Scan scan(std::string_view filter = "true", std::vector<std::string> columns = {}) const;
  std::string rows(std::string_view filter = "true") const { return show(scan(filter)); }

  // Each commits at once.
  Table change(const std::function<void(Transaction&)>& make) const;
  Table append(const Records& rows) const;
  Table delete_where(std::string_view filter) const;
  Table evolve(const std::vector<SchemaChange>& changes) const;
  // Each row is the values of `key`.
  Table delete_keys(const std::vector<std::string>& key, Records rows) const;

  // For making what other writers make. The file's entry has no metrics and no partition.
  DataFile write_file(const Fields& fields, const Records& rows,
                      const std::string& format = "parquet", Properties properties = {}) const;
  void commit(FileChange change) const;
  std::vector<EntryPtr> entries() const;  // The live ones of main.
  std::vector<DataFile> files(Content content = Content::kData) const;
  std::string bytes_of_file(const std::string& path) const;
  void replace_file(const std::string& path, std::string_view bytes) const;

  // Every file that was created through `catalog` and still exists.
  std::set<std::string> stored_paths() const;
  int times_opened(const std::string& path) const;

  const std::shared_ptr<SeededRuntime> runtime;
  const std::shared_ptr<Faults> faults = std::make_shared<Faults>();
  const std::shared_ptr<FileIO> bare_io;
  const std::shared_ptr<PointerStore> bare_store;
  const Catalog catalog;
  // Another process's view: out of the reach of `faults`, and with nothing cached.
  Catalog observer() const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string> created_;
  std::map<std::string, int, std::less<>> opened_;
};

}  // namespace nunatak::test
