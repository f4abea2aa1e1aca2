#pragma once

#include <parquet/bloom_filter.h>
#include <parquet/schema.h>

#include "kernel/types/values.h"

namespace nunatak {

// Translates between a column's plain encoding and the values of the type that it is read as.
// Where the two are not plainly related, it knows nothing. Both must outlive it.
class StoredValues {
 public:
  StoredValues(const parquet::ColumnDescriptor& column, const Type& type)
      : column_(column), type_(type), factor_(factor()) {}

  Value decode(std::string_view bytes) const;
  // Empty unless every row with this value has the same hash.
  std::optional<uint64_t> hash(const parquet::BloomFilter& filter, const Value& value) const;

 private:
  // What a stored number is multiplied by; 1 for other values, and 0 for unrelated ones.
  int64_t factor() const;

  const parquet::ColumnDescriptor& column_;
  const Type& type_;
  int64_t factor_;
};

}  // namespace nunatak
