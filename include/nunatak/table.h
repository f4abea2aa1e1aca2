#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/layout.h"
#include "nunatak/scan.h"
#include "nunatak/schema.h"
#include "nunatak/snapshot.h"

#pragma GCC visibility push(default)
namespace nunatak {

class Transaction;

// One version of a table. It never changes, so it is cheap to copy and safe to share.
class Table {
 public:
  std::string name() const;
  const std::string& uuid() const;
  const std::string& location() const;
  const std::string& metadata_location() const;
  int format_version() const;
  const Schema& schema() const;
  const PartitionSpec& spec() const;
  const SortOrder& sort_order() const;
  const Properties& properties() const;

  std::optional<Snapshot> current_snapshot() const;
  std::vector<Snapshot> snapshots() const;
  const std::map<std::string, SnapshotRef, std::less<>>& refs() const;

  Scan scan(const ScanOptions& options = {}) const;
  Scan changes(const ChangesOptions& options = {}) const;
  // Scans a metadata table, such as "snapshots", "files" or "partitions".
  Scan inspect(std::string_view metadata_table, const ScanOptions& options = {}) const;

  // The newest version in the catalog.
  Table refresh() const;
  Transaction begin() const;
  // Makes the changes in a transaction, and commits it. After a conflict it calls `changes` again,
  // on the newest version, within the table's commit.retry.* limits. Gives the committed version.
  Table run_transaction(const std::function<void(Transaction&)>& changes) const;

  struct [[gnu::visibility("hidden")]] Impl;
  explicit Table(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

}  // namespace nunatak
#pragma GCC visibility pop
