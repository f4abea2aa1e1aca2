// Arrow's types as the rest of the code uses them.
#pragma once

#include <arrow/api.h>

#include <functional>
#include <memory>

#include "base/error.h"
#include "nunatak/arrow_stream.h"

namespace nunatak {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using Batch = std::shared_ptr<arrow::RecordBatch>;
// Gives null at the end. One thread at a time may call it.
using BatchSource = std::function<Batch()>;

// Small enough to stay in cache, and large enough to hide the cost of each call.
inline constexpr int64_t kBatchRows = 32 << 10;

struct Rows {
  std::shared_ptr<arrow::Schema> schema;
  BatchSource next;
};

BatchSource each_batch_of(std::vector<Batch> batches);
// The memory that a batch refers to; for a slice, only its own part.
size_t bytes_of(const Batch& batch);
// Keeps the rows whose byte is not 0.
Batch keep_rows(const Batch& batch, const std::vector<uint8_t>& keep);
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
