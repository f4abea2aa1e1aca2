// Decodes the values of a leaf's pages, and gathers them into arrays.
#pragma once

#include "rows/formats/parquet/read/parquet_chunk_pages.h"

namespace nunatak {

struct Presence;

class FlatValues {
 public:
  static constexpr int kMaxValuesAtOnce = 2048;

  // Booleans, numbers, times, strings and bytes. `type` is what Arrow's reader gives.
  static bool can_decode(const parquet::ColumnDescriptor& column, const arrow::DataType& type);
  // A dictionary lets a small chunk stand for far more than a batch may hold, hence the limit.
  static std::unique_ptr<FlatValues> make(const parquet::ColumnDescriptor& column,
                                          const std::shared_ptr<arrow::DataType>& type,
                                          int64_t max_array_bytes, bool keeps_compact);
  virtual ~FlatValues() = default;

  // `bytes` follow the page's levels. The dictionary is loaded when a page first needs it.
  virtual void start_page(const PageHeader& header, std::string_view bytes, ChunkPages& pages) = 0;
  virtual void start_array(int64_t max_rows) = 0;
  // Makes room for so many rows in all, where they could not be told at the start.
  virtual void reserve(int64_t max_rows) = 0;
  // How many values the next append may take; 0 once the array is as large as it should get.
  virtual int room() const = 0;
  virtual void append(int count) = 0;
  // Moves the last `count` values to the rows that have one.
  virtual void spread(int count, const Presence& presence) = 0;
  // Adds the buffers that follow the bitmap. It may give the array a compact type.
  virtual void finish_array(arrow::ArrayData& array) = 0;
};

// Which of some rows have a value.
struct Presence {
  int rows = 0;
  std::array<uint8_t, FlatValues::kMaxValuesAtOnce / 8 + sizeof(uint64_t)> bits{};
};

}  // namespace nunatak
