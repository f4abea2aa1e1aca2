#pragma once

#include <functional>

#include "kernel/avro/container.h"
#include "kernel/crypto/file_key.h"
#include "kernel/manifest/context.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

// Writes entries of one spec and kind, starting a new manifest at the table's target size.
class ManifestWriter {
 public:
  ManifestWriter(Context context, const TableMetadata& table, int spec_id, bool has_deletes,
                 int64_t snapshot_id, std::function<std::string()> next_path);

  void add(const ManifestEntry& entry);
  // Sequence numbers that depend on the commit are left kUnassigned.
  std::vector<ManifestFile> finish();

 private:
  struct Range {
    FieldSummary summary{.contains_nan = false};
    Value lower;
    Value upper;
  };

  void open();
  void close();
  void widen_ranges(const std::vector<Value>& partition);

  Context context_;
  const TableMetadata& table_;
  const ManifestFile blank_;
  std::function<std::string()> next_path_;
  Fields partition_fields_;
  Fields entry_fields_;
  int64_t target_bytes_;

  std::optional<avro::ContainerWriter> file_;
  FileKey key_;
  std::vector<Range> ranges_;
  std::vector<ManifestFile> written_;  // The last is still open if file_ is.
};

int64_t target_manifest_bytes(const TableMetadata& table);

}  // namespace nunatak
