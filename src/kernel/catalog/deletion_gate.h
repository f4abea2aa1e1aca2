// The one way to delete a file that was, or may have been, committed: expiry, orphan removal, purge
// and the trimming of old metadata all come through here, in the server too. A writer that gives
// up removes the files that it has just made by itself.
//
// Invariants, asserted for each file in release builds:
//  1. Only files in the table's own folders go. Files that were added in place stay their owner's,
//     unless the table says that it has taken them.
//  2. An orphan is only what a writer of this table could have left: never a file older than the
//     table and, when nobody asked for this very cleanup, never one that no engine would name so.
//  3. Only the catalog that owns a table deletes its files.
//
// Two more decide which snapshots expire, and so are asserted in kernel/retention/expiry.cc:
//  4. Unless the table was named, only the history of one that Nunatak created, or that states a
//     policy, expires.
//  5. A snapshot that was current in the last hour stays.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "kernel/base/runtime.h"
#include "kernel/catalog/catalog_backend.h"
#include "kernel/io/path.h"
#include "nunatak/file_io.h"

namespace nunatak {

// The first three are those of Content.
enum class FileKind {
  kData,
  kPositionDeletes,
  kEqualityDeletes,
  kManifest,
  kManifestList,
  kStatistics,
  kLoadRecord,
  kMetadata,
  kClaim,
};

struct OrphanRules {
  int64_t table_created_ms = 0;
  bool is_unattended = false;
};

// One thread at a time may use it. What it is given must outlive it.
class DeletionGate {
 public:
  DeletionGate(FileIO& io, const Runtime& runtime, CatalogBackend& catalog, const TableName& name,
               TableState table);

  // Why none of the table's files may be deleted, and what would change that. Empty if they may.
  const std::string& ban() const { return ban_; }
  bool is_banned_only_by_storage() const;
  // Throws kDenied if there is a ban. `deed` is as in "cannot purge db.t".
  void require_open(std::string_view deed) const;

  // For a file that the table names, or did.
  bool owns(const std::string& path, FileKind kind);
  // For one that it does not name.
  bool may_be_orphan(const ListedFile& file, const OrphanRules& rules);

  // Both try every file before they throw.
  void remove(const std::vector<std::string>& paths, FileKind kind);
  void remove_orphans(const std::vector<ListedFile>& files, const OrphanRules& rules);

 private:
  class Folders {
   public:
    explicit Folders(const std::vector<std::string>& folders);
    bool hold(const std::string& path);

   private:
    std::vector<NormalPath> spellings_;
    std::unordered_map<std::string, bool> by_parent_;
  };

  bool was_added_in_place(const std::string& path);
  void remove_checked(const std::vector<std::string>& paths);

  FileIO& io_;
  const Runtime& runtime_;
  std::string title_;
  TableState table_;
  std::string ban_;
  Folders current_;
  Folders former_;
  Folders taken_;
  Folders written_;  // Those of data and metadata.
  std::optional<std::unordered_set<std::string>> added_names_;
};

}  // namespace nunatak
