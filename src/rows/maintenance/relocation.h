// Writes a table's metadata tree anew, with other paths in it.
#pragma once

#include <mutex>

#include "kernel/catalog/loaded_table.h"
#include "kernel/io/path.h"
#include "kernel/manifest/entries.h"
#include "kernel/puffin/position_set.h"

namespace nunatak {

class Relocation {
 public:
  using Map = std::function<std::string(const std::string& path)>;

  using Amend = std::function<void(TableMetadata& version)>;  // After its paths have changed.

  // One file of the new table.
  struct Item {
    std::string original;
    std::string source;  // The original, or its rewritten form.
    std::string target;
  };

  // `target_of` gives a path's new spelling, and `place_of` where to write the file that is to have
  // a new spelling. Unless they are kept, the files that it wrote go with this object.
  Relocation(LoadedTable table, Context output, Map target_of, Map place_of, Amend amend = {});
  Relocation(const Relocation&) = delete;
  Relocation& operator=(const Relocation&) = delete;
  ~Relocation();

  void run();
  // The files that need no rewriting. With `skips_present`, only those that are not there yet.
  void copy_the_rest(bool skips_present = false);
  void keep() { written_.clear(); }

  std::vector<Item> items;  // The newest metadata file is last.
  int64_t manifests = 0;
  int64_t delete_files = 0;

 private:
  std::string begin_rewritten(const std::string& original);
  // Only once it is closed: until then, a file at that place may be that of a rival copy.
  void own(const std::string& place);
  void add_plain(const std::string& original);
  int threads() const;
  void find_files();
  void rewrite_vectors(const std::string& path, const std::map<int64_t, DataFile>& vectors);
  void rewrite_positions(const DataFile& file);
  void rewrite_manifest(ManifestFile& manifest);
  void rewrite_list(const Snapshot& snapshot);
  void rewrite_metadata(const std::string& path, TableMetadata metadata);
  DataFile relocated(DataFile file) const;

  LoadedTable table_;
  Context output_;
  Map target_of_;
  Map place_of_;
  Amend amend_;

  std::mutex mutex_;
  std::vector<std::string> written_;
  std::set<std::string> plain_;
  std::map<std::string, ManifestFile> manifests_;               // By original path.
  std::map<std::string, std::map<int64_t, DataFile>> deletes_;  // By path, and any offset.
  std::map<std::string, DataFile> rewritten_deletes_;           // By original identity.
  std::map<std::string, Json> list_keys_;  // The new entries of encryption-keys, by id.
};

// Where a copy keeps a file that lies outside its original's location.
std::string external_path(const std::string& location, const std::string& path);

// What follows the prefix, from its slash; unset for a path that lies elsewhere.
std::optional<std::string> part_below(const std::string& path, const NormalPath& prefix);

// The properties by which a copy of the table is this owner's. An empty owner is left out.
Properties ownership_of_copy(const LoadedTable& original, const std::string& owner);

}  // namespace nunatak
