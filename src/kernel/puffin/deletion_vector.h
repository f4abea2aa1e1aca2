// Deletion vectors, as Puffin blobs.
#pragma once

#include <memory>
#include <string>

#include "kernel/puffin/position_set.h"
#include "kernel/puffin/puffin_writer.h"

namespace nunatak {

// Manifests give the place, so the footer is not read. Checks length, magic and checksum.
PositionSet read_deletion_vector(const InputFile& file, BlobPlace place);

class DeletionVectorWriter : public PuffinWriter {
 public:
  using PuffinWriter::PuffinWriter;
  BlobPlace add(const std::string& data_file, PositionSet& positions);
};

}  // namespace nunatak
