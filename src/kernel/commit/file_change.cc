#include "kernel/commit/file_change.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {

std::set<ConflictRule> rules_for(ReadingKind kind) {
  using enum ConflictRule;
  std::set rules{kFileRemoved, kDeleteLost, kSecondVector};
  if (kind.writes_what_it_read) rules.insert(kRowChanged);
  if (kind.is_serializable) rules.insert(kNewRows);
  return rules;
}

std::string FileChange::operation() const {
  if (is_compaction) return "replace";
  const auto data_files = std::ranges::count(added, Content::kData, &DataFile::content);
  const bool deletes_rows = !removed.empty() || data_files < std::ssize(added);
  if (replaces_partitions || (deletes_rows && data_files > 0)) return "overwrite";
  return deletes_rows ? "delete" : "append";
}

const Snapshot* parent_for(const TableMetadata& table, const std::string& branch) {
  const auto ref = table.refs.find(branch);
  if (ref == table.refs.end()) return table.head();
  if (ref->second.is_tag) {
    fail(kInvalidArgument, "{} is a tag; only a branch can be written to", excerpt(branch));
  }
  return table.head(branch);
}

}  // namespace nunatak
