// The columns by which an upsert or a stream of changes finds the table's rows.
#pragma once

#include "rows/spill/key_table.h"
#include "rows/table/edits/key_values.h"

namespace nunatak {

class Key {
 public:
  // With no names, it is the identifier fields. `source` must have its columns.
  Key(const Schema& schema, const std::vector<std::string>& names, const arrow::Schema& source);

  RowKeys of(const Batch& batch, const Fields& batch_fields) const;
  std::string describe(const Batch& batch, const Fields& batch_fields, int64_t row) const;

  std::vector<int> ids;
  Fields fields;  // The part of the schema that holds them.
};

// Makes a filter that all the keys it was shown pass.
class KeyFilter {
 public:
  explicit KeyFilter(const Key& key) : key_(key), values_(key.ids.size()) {}

  void add(const Batch& batch, const Fields& fields);
  Predicate finish(const Fields& fields) &&;

 private:
  const Key& key_;
  std::vector<KeyValues> values_;
};

// Each row's _row_id, or -1 where it or the batch has none.
std::vector<int64_t> row_ids_of(const Batch& batch, const Fields& fields);
// Adds the column _row_id, which is null wherever an id is negative.
Batch with_row_ids(const Batch& batch, const std::vector<int64_t>& ids);

}  // namespace nunatak
