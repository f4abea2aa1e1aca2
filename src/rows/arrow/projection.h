// Gives batches from any source the shape and types of an Iceberg schema.
#pragma once

#include <map>
#include <vector>

#include "kernel/types/fields.h"
#include "kernel/types/name_mapping.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// See rows/formats/old_calendar.h.
enum class Calendar : uint8_t { kGregorian, kOld, kOldInSomeZone };

// A column of a file or a stream.
struct SourceColumn {
  static constexpr int kNoId = -1;

  int id = kNoId;
  std::string name;
  TypeId nesting = TypeId::kUnknown;         // kStruct, kList or kMap; kUnknown for any primitive.
  int index = 0;                             // Whatever the file's reader needs to find it again.
  std::vector<SourceColumn> children;        // A struct's fields, an element, or a key and a value.
  bool is_uuid = false;                      // Set only for incoming rows.
  Calendar calendar = Calendar::kGregorian;  // Of a date or a timestamp, as its file declares.
  bool is_enum = false;                      // Of Parquet: text, which Arrow reads as bytes.
  bool is_int96 = false;  // Of Parquet: how Spark writes instants, with no mark of that.
};
using SourceColumns = std::vector<SourceColumn>;

SourceColumns columns_of(const Fields& fields);
const SourceColumn* find_column(const SourceColumns& columns, int id);
bool has_any_id(const SourceColumns& columns);
void apply_name_mapping(SourceColumns& columns, const NameMapping& mapping);
// What must be read to give `fields`, in the source's order. A struct keeps at least one child,
// a list its element, and a map its key and value.
SourceColumns select_columns(const SourceColumns& columns, const Fields& fields);

class Projection {
 public:
  // For stored rows, matched by id. Batches hold `source`'s columns. A field takes its constant,
  // else its column, else its initial default.
  Projection(SourceColumns source, Fields target, std::map<int, Value> constants = {});
  // For incoming rows, matched by name. A field with no column takes its write default; a column
  // with no field is an error.
  static Projection by_name(const arrow::Schema& source, Fields target);
  // For rows that already have Iceberg's types, and need only some columns, or another order.
  static Projection between(const Fields& source, Fields target);

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  // Throws, naming the column, for a value that its field cannot hold. Any thread may call it.
  Batch apply(const Batch& batch) const;
  // The same, but a column that is a compact form of the right type stays so, and others may become
  // so. The batch's schema says which are. See compact_arrays.h.
  Batch apply_keeping_compact(const Batch& batch) const;

 private:
  arrow::ArrayVector project(const SourceColumns& source, const arrow::ArrayVector& arrays,
                             const Fields& target, const arrow::FieldVector& types, int64_t length,
                             int64_t excused_nulls, bool keeps_compact = false) const;
  ArrayPtr project_nested(const SourceColumn& source, ArrayPtr array, const Field& target,
                          const std::shared_ptr<arrow::DataType>& type, bool keeps_compact) const;

  SourceColumns source_;
  Fields target_;
  std::map<int, Value> constants_;
  std::shared_ptr<arrow::Schema> schema_;
  ErrorCode error_code_ = kCorrupt;
  bool incoming_ = false;
  bool changes_nothing_ = false;
};

}  // namespace nunatak
