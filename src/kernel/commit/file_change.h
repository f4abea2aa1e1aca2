// Append, overwrite, row delta, partition replacement and compaction are all this one struct.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernel/expr/predicate.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

// What a concurrent snapshot must not have done.
enum class ConflictRule {
  kFileRemoved,   // Removed a file that the change removes or deletes rows from.
  kDeleteLost,    // Deleted rows of a file that the change removes: a rewrite would revive them.
  kSecondVector,  // Deleted by position in a file that the change gives a deletion vector.
  kRowChanged,    // Deleted rows of a file that the change deletes rows from.
  kNewRows,       // Added rows that the change would have met, had it read them.
  kReadRowsGone,  // Deleted rows that the change may have read, though it does not change them.
};

// What the writer read. With no rules the change is blind, and fits on top of any snapshot.
struct Guard {
  std::set<ConflictRule> rules;
  // Every file that the change removes or touches was found under this filter.
  Predicate filter;
  // If set, new files of the default spec count only in these partitions, by partition_key().
  std::optional<std::set<std::string>> partitions;
  // Data files that stay, with rows deleted by position.
  std::vector<EntryPtr> touched;
};

// The rules for a change that reads rows. The defaults are a compaction's.
struct ReadingKind {
  bool is_serializable = false;
  bool writes_what_it_read = false;  // One that only deletes has no use for kRowChanged.
};
std::set<ConflictRule> rules_for(ReadingKind kind);

class Resolver;

struct FileChange {
  // The version that the writer read, and wrote its files for.
  MetadataPtr read;
  std::string branch = kMainBranch;
  bool staged_only = false;  // Adds the snapshot, but moves no branch.

  std::vector<DataFile> added;    // Data files and delete files.
  std::vector<EntryPtr> removed;  // Deletes tied to a removed data file go with it.
  Guard guard;
  // Settles by rows what the guard can judge only by files. Without one, those are conflicts.
  std::shared_ptr<Resolver> resolver;

  bool is_compaction = false;         // It changes no row.
  std::optional<int> regrouped_spec;  // Its manifests are written anew, in the order of partitions.
  std::vector<size_t>
      regrouped_by;  // The positions of the fields that give that order; all if empty.
  bool replaces_partitions = false;
  // For new data files. A compaction keeps the one that it read, so later equality deletes apply.
  std::optional<int64_t> data_sequence_number;
  bool owns_added_files = true;      // They are removed if the change is abandoned.
  bool adds_each_file_once = false;  // It is refused if the branch has one of them by then.
  Properties summary;

  // The label that other writers trust when they look for conflicts.
  std::string operation() const;
};

// The snapshot that a write to `branch` builds on: a missing branch starts from main.
const Snapshot* parent_for(const TableMetadata& table, const std::string& branch);

}  // namespace nunatak
