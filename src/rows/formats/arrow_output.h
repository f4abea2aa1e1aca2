// An output file as Arrow's writers take it.
#pragma once

#include <arrow/io/interfaces.h>

#include "nunatak/file_io.h"

namespace nunatak {

// Arrow ends its output from destructors too, so only commit() makes the file last.
class ArrowOutput : public arrow::io::OutputStream {
 public:
  explicit ArrowOutput(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  // Past a failure, bytes are dropped, so that nothing throws inside Arrow's threads.
  arrow::Status Write(const void* data, int64_t size) override;
  arrow::Result<int64_t> Tell() const override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  int64_t size() const { return size_; }
  void abandon() { file_.reset(); }
  void throw_any_failure() const;
  void commit();

 private:
  std::unique_ptr<OutputFile> file_;
  std::exception_ptr failure_;
  int64_t size_ = 0;
};

}  // namespace nunatak
