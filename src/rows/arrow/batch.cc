#include "rows/arrow/batch.h"

#include <arrow/c/bridge.h>
#include <arrow/compute/api_vector.h>
#include <arrow/util/byte_size.h>

namespace nunatak {
namespace {

class CarriedException : public arrow::StatusDetail {
 public:
  const char* type_id() const override { return "nunatak::CarriedException"; }
  std::string ToString() const override { return {}; }

  std::exception_ptr exception = std::current_exception();
};

struct ExportedRows {
  Rows rows;
  std::string last_error;

  static ExportedRows& of(ArrowArrayStream* stream) {
    return *static_cast<ExportedRows*>(stream->private_data);
  }

  static int guarded(ArrowArrayStream* stream, const std::function<void(Rows&)>& body) noexcept {
    try {
      body(of(stream).rows);
      return 0;
    } catch (const std::exception& error) {
      of(stream).last_error = error.what();
      return EIO;
    }
  }

  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }
};

}  // namespace

void check(const arrow::Status& status, ErrorCode code) {
  if (status.ok()) return;
  if (const auto* carried = dynamic_cast<const CarriedException*>(status.detail().get())) {
    std::rethrow_exception(carried->exception);
  }
  fail(status.IsOutOfMemory()      ? kIo
       : status.IsNotImplemented() ? kUnsupported
                                   : code,
       "{}", status.message());
}

arrow::Status current_exception_status() {
  try {
    throw;
  } catch (const std::exception& error) {
    return {arrow::StatusCode::IOError, error.what(), std::make_shared<CarriedException>()};
  }
}

BatchSource each_batch_of(std::vector<Batch> batches) {
  return [batches = std::move(batches), index = size_t{0}]() mutable {
    return index < batches.size() ? std::move(batches[index++]) : nullptr;
  };
}

BatchSource chain(std::function<BatchSource()> next_source) {
  return [next_source = std::move(next_source), source = each_batch_of({})]() mutable -> Batch {
    while (source) {
      if (Batch batch = source()) return batch;
      source = nullptr;  // Its memory is freed before the next one takes any.
      source = next_source();
    }
    return nullptr;
  };
}

BatchSource followed_by(BatchSource first, std::function<BatchSource()> second) {
  return chain([first = std::move(first), second = std::move(second)]() mutable {
    if (first) return std::exchange(first, {});
    return second ? std::exchange(second, {})() : BatchSource();
  });
}

BatchSource map_batches(BatchSource source, std::function<Batch(const Batch&)> change) {
  return [source = std::move(source), change = std::move(change)] {
    const Batch batch = source();
    return batch ? change(batch) : nullptr;
  };
}

int64_t count_rows(const BatchSource& source) {
  int64_t rows = 0;
  while (const Batch batch = source()) rows += batch->num_rows();
  return rows;
}

BatchSource in_usual_sizes(BatchSource source, size_t bytes) {
  return chain([source = std::move(source), bytes]() -> BatchSource {
    const Batch batch = source();
    if (!batch) return {};
    const int64_t step = rows_within(batch, bytes);
    if (batch->num_rows() > 0 && batch->num_rows() < 2 * step) return each_batch_of({batch});
    return [batch, step, at = int64_t{0}]() mutable {
      return at < batch->num_rows() ? batch->Slice(std::exchange(at, at + step), step) : nullptr;
    };
  });
}

BatchSource in_larger_batches(BatchSource source) {
  return [source = std::move(source), has_ended = false]() mutable -> Batch {
    std::vector<Batch> parts;
    size_t bytes = 0;
    for (int64_t rows = 0; rows < kBatchRows / 4 && bytes < kBatchBytes / 4;) {
      Batch batch = has_ended ? nullptr : source();
      has_ended = !batch;
      if (has_ended) break;
      rows += batch->num_rows();
      bytes += bytes_of(batch);
      parts.push_back(std::move(batch));
    }
    return parts.empty() ? nullptr : concatenate(std::move(parts));
  };
}

size_t bytes_of(const Batch& batch) {
  const auto referenced = arrow::util::ReferencedBufferSize(*batch);
  return referenced.ok() ? *referenced : arrow::util::TotalBufferSize(*batch);
}

int64_t rows_within(const Batch& batch, size_t bytes) {
  const size_t row_bytes = bytes_of(batch) / std::max<int64_t>(1, batch->num_rows()) + 1;
  return static_cast<int64_t>(std::clamp<size_t>(bytes / row_bytes, 1, kBatchRows));
}

Batch batch_with_types_of(arrow::ArrayVector columns, std::shared_ptr<arrow::Schema> schema,
                          int64_t rows) {
  arrow::FieldVector fields;
  for (int i = 0; i < schema->num_fields(); ++i) {
    const arrow::DataType& type = *schema->field(i)->type();
    if (type.id() == arrow::Type::STRUCT ? columns[i]->type()->Equals(type)
                                         : columns[i]->type_id() == type.id()) {
      continue;
    }
    if (fields.empty()) fields = schema->fields();
    fields[i] = fields[i]->WithType(columns[i]->type());
  }
  if (!fields.empty()) schema = arrow::schema(std::move(fields));
  return arrow::RecordBatch::Make(std::move(schema), rows, std::move(columns));
}

Batch concatenate(std::vector<Batch> batches) {
  if (batches.size() == 1) return batches[0];
  return unwrap(arrow::ConcatenateRecordBatches(std::exchange(batches, {})));
}

Rows import_stream(ArrowStream stream) {
  if (stream.get()->release == nullptr)
    fail(kInvalidArgument, "the stream of rows is empty or used");
  if (stream.get()->release == ExportedRows::release) {
    return std::move(ExportedRows::of(stream.get()).rows);
  }
  const auto reader = unwrap(arrow::ImportRecordBatchReader(stream.get()), kInvalidArgument);
  return {reader->schema(), [reader] {
            Batch batch = unwrap(reader->Next(), kInvalidArgument);
            if (batch) check(batch->ValidateFull(), kInvalidArgument);
            return batch;
          }};
}

ArrowStream export_stream(Rows rows) {
  ArrowStream exported;
  *exported.get() = {
      .get_schema =
          [](ArrowArrayStream* stream, ArrowSchema* out) {
            return ExportedRows::guarded(
                stream, [&](Rows& own) { check(arrow::ExportSchema(*own.schema, out)); });
          },
      .get_next =
          [](ArrowArrayStream* stream, ArrowArray* out) {
            return ExportedRows::guarded(stream, [&](Rows& own) {
              out->release = nullptr;
              if (const Batch batch = own.next()) check(arrow::ExportRecordBatch(*batch, out));
            });
          },
      .get_last_error =
          [](ArrowArrayStream* stream) { return ExportedRows::of(stream).last_error.c_str(); },
      .release = ExportedRows::release,
      .private_data = new ExportedRows{std::move(rows)},
  };
  return exported;
}

}  // namespace nunatak
