// Reading and writing deletes by position, in either form.
#pragma once

#include "kernel/puffin/position_set.h"
#include "rows/write/rolling_writer.h"

namespace nunatak {

void read_position_deletes(
    const Context& context, const DataFile& delete_file,
    const std::function<void(std::string_view data_path, int64_t position)>& visit);
// `puffin` is its file, if that is open already.
PositionSet read_vector(const Context& context, const DataFile& vector,
                        const InputFile* puffin = nullptr);

struct DeletedRows {
  const DataFile* data_file;
  PositionSet* positions;
};

// As a position delete file holds them.
BatchSource position_delete_rows(const DeletedRows& deleted);

// Deletion vectors in format v3, each of which must hold the file's earlier position deletes too.
// Position delete files in v2, by write.delete.granularity.
std::vector<DataFile> write_position_deletes(NewFiles& files, std::vector<DeletedRows> deleted);

}  // namespace nunatak
