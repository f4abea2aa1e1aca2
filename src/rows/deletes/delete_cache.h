// Applies the delete files of one snapshot, reading each only once.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "kernel/manifest/context.h"
#include "kernel/manifest/entries.h"
#include "kernel/metadata/table_metadata.h"
#include "kernel/puffin/position_set.h"
#include "rows/spill/key_table.h"

namespace nunatak {

// Adds to `selection` the columns that these delete files compare, dropped ones too.
void select_delete_keys(Fields& selection, const std::vector<EntryPtr>& deletes,
                        const Fields& schema, const TableMetadata& table);

// Any thread may call any method.
class DeleteCache {
 public:
  // The deletes of one data file.
  struct Deletes {
    struct KeyGroup {
      std::vector<int> ids;
      std::string prefix;  // Sets its keys apart from those of other columns and partitions.
    };
    PositionSet positions;
    std::vector<KeyGroup> key_groups;
    int64_t sequence_number = 0;
  };

  // Keys are read with the types that they have in `schema`.
  DeleteCache(Context context, MetadataPtr table, Fields schema);

  Deletes load(const ManifestEntry& data, const std::vector<EntryPtr>& deletes);
  PositionSet positions(const DataFile& data, const std::vector<EntryPtr>& deletes);
  // Clears keep[row] for each deleted row. `fields` are the batch's, with select_delete_keys.
  void clear_deleted(const Deletes& deletes, const Batch& batch, const Fields& fields,
                     int64_t first_row, std::vector<uint8_t>& keep) const;

 private:
  struct SharedFile {
    std::mutex mutex;
    bool loaded = false;
    std::map<std::string, PositionSet, std::less<>> positions;  // By data file.
  };

  struct OpenPuffin {
    std::string path;
    std::mutex mutex;
    std::shared_ptr<InputFile> file;
  };

  std::shared_ptr<InputFile> open_puffin(const DataFile& vector);
  // Unless it `waits`, it leaves a file that another thread is loading.
  SharedFile& load_once(const std::string& name, const std::function<void(SharedFile&)>& read,
                        bool waits = true);
  Deletes::KeyGroup group_of(const DataFile& file);
  void add_keys(const EntryPtr& entry, const Deletes::KeyGroup& group);

  Context context_;
  MetadataPtr table_;
  Fields schema_;
  // The newest sequence number that deletes each key. Keys loaded for one data file may be met by
  // another, rightly: within a scope, only that number decides.
  KeyTable keys_;

  std::mutex mutex_;
  std::unordered_map<std::string, SharedFile> files_;
  std::deque<std::shared_ptr<OpenPuffin>> recent_puffins_;
  std::map<std::pair<std::vector<int>, std::string>, std::string> prefixes_;
};

}  // namespace nunatak
