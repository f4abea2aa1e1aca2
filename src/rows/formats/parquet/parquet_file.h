// An open Parquet file, as its reader and its pruning share it. Invariants of reading:
//  - Each row comes with its true position in the file, since deletes name rows by it. So the rows
//    of a segment come in order, once, and from inside the part that it stands for. Asserted.
//  - Pruning may keep a row that fails the filter, but never drops one that passes.
//  - A count or a size from the file is checked before it sizes a buffer.
#pragma once

#include <arrow/io/interfaces.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>

#include "rows/formats/file_format.h"
#include "rows/formats/parquet/read/parquet_cache.h"

namespace nunatak {

// Rows [begin, end) of a row group.
struct RowRange {
  int64_t begin = 0;
  int64_t end = 0;
};
using RowRanges = std::vector<RowRange>;  // Ascending, and none touches the next.

using ByteRanges = RowRanges;

void add_range(RowRanges& ranges, RowRange range);

// Rows this near each other share their pages, and are cheaper to read as one batch.
inline constexpr int64_t kNearRows = 2048;
inline void add_near_row(RowRanges& ranges, int64_t row) {
  const bool joins = !ranges.empty() && row - ranges.back().end < kNearRows;
  add_range(ranges, {joins ? ranges.back().end : row, row + 1});
}

// Of one column chunk.
struct WantedPages {
  ByteRanges bytes;                    // With its dictionary.
  std::map<int64_t, int64_t> rows_at;  // By the page's offset, if an index chose the pages.
  PackedPages* packed_pages = nullptr;
  std::shared_ptr<SharedChunk> shared;  // With its other readers, if any.
};

struct ParquetFile {
  // A table's columns have types of their own, so the types that a writer noted do not count.
  ParquetFile(std::shared_ptr<InputFile> file, FileKey file_key, bool uses_noted_types = false,
              std::shared_ptr<RecentCache> hot_data = nullptr);

  // Arrow's readers are not for sharing between threads, but cheap to make once the footer is read.
  std::unique_ptr<parquet::ParquetFileReader> open(int64_t bytes_to_read = 0) const;

  // Chooses the unit that loses nothing of its INT96 timestamps. Throws if there is none.
  void keep_int96_whole();
  WantedPages whole_chunk(int row_group, const parquet::ColumnChunkMetaData& chunk, int leaf) const;

