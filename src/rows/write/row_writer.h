// Batches become data files or equality delete files, within the memory budget.
#pragma once

#include "rows/arrow/row_keys.h"
#include "rows/write/rolling_writer.h"

namespace nunatak {

// How the rows of each partition are sorted.
struct Ordering {
  // `claimed_id` is what the files record.
  static Ordering of(const SortOrder& order, int claimed_id);

  int claimed_id = 0;
  std::function<RowKeys(const Batch&, const Fields&)> keys;  // Empty to leave them as they come.
};

// Rows of these fields, partitioned as the table is now, and by default sorted so too.
std::vector<DataFile> write_data(NewFiles& files, const Fields& fields, BatchSource rows,
                                 const std::optional<Ordering>& ordering = {});

// Rows of these fields, which hold the key and the spec's source columns.
std::vector<DataFile> write_equality_deletes(NewFiles& files, const PartitionSpec& spec,
                                             const Fields& fields, const std::vector<int>& key,
                                             BatchSource rows);

}  // namespace nunatak
