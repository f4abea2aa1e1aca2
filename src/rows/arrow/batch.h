// Arrow's types as the rest of the code uses them.
#pragma once

#include <arrow/api.h>

#include <functional>
#include <memory>
#include <span>

#include "kernel/base/error.h"
#include "nunatak/arrow_stream.h"

namespace nunatak {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using Batch = std::shared_ptr<arrow::RecordBatch>;
// Gives null at the end. One thread at a time may call it.
using BatchSource = std::function<Batch()>;

// Small enough to stay in cache, and large enough to hide the cost of each call.
inline constexpr int64_t kBatchRows = 32 << 10;
inline constexpr size_t kBatchBytes = 8 << 20;  // Wide rows come in shorter batches.

struct Rows {
  std::shared_ptr<arrow::Schema> schema;
  BatchSource next;
};

BatchSource each_batch_of(std::vector<Batch> batches);
// Drains one source after another, until `next_source` gives an empty function.
BatchSource chain(std::function<BatchSource()> next_source);
// `second` is not called before `first` has ended.
BatchSource followed_by(BatchSource first, std::function<BatchSource()> second);
BatchSource map_batches(BatchSource source, std::function<Batch(const Batch&)> change);
int64_t count_rows(const BatchSource& source);
// Cuts long or wide batches short, and leaves out empty ones.
BatchSource in_usual_sizes(BatchSource source, size_t bytes = kBatchBytes);
// Joins short batches, which cost more in calls than in work, and are a poor sample of a column.
BatchSource in_larger_batches(BatchSource source);

// The memory that a batch refers to; for a slice, only its own part.
size_t bytes_of(const Batch& batch);
// How many rows like these fit in so many bytes: from 1 to kBatchRows.
int64_t rows_within(const Batch& batch, size_t bytes);
// With the schema's names, but the columns' own types.
Batch batch_with_types_of(arrow::ArrayVector columns, std::shared_ptr<arrow::Schema> schema,
                          int64_t rows);
Batch concatenate(std::vector<Batch> batches);  // At least one.
// Keeps the rows whose byte is not 0.
Batch keep_rows(const Batch& batch, const std::vector<uint8_t>& keep);
// The values of a column of strings or bytes that holds 32-bit indices into a dictionary.
ArrayPtr look_up(const arrow::ArrayData& indices);
std::shared_ptr<arrow::ArrayData> take_values(const std::shared_ptr<arrow::ArrayData>& column,
                                              std::span<const int32_t> rows);
Batch take_rows(const Batch& batch, const std::vector<int32_t>& indices);

// One of our own streams is unwrapped, not copied, and keeps its errors. Others are validated.
Rows import_stream(ArrowStream stream);
ArrowStream export_stream(Rows rows);

// Throws the Error that a failed status carries, or else one with `code`.
void check(const arrow::Status& status, ErrorCode code = kCorrupt);
// Carries the exception being handled through Arrow's code to check().
arrow::Status current_exception_status();

template <typename T>
T unwrap(arrow::Result<T> result, ErrorCode code = kCorrupt) {
  if (!result.ok()) check(result.status(), code);
  return std::move(result).ValueUnsafe();
}

}  // namespace nunatak
