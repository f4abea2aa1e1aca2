#pragma once

#include <map>
#include <set>
#include <string>

#include "kernel/manifest/entries.h"
#include "nunatak/snapshot.h"

namespace nunatak {

// Builds a snapshot's summary, under Java's keys.
class SummaryBuilder {
 public:
  void add(const DataFile& file) { count(file, true); }
  void remove(const DataFile& file) { count(file, false); }

  // The caller's properties cannot displace the counts.
  Properties build(Properties given, const Snapshot* parent,
                   const std::vector<ManifestFile>& manifests) const;

 private:
  void count(const DataFile& file, bool added);

  std::map<std::string, int64_t> counts_;
  std::set<std::string> partitions_;
};

}  // namespace nunatak
