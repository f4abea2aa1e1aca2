// Parquet, ORC, Avro and Arrow files, in their own columns and types.

#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>

#include "kernel/base/parallel.h"
#include "rows/formats/file_format.h"
#include "rows/formats/old_calendar.h"
#include "rows/load/sources/formats.h"

namespace nunatak {
namespace {

// A batch of an Arrow file is read whole, and shows its size only as it takes the memory.
class BatchPool : public arrow::ProxyMemoryPool {
 public:
  // Buffers keep a pointer to it.
  static BatchPool* get() {
    static auto* const pool = new BatchPool();
    return pool;
  }

  static Batch within(const MemoryLedger& ledger,
                      const std::function<arrow::Result<Batch>()>& read) {
    ledger_ = &ledger;
    taken_ = 0;
    const arrow::Result<Batch> batch = read();
    ledger_ = nullptr;
    return unwrap(batch);
  }

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    try {
      if (ledger_ != nullptr) ledger_->require(taken_ += size, "one of its batches");
    } catch (const std::exception&) {
      return current_exception_status();
    }
    return ProxyMemoryPool::Allocate(size, alignment, out);
  }

 private:
  BatchPool() : ProxyMemoryPool(arrow::default_memory_pool()) {}

  static inline thread_local const MemoryLedger* ledger_ = nullptr;
  static inline thread_local int64_t taken_ = 0;
};

class ArrowFile : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowFile(std::shared_ptr<InputFile> file) : file_(std::move(file)) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return file_->size(); }
  arrow::Result<int64_t> Tell() const override { return offset_; }
  arrow::Status Seek(int64_t offset) override {
    offset_ = std::clamp<int64_t>(offset, 0, file_->size());
    return {};
  }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    try {
      file_->read_into(offset_, count = available(count), out);
    } catch (const std::exception&) {
      return current_exception_status();
    }
    offset_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr buffer,
                          arrow::AllocateBuffer(available(count), BatchPool::get()));
    ARROW_RETURN_NOT_OK(Read(count, buffer->mutable_data()));
    return buffer;
  }

 private:
  int64_t available(int64_t count) const { return std::min(count, file_->size() - offset_); }

  std::shared_ptr<InputFile> file_;
  int64_t offset_ = 0;
};

Batch validated(Batch batch) {
  if (batch) check(batch->ValidateFull(), kInvalidArgument);
  return batch;
}

Rows read_arrow(std::shared_ptr<InputFile> file, const std::shared_ptr<MemoryLedger>& ledger) {
  const bool is_stream = file->size() < 6 || file->read(0, 6) != "ARROW1";
  const auto input = std::make_shared<ArrowFile>(std::move(file));
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  options.memory_pool = BatchPool::get();
  if (is_stream) {
    const auto reader = unwrap(arrow::ipc::RecordBatchStreamReader::Open(input, options));
    return {reader->schema(), [reader, input, ledger] {
              const Batch batch = BatchPool::within(*ledger, [&] { return reader->Next(); });
              if (!batch && unwrap(input->Tell()) < unwrap(input->GetSize())) {
                fail(kUnsupported, "more follows its Arrow stream; give each stream its own file");
              }
              return validated(batch);
            }};
  }
  const auto reader = unwrap(arrow::ipc::RecordBatchFileReader::Open(input, options));
  return {reader->schema(), [reader, ledger, next = 0]() mutable -> Batch {
            if (next == reader->num_record_batches()) return nullptr;
            return validated(
                BatchPool::within(*ledger, [&] { return reader->ReadRecordBatch(next++); }));
          }};
}

// Numbers the columns, so that each can be asked for in nanoseconds.
void want_nanoseconds(SourceColumns& columns, Fields& wanted) {
  for (SourceColumn& column : columns) {
    column.id = static_cast<int>(wanted.size()) + 1;
    wanted.push_back({.id = column.id, .type = TypeId::kTimestampNs});
    want_nanoseconds(column.children, wanted);
  }
}

// In microseconds, ORC's timestamps would lose digits unseen. But nanoseconds end in 2262.
void read_segment(const FileReader& reader, size_t segment, int64_t batch_bytes,
                  const std::function<void(Batch)>& emit) {
  ReadRequest request{.columns = reader.columns(), .batch_bytes = batch_bytes};
  want_nanoseconds(request.columns, request.wanted);
  int64_t rows_done = 0;
  const EmitRows emit_new = [&](const Batch& batch, int64_t first_row) {
    if (first_row < rows_done) return;
    rows_done = first_row + batch->num_rows();
    emit(to_gregorian(request.columns, validated(batch)));
  };
  try {
    reader.read(segment, request, emit_new);
  } catch (const Error& error) {
    if (error.code() != kCorrupt) throw;
    request.wanted.clear();
    reader.read(segment, request, emit_new);
  }
}

// These readers tell their types only by their rows.
Rows read_segments(const std::shared_ptr<const FileReader>& reader, const Runtime& runtime) {
  using Stream = OrderedStream<arrow::RecordBatch>;
  const auto next_job = [reader, bytes = runtime.memory->batch_bytes(),
                         next = size_t{0}]() mutable -> Stream::Job {
    if (next == reader->segment_count()) return {};
    return [reader, bytes, segment = next++](const Stream::Emit& emit) {
      read_segment(*reader, segment, bytes,
                   [&](const Batch& batch) { emit(batch, bytes_of(batch)); });
    };
  };
  const auto stream = std::make_shared<Stream>(next_job, runtime);
  const Batch first = stream->next();
  if (!first) return {arrow::schema(arrow::FieldVector()), each_batch_of({})};
  return {first->schema(), followed_by(each_batch_of({first}), [stream]() -> BatchSource {
            return [stream] { return stream->next(); };
          })};
}

}  // namespace

Rows read_typed_file(const Reading& reading, std::shared_ptr<InputFile> file, SourceFormat format) {
  const Runtime& runtime = *reading.context.runtime;
  switch (format) {
    case SourceFormat::kParquet: return read_whole_parquet(std::move(file), runtime);
    case SourceFormat::kOrc: return read_segments(open_orc(std::move(file)), runtime);
    case SourceFormat::kAvro: return read_segments(open_avro(std::move(file)), runtime);
    default: return read_arrow(std::move(file), runtime.memory);
  }
}

}  // namespace nunatak
