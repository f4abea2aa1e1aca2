#include "rows/formats/file_format.h"

#include "kernel/crypto/gcm_stream.h"

namespace nunatak {

std::unique_ptr<FileReader> open_file(FileFormat format, std::shared_ptr<InputFile> file,
                                      const FileKey& key, std::shared_ptr<RecentCache> hot_data) {
  switch (format) {
    case FileFormat::kParquet: return open_parquet(std::move(file), key, std::move(hot_data));
    case FileFormat::kOrc: return open_orc(decrypting(std::move(file), key));
    case FileFormat::kAvro: return open_avro(decrypting(std::move(file), key));
    default: fail(kCorrupt, "a Puffin file cannot hold rows");
  }
}

ReadRequest within_budget(ReadRequest request, const MemoryLedger& ledger,
                          std::function<void(int64_t bytes)> reserve) {
  request.batch_bytes = ledger.batch_bytes();
  request.reserve = [&ledger, reserve = std::move(reserve)](int64_t bytes) {
    ledger.require(bytes, "reading these columns together");
    reserve(bytes);
  };
  return request;
}

std::unique_ptr<FileWriter> create_file(FileFormat format, std::unique_ptr<OutputFile> file,
                                        const WriteRequest& request) {
  if (format == FileFormat::kParquet) return create_parquet(std::move(file), request);
  if (format == FileFormat::kOrc && request.key) {
    fail(kUnsupported,
         "ORC files cannot be encrypted; set write.format.default to parquet or avro");
  }
  return (format == FileFormat::kOrc ? create_orc : create_avro)(std::move(file), request);
}

}  // namespace nunatak
