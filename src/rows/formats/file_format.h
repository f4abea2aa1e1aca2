// What Parquet, ORC and Avro each provide. Matching columns, defaults, promotion, deletes, exact
// filtering and metrics are done once, above this. So is naming the file in errors.
#pragma once

#include <map>
#include <memory>

#include "kernel/base/recent_cache.h"
#include "kernel/base/runtime.h"
#include "kernel/crypto/file_key.h"
#include "kernel/expr/evaluator.h"
#include "kernel/plan/planner.h"
#include "nunatak/file_io.h"
#include "rows/arrow/projection.h"
#include "rows/formats/metrics.h"
#include "rows/formats/packed_pages.h"

namespace nunatak {

struct ReadRequest {
  // Part of the reader's columns(), perhaps with ids from a name mapping. It may be empty.
  SourceColumns columns;
  // Only a hint, for skipping rows that cannot pass. Its fields are found by id in `columns`;
  // nothing is known of one that is not there.
  Predicate filter;
  // The types that the columns will be converted to, by id; for formats that have a choice.
  Fields wanted;
  PruningStats* stats = nullptr;
  bool only_prune = false;  // Records what would be skipped, and emits nothing.
  std::vector<int64_t>
      positions;                 // Another hint: if it has any, no other row is needed. Ascending.
  std::optional<int> row_group;  // For Parquet: no other is read.
  bool keeps_compact = false;    // Columns may come as in compact_arrays.h.
  int64_t batch_bytes = kBatchBytes;
  PackedPages* packed_pages = nullptr;  // If set, it is told of the pages that are read.
  const Runtime* runtime = nullptr;     // If set, cores that are idle may help.
  // If set, a format that can tell says here what a segment takes, before it reads it.
  std::function<void(int64_t bytes)> reserve;
};

// A run of consecutive rows, and the position of its first in the file. Its columns are those of
// the request, in any Arrow type that holds their values.
struct RowRun {
  Batch batch;  // Null after the last.
  int64_t first_row = 0;
};
using RowRuns = std::function<RowRun()>;
using EmitRows = std::function<void(const Batch& batch, int64_t first_row)>;

inline RowRun no_rows() { return {}; }
inline void emit_all(const RowRuns& runs, const EmitRows& emit) {
  for (RowRun run; (run = runs()).batch; run = {}) emit(run.batch, run.first_row);
}

// As decoded. With less, starting a segment would cost too much beside reading it.
inline constexpr int64_t kFitSegmentBytes = 3 << 20;

class FileReader {
 public:
  virtual ~FileReader() = default;

  virtual const SourceColumns& columns() const = 0;
  virtual int64_t row_count() const = 0;
  // By field id, where the format records them.
  virtual std::map<int, int64_t> column_sizes() const { return {}; }
  // The least and greatest of a column's numbers or times that the file records as being in it.
  virtual ColumnStats exact_range(const SourceColumn&, const Type&) const { return {}; }
  // The position at which the row group that holds a row begins; -1 if it has no such thing.
  virtual int64_t row_group_start(int64_t /*position*/) const { return -1; }
  // Whether it has timestamps whose nanoseconds it leaves out. It may have to read them all.
  virtual bool drops_nanoseconds() const { return false; }

  // Row groups, stripes or runs of blocks. Several threads may each read one at once.
  virtual size_t segment_count() const = 0;
  // Before any read, cuts them to about this size of these columns, if that wastes little.
  virtual void fit_segments(const SourceColumns& /*columns*/, int64_t /*bytes_each*/) {}
  // The reader and the request must outlive the rows.
  virtual RowRuns open(size_t segment, const ReadRequest& request) const = 0;
  void read(size_t segment, const ReadRequest& request, const EmitRows& emit) const {
    emit_all(open(segment, request), emit);
  }
};

struct WriteRequest {
  Fields fields;  // With no field of type unknown. Batches have the schema to_arrow(fields).
  Properties properties;  // The table's.
  std::shared_ptr<Runtime> runtime;
  bool may_use_threads = false;  // No other file is being written at the same time.
  FileKey key;
  std::shared_ptr<PackedPages> packed_pages;  // Of the files that the rows come from, if any.
  // For rows that wait in a row group or stripe, and for the footer.
  int64_t memory_bytes = Reservation(runtime->memory, Share::kQuarter).limit();
  // For Parquet that is read by name: it has no field ids, and its names are not escaped.
  bool is_plain = false;
};

struct WrittenFile {
  int64_t size_bytes = 0;
  std::vector<int64_t> split_offsets;
  std::map<int, int64_t> column_sizes;  // By field id.
  std::map<int, ColumnTally> tallies;   // Likewise, if the writer takes them.
};

class StoredGroups;
struct GroupCopy;

class FileWriter {
 public:
  virtual ~FileWriter() = default;

  virtual void write(const Batch& batch) = 0;
  // For Parquet in clear: a whole row group, of which some columns are copied as they are stored.
  // `others` gives the rest, in batches whose copied columns are ignored.
  virtual void write_copy(const GroupCopy&, const BatchSource& /*others*/) {
    check_invariant(false, "only Parquet is copied", "a new file");
  }
  // A hint: the next row began a page in the file that it comes from.
  virtual void mark_page_start(bool /*of_row_group*/) {}
  // Frees the memory of waiting rows, since no more may come for a while.
  virtual void flush() = 0;
  virtual int64_t estimated_size() const = 0;  // With the waiting rows.
  // Whether its footer has grown to take the memory that rows need, so that the file should end.
  virtual bool is_full() const { return false; }
  // Known after the first write. It spares the caller a pass over the rows, but for variants
  // and geometries.
  virtual bool takes_tallies() const { return false; }
  virtual WrittenFile close() = 0;
};

// How many rows to write before looking at a size again, when this much room is left.
inline int64_t rows_before_check(const Batch& batch, int64_t room_bytes) {
  constexpr int64_t kMinRows = 100;
  return std::max(kMinRows, rows_within(batch, std::max<int64_t>(0, room_bytes)));
}

std::unique_ptr<FileReader> open_parquet(std::shared_ptr<InputFile> file, FileKey key = {},
                                         std::shared_ptr<RecentCache> hot_data = nullptr);
std::unique_ptr<FileReader> open_orc(std::shared_ptr<InputFile> file);
std::unique_ptr<FileReader> open_avro(std::shared_ptr<InputFile> file);

std::unique_ptr<FileWriter> create_parquet(std::unique_ptr<OutputFile> file,
                                           const WriteRequest& request);
std::unique_ptr<FileWriter> create_orc(std::unique_ptr<OutputFile> file,
                                       const WriteRequest& request);
std::unique_ptr<FileWriter> create_avro(std::unique_ptr<OutputFile> file,
                                        const WriteRequest& request);

std::unique_ptr<FileReader> open_file(FileFormat format, std::shared_ptr<InputFile> file,
                                      const FileKey& key = {},
                                      std::shared_ptr<RecentCache> hot_data = nullptr);
std::unique_ptr<FileWriter> create_file(FileFormat format, std::unique_ptr<OutputFile> file,
                                        const WriteRequest& request);

// Sizes a request's batches, and refuses a segment that cannot fit or else tells `reserve` of it.
ReadRequest within_budget(ReadRequest request, const MemoryLedger& ledger,
                          std::function<void(int64_t bytes)> reserve);

// Every row of a Parquet file, in its own columns and Arrow types, read on all threads.
Rows read_whole_parquet(std::shared_ptr<InputFile> file, const Runtime& runtime);

}  // namespace nunatak
