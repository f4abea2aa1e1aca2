// Avro object container files.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernel/avro/schema.h"
#include "kernel/base/compression.h"
#include "kernel/base/runtime.h"
#include "nunatak/file_io.h"

namespace nunatak::avro {

struct Block {
  int64_t records = 0;
  int64_t offset = 0;  // Of its compressed bytes.
  int64_t size = 0;
};

class ContainerReader {
 public:
  // Reads the header. Files of up to `whole_below` bytes are fetched in a single read.
  explicit ContainerReader(std::shared_ptr<InputFile> file, int64_t whole_below = 1 << 20);

  const Node& schema() const { return *schema_; }
  const std::shared_ptr<const Node>& shared_schema() const { return schema_; }
  const Properties& metadata() const { return metadata_; }

  // Walks the whole file, checking each sync marker.
  std::vector<Block> blocks() const;
  // Appends the block's records to `out`. Any thread may call it.
  void read_block(const Block& block, std::string& out) const;

 private:
  // Up to `length` bytes, held by this reader or else by `scratch`.
  std::string_view fetch(int64_t offset, int64_t length, std::string& scratch) const;
  void parse_header(std::string_view bytes);

  std::shared_ptr<InputFile> file_;
  std::string prefix_;  // The start of the file, or all of it.
  Properties metadata_;
  std::shared_ptr<const Node> schema_;
  Codec codec_ = Codec::kNone;
  std::string sync_;
  int64_t first_block_ = 0;
};

class ContainerWriter {
 public:
  ContainerWriter(std::unique_ptr<OutputFile> file, Runtime& runtime, std::string schema_json,
                  Properties metadata, Codec codec, std::optional<int> level = {});

  // Append one record's bytes to buffer(), then call end_record().
  std::string& buffer() { return buffer_; }
  void end_record();
  int64_t bytes_written() const { return bytes_written_; }
  size_t inflated_bytes() const { return inflated_bytes_; }  // Of the blocks written.
  // Returns the file's size.
  int64_t close();

 private:
  void write(std::string_view bytes);
  void flush_block();

  std::unique_ptr<OutputFile> file_;
  Codec codec_;
  std::optional<int> level_;
  std::string sync_;
  std::string buffer_;
  int64_t buffered_records_ = 0;
  int64_t bytes_written_ = 0;
  size_t inflated_bytes_ = 0;
};

// Takes Avro's names and Iceberg's (gzip, zstd, uncompressed); refuses others by name.
Codec codec_named(std::string_view name);

}  // namespace nunatak::avro
