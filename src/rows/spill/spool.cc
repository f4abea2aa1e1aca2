#include "rows/spill/spool.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

#include "kernel/base/limits.h"

namespace nunatak {
namespace {

template <typename Options>
Options ipc_options() {
  Options options = Options::Defaults();
  options.use_threads = false;
  options.max_recursion_depth = kMaxDocumentNesting;
  return options;
}

// Lets Arrow write each buffer straight to its place in the file.
class PlaceWriter : public arrow::io::OutputStream {
 public:
  PlaceWriter(const ScratchFile& file, int64_t start) : file_(file), start_(start) {}

  arrow::Status Write(const void* data, int64_t size) override {
    constexpr size_t kWorthACall = 32 << 10;
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (bytes.size() < kWorthACall) {
      small_.append(bytes);
    } else {
      flush();
      put(bytes);
    }
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return written_ + std::ssize(small_); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  void flush() { put(std::exchange(small_, {})); }

 private:
  void put(std::string_view bytes) {
    file_.write_at(start_ + written_, bytes);
    written_ += std::ssize(bytes);
  }

  const ScratchFile& file_;
  int64_t start_;
  int64_t written_ = 0;
  std::string small_;
};

}  // namespace

SpillFile::Place SpillFile::write(const Batch& batch) {
  const auto options = ipc_options<arrow::ipc::IpcWriteOptions>();
  arrow::ipc::IpcPayload payload;
  check(arrow::ipc::GetRecordBatchPayload(*batch, options, &payload), kIo);
  Place place{.size = arrow::ipc::GetPayloadSize(payload, options)};
  {
    const std::lock_guard lock(mutex_);
    if (!file_) {
      file_ = std::make_unique<const ScratchFile>();
      schema_ = batch->schema();
    }
    place.offset = std::exchange(size_, size_ + place.size);
  }
  PlaceWriter out(*file_, place.offset);
  int32_t header_size = 0;
  check(arrow::ipc::WriteIpcPayload(payload, options, &out, &header_size), kIo);
  out.flush();
  return place;
}

Batch SpillFile::read(Place place) const {
  const std::shared_ptr<arrow::Buffer> bytes = unwrap(arrow::AllocateBuffer(place.size));
  file_->read_at(place.offset, place.size, bytes->mutable_data());
  arrow::io::BufferReader input(bytes);
  const arrow::ipc::DictionaryMemo no_dictionaries;
  const auto options = ipc_options<arrow::ipc::IpcReadOptions>();
  return unwrap(arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries, options, &input), kIo);
}

BatchSource SpillFile::drain(std::vector<Place> places) const {
  return
      [this, places = std::move(places), index = size_t{0}, done = int64_t{0}]() mutable -> Batch {
        constexpr int64_t kWorthACall = 4 << 20;
        if (index == places.size()) return nullptr;
        const Place place = places[index++];
        Batch batch = read(place);
        const int64_t end = place.offset + place.size;
        done += place.size;
        if (done >= kWorthACall || index == places.size() || places[index].offset != end) {
          file_->discard(end - done, done);
          done = 0;
        }
        return batch;
      };
}

void Spool::add(Batch batch) {
  if (rest_.empty() && memory_.try_resize(memory_.bytes() + bytes_of(batch))) {
    first_.push_back(std::move(batch));
  } else {
    rest_.push_back(file_.write(batch));
  }
}

Batch Spool::at(size_t index) const {
  return index < first_.size() ? first_[index] : file_.read(rest_[index - first_.size()]);
}

BatchSource Spool::read() const {
  return [this, next = size_t{0}]() mutable { return next < size() ? at(next++) : nullptr; };
}

Rows KeptRows::read() {
  return {unread_.schema,
          [self = shared_from_this(), next = size_t{0}]() mutable { return self->at(next++); }};
}

Batch KeptRows::at(size_t index) {
  const std::lock_guard lock(mutex_);
  if (index < spool_.size()) return spool_.at(index);
  if (failure_) std::rethrow_exception(failure_);
  try {
    Batch batch = unread_.next ? unread_.next() : nullptr;
    if (batch) spool_.add(batch);
    if (!batch) unread_.next = nullptr;
    return batch;
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

}  // namespace nunatak
