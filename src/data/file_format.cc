#include "data/file_format.h"

namespace nunatak {

std::unique_ptr<FileReader> open_file(FileFormat format, std::shared_ptr<InputFile> file) {
  switch (format) {
    case FileFormat::kParquet: return open_parquet(std::move(file));
    case FileFormat::kOrc: return open_orc(std::move(file));
    case FileFormat::kAvro: return open_avro(std::move(file));
    default: fail(kCorrupt, "a Puffin file cannot hold rows");
  }
}

std::unique_ptr<FileWriter> create_file(FileFormat format, std::unique_ptr<OutputFile> file,
                                        const WriteRequest& request) {
  if (format == FileFormat::kParquet) return create_parquet(std::move(file), request);
  return (format == FileFormat::kOrc ? create_orc : create_avro)(std::move(file), request);
}

}  // namespace nunatak
