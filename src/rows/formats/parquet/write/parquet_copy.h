// The row groups of a file that we wrote, whose columns a new file may take as they are stored.
#pragma once

#include <set>

#include "rows/formats/parquet/parquet_file.h"
#include "rows/formats/parquet/write/parquet_output.h"

namespace nunatak {

class StoredGroups {
 public:
  // `request` and `modes` are those of the new file. All three must outlive it.
  StoredGroups(std::shared_ptr<InputFile> input, const DataFile& entry, const WriteRequest& request,
               const MetricsModes& modes);

  int size() const { return file_.metadata->num_row_groups(); }
  RowRange rows(int group) const { return {starts_.at(group), starts_.at(group + 1)}; }
  // Of all its columns but these, as they are stored.
  int64_t bytes_without(int group, const std::set<int>& columns) const;
  // Whether joining it to others would gain nothing.
  bool is_large(int group) const;
  // The top-level columns that would be written just as they are, and whose footer has all that
  // their metrics need.
  std::set<int> copyable(int group) const;

  // Copies the chunk of a leaf of such a column, and checks its pages on the way.
  WrittenChunk copy(int group, const Field& leaf, const ChunkSink& sink) const;

 private:
  bool can_copy(int group, int new_leaf) const;
  std::optional<ColumnTally> tally_of(int group, const Field& leaf) const;
  parquet::RowGroupPageIndexReader& indexes_of(int group) const;

  ParquetFile file_;
  const DataFile& entry_;
  const Fields& fields_;
  const MetricsModes& modes_;
  ParquetSettings settings_;
  std::vector<int64_t> starts_{0};
  std::map<int, int> leaves_;  // By field id.
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  mutable std::pair<int, std::shared_ptr<parquet::RowGroupPageIndexReader>> last_indexes_{-1, {}};
};

struct GroupCopy {
  const StoredGroups& file;
  int group;
  std::set<int> columns;  // Some of those that can be copied.
};

}  // namespace nunatak
