// What a file's rows really are, to record or to compare with the record.
#pragma once

#include "rows/formats/metrics.h"
#include "rows/formats/stored_file.h"

namespace nunatak {

struct FileSurvey {
  // Reads every row. `constants` stand in for columns, as identity partition values do.
  FileSurvey(const StoredFile& file, const Fields& fields, const PartitionSpec& spec,
             const std::map<int, Value>& constants, const std::function<void(const Batch&)>& visit);

  // The value that every row has for one field of the spec; empty if they differ.
  std::optional<Value> partition_value(size_t index) const;

  // One for each field of the spec; without values if the field cannot be computed.
  std::vector<ColumnTally> partitions;
};

}  // namespace nunatak
