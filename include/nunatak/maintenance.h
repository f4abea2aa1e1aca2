// Keeping tables fast, small and sound. What changes a table works on its newest version, and
// commits by itself. Nothing here changes the rows of a snapshot that stays.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/catalog.h"
#include "nunatak/executor.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct RewriteOptions {
  Expression where;    // Only files that may hold such rows are candidates.
  Properties options;  // Spark's, such as "min-input-files".
  // For data files. Such as "city, ts DESC" or "zorder(x, y)"; the table's order if empty.
  std::string sort_order;
  Executor executor;            // For data files. Without one, this process rewrites them.
  std::string branch = "main";  // For data files.
};

struct RewriteResult {
  int64_t removed_data_files = 0;
  int64_t added_data_files = 0;
  int64_t failed_data_files = 0;  // Left as they were after a conflict, under partial progress.
  int64_t removed_delete_files = 0;
  int64_t added_delete_files = 0;
  // Of the kind of file that was rewritten.
  int64_t removed_bytes = 0;
  int64_t added_bytes = 0;
};

// Also folds deletes in, moves files to the current partitioning, and drops dangling deletes.
RewriteResult rewrite_data_files(const Table& table, const RewriteOptions& options = {});
RewriteResult rewrite_position_delete_files(const Table& table, const RewriteOptions& options = {});
// Replaces every equality delete by position deletes or vectors, which are cheaper to read.
RewriteResult convert_equality_deletes(const Table& table);

struct ManifestRewriteResult {
  int64_t removed_manifests = 0;
  int64_t added_manifests = 0;
};
// In the order of the partition fields that `sort_by` names, or else of all.
ManifestRewriteResult rewrite_manifests(const Table& table, std::optional<int> spec_id = {},
                                        const std::vector<std::string>& sort_by = {});

// Where one is unset, history.expire.* decides: by default, five days and one snapshot. Unless the
// retention is under an hour, a snapshot that was current in the last hour stays.
struct ExpireOptions {
  std::optional<int64_t> older_than_ms;  // A time since the epoch, not an age.
  std::optional<int64_t> retain_last;
  std::vector<int64_t> snapshot_ids;    // These expire too, whatever their age.
  bool clean_expired_metadata = false;  // Also drops schemas and specs that nothing needs.
};

struct ExpireResult {
  int64_t snapshots = 0;
  // Files that were deleted.
  int64_t data_files = 0;
  int64_t position_delete_files = 0;
  int64_t equality_delete_files = 0;
  int64_t manifests = 0;
  int64_t manifest_lists = 0;
  int64_t statistics_files = 0;
  int64_t spared_files = 0;  // No longer needed, but not the table's to delete.
};
ExpireResult expire_snapshots(const Table& table, const ExpireOptions& options = {});

struct OrphanOptions {
  std::optional<int64_t> older_than_ms;  // A time since the epoch; three days ago if unset.
  std::string location;                  // One of the table's folders; its location if empty.
  bool dry_run = false;
  // Files under a day old may belong to a write that has yet to commit.
  bool allow_short_retention = false;

  // For a file that the table seems to name by another path.
  enum class Mismatch { kError, kIgnore, kDelete };
  Mismatch prefix_mismatch_mode = Mismatch::kError;
  Properties equal_schemes;  // Such as {"s3a,s3n", "s3"}.
  Properties equal_authorities;

  // If set, no other file is taken. Each has the time of its last change, which must be old too.
  std::optional<std::map<std::string, int64_t>> candidates;
};
// Gives the paths. It takes no file older than the table, and refuses a location that another
// table shares.
std::vector<std::string> remove_orphan_files(const Table& table, const OrphanOptions& options = {});

// Has the current version of the master key wrap all that older versions did, and starts a new
// key-encryption key. No data is rewritten.
void rotate_encryption_key(const Table& table);

struct PurgeResult {
  int64_t spared_files = 0;         // Those that it names but does not own, such as added ones.
  bool is_left_to_catalog = false;  // Clients may not delete, so the catalog was asked to.
};

// Drops the table, and deletes its own files.
PurgeResult purge_table(const Table& table);

