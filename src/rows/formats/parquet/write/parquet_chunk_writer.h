// Encodes one leaf of one row group, and holds its pages until the group is written.
#pragma once

#include <parquet/bloom_filter.h>
#include <parquet/geospatial/statistics.h>
#include <parquet/page_index.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <deque>

#include "rows/formats/parquet/parquet_page.h"
#include "rows/formats/parquet/write/parquet_leaves.h"
#include "rows/formats/parquet/write/parquet_output.h"

namespace nunatak {

class Dictionary;

struct EncodedPage {
  // Compresses the bytes, and puts the header before them.
  void pack(PageCodec& codec, PackedPages* known);

  PageHeader header;
  arrow::BufferBuilder bytes = arrow::BufferBuilder();
  size_t body_start = 0;  // Until it is packed, what lies before it is unused.
  int64_t rows = 0;
  parquet::EncodedStatistics statistics;
};

class ChunkWriter {
 public:
  ChunkWriter(const Field& field, const parquet::ColumnDescriptor& column,
              const parquet::WriterProperties& properties, int columns, bool tries_dictionary,
              parquet::BloomFilter* bloom_filter);
  ~ChunkWriter();

  // The values have the type that to_arrow gives.
  void add(const LeafRows& leaf);
  void end_page();
  void end();  // Of the chunk.
  // The pages that were finished since the last call. Each must be packed before write_to.
  std::vector<EncodedPage*> take_new_pages();

  int64_t held_bytes() const;   // Of what will be written.
  int64_t spare_bytes() const;  // The rest of its memory.
  WrittenChunk write_to(const ChunkSink& sink) const;

 private:
  int64_t rows_that_fit(const LeafRows& leaf, int64_t first) const;
  void add_levels(const LeafRows& leaf, int64_t first, int64_t rows);
  void add_values(const arrow::Array& column);
  template <typename Get>
  void encode(const arrow::Array& column, Get get);
  std::string levels_of_page() const;
  void end_dictionary();
  parquet::EncodedStatistics statistics(const ColumnTally& tally) const;

  const Field& field_;
  const parquet::ColumnDescriptor& column_;
  const parquet::WriterProperties& properties_;
  std::unique_ptr<Dictionary> dictionary_;  // Null unless the next page is to use it.
  std::optional<EncodedPage> dictionary_page_;
  std::deque<EncodedPage> pages_;
  std::vector<EncodedPage*> new_pages_;
  ColumnTally tally_;  // A level with no value counts as a null.
  int64_t string_bytes_ = 0;
  parquet::BloomFilter* bloom_filter_;
  std::optional<parquet::geospatial::GeoStatistics> box_;

  // The page being filled.
  EncodedPage page_;
  ColumnTally page_tally_;
  int64_t plain_bytes_ = 0;
  std::vector<uint32_t> definition_;  // Empty while all are the highest.
  std::vector<uint32_t> repetition_;
  std::vector<uint32_t> numbers_;  // Indices into the dictionary, or booleans.
};

}  // namespace nunatak
