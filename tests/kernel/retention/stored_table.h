// A table of imaginary files that have stand-ins in storage, so that deleting one is seen.
#pragma once

#include "kernel/base/text.h"
#include "kernel/retention/expiry.h"
#include "kernel/retention/purge.h"
#include "support/expectations.h"
#include "support/memory_table.h"
#include "support/races.h"

namespace nunatak::test {

struct StoredTable : MemoryTable {
  explicit StoredTable(Properties properties = {})
      : MemoryTable("id int, tag string", "", std::move(properties)) {}

  LoadedTable loaded() const { return {context, catalog, name, state()}; }
  std::string path(std::string_view file) const {
    return str("{}/data/{}", metadata()->location, file);
  }
  bool has(const std::string& location) const {
    return !fails(kNotFound, "", [&] { bare_io->open(location); });
  }
  DataFile store(std::string_view file) const {
    bare_io->write_file(path(file), "");
    return data_file(*metadata(), path(file), {{1, "a"}});
  }

  // Both give the new snapshot's id.
  int64_t put(std::string_view file, const std::string& branch = kMainBranch) const {
    return commit({.branch = branch, .added = {store(file)}})->snapshots.back()->id;
  }
  int64_t drop(std::string_view file) const {
    return commit({.removed = {entry(path(file))}})->head()->id;
  }

  void wait_days(int64_t days) const { runtime->sleep_ms(days * kDayMs); }
  // The names of the files in the data folder.
  std::string stored() const { return join(bare_io->list(metadata()->location + "/data"), " "); }
};

}  // namespace nunatak::test
