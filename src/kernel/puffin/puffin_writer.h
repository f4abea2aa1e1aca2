#pragma once

#include <memory>

#include "kernel/metadata/statistics.h"
#include "nunatak/file_io.h"

namespace nunatak {

struct BlobPlace {
  int64_t offset = 0;
  int64_t size = 0;
};

class PuffinWriter {
 public:
  explicit PuffinWriter(std::unique_ptr<OutputFile> file);

  BlobPlace add_blob(const BlobDescription& description, std::string_view bytes);
  // Returns the file's size.
  int64_t close();
  int64_t footer_bytes() const { return footer_bytes_; }

 private:
  void write(std::string_view bytes);

  std::unique_ptr<OutputFile> file_;
  int64_t size_ = 0;
  int64_t footer_bytes_ = 0;
  JsonWriter footer_;
};

}  // namespace nunatak
