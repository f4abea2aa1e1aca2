// Reading many manifests and lists, where each may cost a request.
#pragma once

#include <deque>
#include <unordered_set>

#include "kernel/manifest/context.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"

namespace nunatak {

// How many of these to read at once.
int threads_for(const Context& context, const std::vector<ManifestFile>& manifests);
int threads_for_lists(const Context& context, const std::vector<const Snapshot*>& snapshots);

// Before a loop that reads them one by one: brings as many into the cache as it holds. A failure is
// left for the loop to meet.
void prefetch_manifests(const Context& context, std::vector<ManifestFile> manifests);

// Gives the manifest lists of some snapshots in order, reading several at once.
class ListsAhead {
 public:
  // `with_manifests` also prefetches those that no earlier list had.
  ListsAhead(Context context, const TableMetadata& table, std::vector<const Snapshot*> snapshots,
             bool with_manifests);

  // Throws what reading the next list threw, and may be called again for the one after.
  std::vector<ManifestFile> next();

 private:
  struct List {
    std::vector<ManifestFile> manifests;
    std::exception_ptr failure;
  };

  void read_more();

  Context context_;
  const TableMetadata& table_;
  std::vector<const Snapshot*> snapshots_;
  bool with_manifests_;
  int threads_;
  size_t read_ = 0;
  std::deque<List> waiting_;
  std::unordered_set<std::string> seen_;
};

}  // namespace nunatak
