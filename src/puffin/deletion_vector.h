// Deletion vectors, and the Puffin files that hold them.
#pragma once

#include <memory>
#include <string>

#include "base/json.h"
#include "io/file_io.h"
#include "puffin/position_set.h"

namespace nunatak {

struct BlobPlace {
  int64_t offset = 0;
  int64_t size = 0;
};

// Manifests give the place, so the footer is not read. Checks length, magic and checksum.
PositionSet read_deletion_vector(const InputFile& file, BlobPlace place);

class DeletionVectorWriter {
 public:
  explicit DeletionVectorWriter(std::unique_ptr<OutputFile> file);
  BlobPlace add(const std::string& data_file, PositionSet& positions);
  // Returns the file's size.
  int64_t close();

 private:
  void write(std::string_view bytes);

  std::unique_ptr<OutputFile> file_;
  int64_t size_ = 0;
  JsonWriter footer_;
};

}  // namespace nunatak