// Both give the new file's path; empty if there is no snapshot, or no partitioning, to describe.
std::string compute_table_stats(const Table& table, std::optional<int64_t> snapshot_id = {},
                                const std::vector<std::string>& columns = {});
std::string compute_partition_stats(const Table& table, std::optional<int64_t> snapshot_id = {});

struct AddFilesOptions {
  std::string format = "parquet";  // Or orc, or avro.
  Properties partition_filter;     // Only files in folders with these values.
  bool check_duplicate_files = true;
};
struct AddFilesResult {
  int64_t files = 0;
  int64_t partitions = 0;
};
// Adds files, or those below folders, where they lie. They stay yours: no upkeep deletes them,
// unless the property nunatak.taken-folders names their folder.
AddFilesResult add_files(const Table& table, const std::vector<std::string>& paths,
                         const AddFilesOptions& options = {});

struct PathRewriteOptions {
  std::string source_prefix;
  std::string target_prefix;
  // Names of metadata files. Data files that the first has are not listed, and the second is the
  // last.
  std::string start_version;
  std::string end_version;
  std::string staging_location;  // A new folder in the table's metadata folder if empty.
  bool create_file_list = true;
};
struct PathRewriteResult {
  std::string latest_version;
  std::string file_list_location;  // CSV: each file to copy, and where to. "N/A" if none was made.
  int64_t manifests = 0;
  int64_t delete_files = 0;
};
// Stages the metadata that a copy under another prefix needs. It copies no data.
PathRewriteResult rewrite_table_path(const Table& table, const PathRewriteOptions& options);
// Copies every file, with all history, and registers the copy as a table of its own.
Table copy_table(const Table& table, const Catalog& catalog, std::string_view name,
                 const std::string& location = {});

struct TableHealth {
  struct Bucket {
    int64_t below_bytes = 0;
    int64_t files = 0;
  };
  std::vector<Bucket> file_sizes;  // A histogram of the data files.
  int64_t data_files = 0;
  int64_t data_bytes = 0;
  int64_t rows = 0;          // Before deletes apply.
  int64_t deleted_rows = 0;  // By position.
  int64_t equality_deletes = 0;
  int64_t delete_files = 0;
  int64_t manifests = 0;
  int64_t snapshots = 0;
};
// Reads manifests, but no rows.
TableHealth health_of(const Table& table);

struct MaintainOptions {
  bool dry_run = false;
  bool allow_short_retention = false;
  bool remove_orphans = true;  // Finding them takes a listing of every file, even in a dry run.
  Executor executor;           // For compaction.
  // For a pass over tables that nobody named. Then only the history of a table that Nunatak
  // created, or that states a policy, expires.
  bool is_unasked = false;
  bool list_files = false;  // In a dry run, finds the files that expiry would delete.
};
struct MaintenanceStep {
  std::string action;  // The name of a function above, such as "expire_snapshots".
  std::string reason;
  std::string outcome;  // Empty in a dry run, unless it would be refused.
  bool failed = false;
  bool held = false;  // It is due, but not allowed. The outcome says what would allow it.
  std::vector<std::string> files;  // In a dry run, those that would be deleted.
};
struct MaintenanceReport {
  TableHealth before;
  TableHealth after;
  std::vector<MaintenanceStep> steps;  // None if nothing would pay.
};
// Does what pays, by the table's maintenance.* properties. A step that fails is reported, and the
// others still run.
MaintenanceReport maintain(const Table& table, const MaintainOptions& options = {});

struct Finding {
  bool is_error = true;  // A warning leaves the rows right.
  std::string file;
  std::string problem;
};
struct CheckReport {
  bool is_whole() const;  // No finding is an error.

  std::vector<Finding> findings;
  std::optional<int64_t> newest_whole_snapshot;  // Main's ancestors are preferred to any other.
  int64_t snapshots = 0;
  int64_t files = 0;
};
// Checks every snapshot. `deep` also reads every row.
CheckReport check_table(const Table& table, bool deep = false);

}  // namespace nunatak
#pragma GCC visibility pop