  std::shared_ptr<InputFile> input;
  FileKey key;
  bool has_noted_types;
  CachedFile cache;
  std::shared_ptr<arrow::io::RandomAccessFile> source;
  std::shared_ptr<parquet::FileMetaData> metadata;
  parquet::arrow::SchemaManifest manifest;
  std::vector<std::weak_ptr<SharedRowGroup>> shared;  // Each lasts until its last part is open.
  // In nanoseconds, Arrow's default, dates outside 1677 to 2262 would silently overflow.
  arrow::TimeUnit::type int96_unit = arrow::TimeUnit::MICRO;
};

struct Int96Survey {
  bool has_nanoseconds = false;
  bool has_far_years = false;
};

Int96Survey survey_int96(const ParquetFile& file);

std::unique_ptr<parquet::arrow::FileReader> arrow_reader(
    const ParquetFile& file, std::unique_ptr<parquet::ParquetFileReader> reader,
    int64_t batch_rows);
parquet::ReaderProperties reader_properties();

// One row group, in which the leaves of `chosen` have only those pages. Both must outlive it.
std::unique_ptr<parquet::ParquetFileReader> open_chosen_pages(
    const ParquetFile& file, int row_group, const std::map<int, WantedPages>& chosen);
// Throws kCorrupt unless the page has the rows that its index gives it.
void check_page_rows(int64_t offset, int64_t rows, int64_t listed_rows);

// Null for an empty key.
std::shared_ptr<parquet::FileEncryptionProperties> encryption_with(const FileKey& key);
std::shared_ptr<parquet::FileDecryptionProperties> decryption_with(const FileKey& key);
// Refuses an encrypted file without a key, and with a key any other.
void check_encryption(const InputFile& file, const FileKey& key);

std::map<int, int64_t> column_sizes_of(const parquet::FileMetaData& metadata);

// The indices of the leaves at and below these columns, in order.
std::vector<int> leaves_of(const SourceColumns& columns);

int64_t start_of(const parquet::ColumnChunkMetaData& chunk);
int64_t data_pages_in(const parquet::ColumnChunkMetaData& chunk);  // 0 if it does not say.

// Empty unless the leaf has an offset index that makes sense for a row group of so many rows.
std::vector<parquet::PageLocation> pages_of(parquet::RowGroupPageIndexReader& indexes, int leaf,
                                            int64_t rows);

// Rows of a row group that different threads may read, which together are all of them.
RowRanges parts_of(const ParquetFile& file, int row_group, const SourceColumns& columns,
                   int64_t part_bytes);

ColumnStats exact_range_of(const parquet::FileMetaData& metadata, int leaf, const Type& type);

// The rows of a part that may pass the request's filter, by statistics, Bloom filters, page indexes
// and values. What it fetched for that lasts as long as `fetched`.
RowRanges prune_row_group(const ParquetFile& file, int row_group, RowRange part,
                          const ReadRequest& request, std::shared_ptr<void>& fetched);

// From an object store, in one round. Null for any other file.
std::shared_ptr<void> prefetch(const ParquetFile& file, const std::map<int, WantedPages>& leaves);

// The rows among `ranges` that lie near one that passes `filter`, found by reading only its
// columns. It gives up, and keeps the rest, once that looks like a waste.
RowRanges narrow_by_values(const ParquetFile& file, int row_group, const RowRanges& ranges,
                           const Predicate& filter, const ReadRequest& request);

// The values of one top-level column, some at a time.
class ColumnSource {
 public:
  virtual ~ColumnSource() = default;
  // Null at the end. It may give more or fewer rows than are wanted.
  virtual ArrayPtr next(int64_t wanted_rows) = 0;
  // Steps over rows for as long as that is cheaper than reading them, and says how many.
  virtual int64_t skip(int64_t /*max_rows*/) { return 0; }
};

// Whether the leaf is in clear, and of a type that our own decoders know.
bool can_decode(const ParquetFile& file, const parquet::ColumnChunkMetaData& chunk, int leaf);
// Whether it is also a top-level column.
bool is_flat(const ParquetFile& file, const parquet::ColumnChunkMetaData& chunk, int leaf);
std::unique_ptr<ColumnSource> read_flat_column(const ParquetFile& file,
                                               const parquet::ColumnChunkMetaData& chunk, int leaf,
                                               WantedPages pages, int64_t max_array_bytes,
                                               bool keeps_compact = false);
// The part of a struct, list or map that these leaves make up. Null if Arrow must read it.
std::unique_ptr<ColumnSource> read_nested_column(const ParquetFile& file,
                                                 const parquet::RowGroupMetaData& row_group,
                                                 const std::map<int, WantedPages>& leaves,
                                                 bool keeps_compact = false);

// Gives only `ranges`, reading only the pages that hold them where the file says which those are.
// Positions count from the start of the row group.
RowRuns read_ranges(const ParquetFile& file, int row_group, const RowRanges& ranges,
                    const ReadRequest& request);

struct ColumnBytes {
  int64_t stored = 0;
  int64_t inflated = 0;
};
ColumnBytes bytes_in(const parquet::RowGroupMetaData& row_group, const SourceColumns& columns);

// The memory that reading these columns of a row group takes.
struct DecodingCost {
  int64_t buffer_bytes = 0;  // For a page and the dictionary of each.
  int64_t row_bytes = 1;     // As Arrow.
  int64_t uneven_bytes = 0;  // Of all its lists and strings, as Arrow.
  bool is_guess = false;     // Dictionaries of long values may make rows far wider.
};
DecodingCost cost_of_decoding(const parquet::RowGroupMetaData& row_group,
                              const SourceColumns& columns);

}  // namespace nunatak
