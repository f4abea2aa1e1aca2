// Batches that wait, in memory or in a temporary file.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "kernel/base/runtime.h"
#include "kernel/crypto/scratch_file.h"
#include "rows/arrow/batch.h"

namespace nunatak {

// Holds batches of one schema. Any thread may call any method. The file is made on first use.
class SpillFile {
 public:
  struct Place {
    int64_t offset = 0;
    int64_t size = 0;
  };

  Place write(const Batch& batch);
  Batch read(Place place) const;
  // Reads each batch once, and gives its disk space back. This file must outlive the source.
  BatchSource drain(std::vector<Place> places) const;

 private:
  std::mutex mutex_;
  std::unique_ptr<const ScratchFile> file_;
  std::shared_ptr<arrow::Schema> schema_;
  int64_t size_ = 0;
};

// Keeps batches in order, to be read any number of times.
class Spool {
 public:
  explicit Spool(const Runtime& runtime) : memory_(runtime.memory, Share::kEighth) {}

  void add(Batch batch);
  // The spool must outlive the source.
  BatchSource read() const;
  size_t size() const { return first_.size() + rest_.size(); }
  Batch at(size_t index) const;

 private:
  Reservation memory_;
  std::vector<Batch> first_;
  std::vector<SpillFile::Place> rest_;
  SpillFile file_;
};

// Makes rows that can be read only once readable again. Any thread may call read().
class KeptRows : public std::enable_shared_from_this<KeptRows> {
 public:
  KeptRows(Rows rows, const Runtime& runtime) : unread_(std::move(rows)), spool_(runtime) {}

  Rows read();

 private:
  Batch at(size_t index);

  std::mutex mutex_;
  Rows unread_;
  std::exception_ptr failure_;
  Spool spool_;
};

}  // namespace nunatak
