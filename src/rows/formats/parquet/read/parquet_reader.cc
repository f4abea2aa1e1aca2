#include "kernel/base/limits.h"
#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "kernel/crypto/gcm_stream.h"
#include "rows/formats/old_calendar.h"
#include "rows/formats/parquet/parquet_file.h"
#include "rows/formats/parquet/parquet_schema.h"

namespace nunatak {
namespace {

// Errors are thrown through Parquet's reader, which throws its own too. It would reduce a failed
// status to text, and a failure of storage would then pass for a damaged file.
class ArrowInput : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowInput(std::shared_ptr<InputFile> file) : file_(std::move(file)) {}

  using RandomAccessFile::ReadAt;
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t length, void* out) override {
    file_->read_into(offset, available(offset, length), out);
    return available(offset, length);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t length) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateBuffer(available(offset, length)));
    ARROW_RETURN_NOT_OK(ReadAt(offset, length, buffer->mutable_data()));
    return buffer;
  }
  arrow::Result<int64_t> GetSize() override { return file_->size(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  // Parquet reads only at offsets.
  arrow::Result<int64_t> Read(int64_t, void*) override { return no_cursor(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t) override { return no_cursor(); }
  arrow::Result<int64_t> Tell() const override { return no_cursor(); }
  arrow::Status Seek(int64_t) override { return no_cursor(); }

 private:
  static arrow::Status no_cursor() { return arrow::Status::NotImplemented("reading in sequence"); }
  int64_t available(int64_t offset, int64_t length) const {
    return offset < 0 ? 0 : std::max<int64_t>(0, std::min(length, file_->size() - offset));
  }

  std::shared_ptr<InputFile> file_;
};

parquet::ArrowReaderProperties arrow_properties(const ParquetFile& file, int64_t batch_rows) {
  parquet::ArrowReaderProperties properties(false);
  properties.set_batch_size(batch_rows);
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(file.int96_unit);
  properties.set_arrow_extensions_enabled(file.has_noted_types);
  return properties;
}

Calendar calendar_of(const parquet::FileMetaData& file, int leaf) {
  const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf);
  const bool is_int96 = column.physical_type() == parquet::Type::INT96;
  const auto* stamp =
      dynamic_cast<const parquet::TimestampLogicalType*>(column.logical_type().get());
  // Timestamps without a zone came to Spark after the old calendar had gone.
  const bool is_moment = is_int96 || column.logical_type()->is_date() ||
                         (stamp != nullptr && stamp->is_adjusted_to_utc());
  if (!is_moment || !file.key_value_metadata()) return Calendar::kGregorian;
  Properties metadata;
  for (int64_t i = 0; i < file.key_value_metadata()->size(); ++i) {
    const std::string& value = file.key_value_metadata()->value(i);
    metadata[file.key_value_metadata()->key(i)] = value.substr(0, 100);  // Not a whole schema.
  }
  return declared_calendar(metadata, is_int96);
}

SourceColumn column_from(const parquet::FileMetaData& file,
                         const parquet::arrow::SchemaField& field, int depth) {
  if (depth > kMaxNesting) fail(kCorrupt, "it nests past the limit of {} levels", kMaxNesting);
  SourceColumn column{.name = field.field->name(), .index = field.column_index};
  if (const auto& metadata = field.field->metadata()) {
    const std::string id = metadata->Get("PARQUET:field_id").ValueOr("");
    column.id = parse_number<int>(id).value_or(SourceColumn::kNoId);
  }
  if (field.is_leaf()) {
    column.calendar = calendar_of(file, field.column_index);
    column.is_enum = file.schema()->Column(field.column_index)->logical_type()->is_enum();
    column.is_int96 =
        file.schema()->Column(field.column_index)->physical_type() == parquet::Type::INT96;
    return column;
  }
  const arrow::Type::type type = field.field->type()->storage_id();
  column.nesting = type == arrow::Type::STRUCT ? TypeId::kStruct
                   : type == arrow::Type::MAP  ? TypeId::kMap
                                               : TypeId::kList;
  for (const auto& child : (type == arrow::Type::MAP ? field.children.at(0) : field).children) {
    column.children.push_back(column_from(file, child, depth + 1));
  }
  return column;
}

// With a key, whatever Arrow finds wrong is a change that someone made.
template <typename Body>
auto verified(const FileKey& key, Body body) {
  if (!key) return body();
  try {
    return body();
  } catch (const Error& error) {
    if (error.code() != kCorrupt) throw;
    fail_authentication(error.what());
  } catch (const parquet::ParquetException& error) {
    fail_authentication(error.what());
  }
}

// Those of the positions that lie in a part of the row group that begins at `start`.
RowRanges ranges_at(const std::vector<int64_t>& positions, int64_t start, RowRange part) {
  RowRanges ranges;
  for (auto at = std::ranges::lower_bound(positions, start + part.begin);
       at != positions.end() && *at < start + part.end; ++at) {
    add_near_row(ranges, *at - start);
  }
  return ranges;
}

class ParquetReader : public FileReader {
 public:
  ParquetReader(std::shared_ptr<InputFile> input, FileKey key, bool has_noted_types,
                std::shared_ptr<RecentCache> hot_data = nullptr)
      : file_(std::move(input), std::move(key), has_noted_types, std::move(hot_data)) {
    const parquet::FileMetaData& metadata = *file_.metadata;
    for (const auto& field : file_.manifest.schema_fields) {
      columns_.push_back(column_from(metadata, field, 0));
    }
    // Early versions of parquet-rs left the footer's count at 0.
    const bool is_counted = metadata.num_rows() != 0;
    const int64_t max_rows = is_counted ? metadata.num_rows() : INT64_MAX;
    for (int i = 0; i < metadata.num_row_groups(); ++i) {
      const auto row_group = metadata.RowGroup(i);
      const int64_t rows = row_group->num_rows();
      if (rows < 0 || rows > max_rows - starts_.back()) break;
      starts_.push_back(starts_.back() + rows);
    }
    if ((is_counted && starts_.back() != max_rows) ||
        starts_.size() - 1 != metadata.num_row_groups()) {
      fail(kCorrupt, "its row groups do not add up to its {} rows", metadata.num_rows());
    }
    cut_row_groups([&](int i) { return RowRanges{{0, starts_[i + 1] - starts_[i]}}; });
  }

  std::shared_ptr<arrow::Schema> schema() const {
    arrow::FieldVector fields;
    for (const auto& field : file_.manifest.schema_fields)
      fields.push_back(annotated_field(field, *file_.metadata));
    return arrow::schema(std::move(fields));
  }

  void keep_int96_whole() { file_.keep_int96_whole(); }

  bool drops_nanoseconds() const override { return survey_int96(file_).has_nanoseconds; }
  const SourceColumns& columns() const override { return columns_; }
  int64_t row_count() const override { return starts_.back(); }
  std::map<int, int64_t> column_sizes() const override { return column_sizes_of(*file_.metadata); }
  ColumnStats exact_range(const SourceColumn& column, const Type& type) const override {
    return column.index < 0 ? ColumnStats() : exact_range_of(*file_.metadata, column.index, type);
  }
  int64_t row_group_start(int64_t position) const override {
    return *std::prev(std::ranges::upper_bound(starts_, position));
  }
  size_t segment_count() const override { return segments_.size(); }
  void fit_segments(const SourceColumns& columns, int64_t bytes_each) override {
    cut_row_groups([&](int i) { return parts_of(file_, i, columns, bytes_each); });
  }

  RowRuns open(size_t segment, const ReadRequest& request) const override {
    const std::shared_ptr<SharedRowGroup> until_open = std::move(segments_[segment].shared);
    return verified(file_.key, [&] {
      return open_part(segments_[segment].row_group, segments_[segment].part, request);
    });
  }

 private:
  struct Segment {
    int row_group = 0;
    RowRange part;
    mutable std::shared_ptr<SharedRowGroup> shared;
  };

  void cut_row_groups(const std::function<RowRanges(int)>& parts) {
    segments_.clear();
    file_.shared.clear();
    for (int i = 0; i < file_.metadata->num_row_groups(); ++i) {
      const auto shared = std::make_shared<SharedRowGroup>();
      file_.shared.push_back(shared);
      for (const RowRange part : parts(i)) segments_.push_back({i, part, shared});
    }
  }

  RowRuns open_part(int row_group, RowRange part, const ReadRequest& request) const {
    if (request.row_group.value_or(row_group) != row_group) return no_rows;
    const int64_t start = starts_[row_group];
    std::shared_ptr<void> fetched;
    const RowRanges ranges = request.positions.empty()
                                 ? prune_row_group(file_, row_group, part, request, fetched)
                                 : ranges_at(request.positions, start, part);
    if (ranges.empty()) return no_rows;
    return [this, start, part,
            runs = read_ranges(file_, row_group, ranges, request)]() mutable -> RowRun {
      const auto [batch, first_row] = verified(file_.key, std::cref(runs));
      if (!batch) return {};
      const int64_t end = first_row + batch->num_rows();
      check_invariant(first_row >= std::exchange(part.begin, end) && end <= part.end,
                      "rows come in order, once, from their own part", file_.input->path());
      return {batch, start + first_row};
    };
  }

  ParquetFile file_;
  SourceColumns columns_;
  std::vector<Segment> segments_;
  std::vector<int64_t> starts_{0};  // Of each row group, and the end.
};

}  // namespace

parquet::ReaderProperties reader_properties() {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  return properties;
}

ParquetFile::ParquetFile(std::shared_ptr<InputFile> file, FileKey file_key, bool uses_noted_types,
                         std::shared_ptr<RecentCache> hot_data)
    : input(std::move(file)),
      key(std::move(file_key)),
      has_noted_types(uses_noted_types),
      cache(key ? nullptr : std::move(hot_data), *input),
      source(std::make_shared<ArrowInput>(input)) {
  metadata = cache.footer([&] {
    check_encryption(*input, key);
    return verified(key, [&] { return open()->metadata(); });
  });
  check(parquet::arrow::SchemaManifest::Make(
      metadata->schema(), has_noted_types ? metadata->key_value_metadata() : nullptr,
      arrow_properties(*this, kBatchRows), &manifest));
}

void ParquetFile::keep_int96_whole() {
  const Int96Survey survey = survey_int96(*this);
  if (!survey.has_nanoseconds) return;
  if (survey.has_far_years) {
    fail(kUnsupported,
         "its INT96 timestamps have both nanoseconds and years outside 1678 to 2261, which no type "
         "of Iceberg holds");
  }
  int96_unit = arrow::TimeUnit::NANO;
  manifest = {};
  check(parquet::arrow::SchemaManifest::Make(metadata->schema(), metadata->key_value_metadata(),
                                             arrow_properties(*this, kBatchRows), &manifest));
}

WantedPages ParquetFile::whole_chunk(int row_group, const parquet::ColumnChunkMetaData& chunk,
                                     int leaf) const {
  RowRange whole{start_of(chunk)};
  if (__builtin_add_overflow(whole.begin, chunk.total_compressed_size(), &whole.end)) return {};
  if (whole.begin >= whole.end) return {};
  const auto others = shared.at(row_group).lock();
  const auto make = [&] { return cache.chunk(chunk); };
  return {.bytes = {whole}, .shared = others ? others->chunk(leaf, make) : make()};
}

std::unique_ptr<parquet::ParquetFileReader> ParquetFile::open(int64_t bytes_to_read) const {
  constexpr int64_t kMaxToHoldWhole = 16 << 20;
  parquet::ReaderProperties properties = reader_properties();
  if (key) properties.file_decryption_properties(decryption_with(key));
  if (bytes_to_read > kMaxToHoldWhole) {
    properties.enable_buffered_stream();
    // What could not be prefetched costs a request for each filling of the buffer.
    properties.set_buffer_size(input->is_remote() ? 1 << 20 : 256 << 10);
  }
  return parquet::ParquetFileReader::Open(source, properties, metadata);
}

std::unique_ptr<parquet::arrow::FileReader> arrow_reader(
    const ParquetFile& file, std::unique_ptr<parquet::ParquetFileReader> reader,
    int64_t batch_rows) {
  return unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(reader),
                                                 arrow_properties(file, batch_rows)));
}

std::map<int, int64_t> column_sizes_of(const parquet::FileMetaData& metadata) {
  std::map<int, int64_t> sizes;
  for (int i = 0; i < metadata.num_row_groups(); ++i) {
    const auto row_group = metadata.RowGroup(i);
    for (int leaf = 0; leaf < row_group->num_columns(); ++leaf) {
      const int id = field_id_of(*metadata.schema()->Column(leaf));
      sizes[id] += row_group->ColumnChunk(leaf)->total_compressed_size();
    }
  }
  return sizes;
}

ColumnBytes bytes_in(const parquet::RowGroupMetaData& row_group, const SourceColumns& columns) {
  const auto believable = [](int64_t size) { return std::clamp<int64_t>(size, 0, 1LL << 40); };
  ColumnBytes bytes;
  for (const int leaf : leaves_of(columns)) {
    const auto chunk = row_group.ColumnChunk(leaf);
    bytes.stored += believable(chunk->total_compressed_size());
    bytes.inflated += believable(chunk->total_uncompressed_size());
  }
  return bytes;
}

std::vector<int> leaves_of(const SourceColumns& columns) {
  std::vector<int> leaves;
  for (const SourceColumn& column : columns) {
    if (column.index >= 0) leaves.push_back(column.index);
    std::ranges::copy(leaves_of(column.children), std::back_inserter(leaves));
  }
  return leaves;
}

std::unique_ptr<FileReader> open_parquet(std::shared_ptr<InputFile> file, FileKey key,
                                         std::shared_ptr<RecentCache> hot_data) {
  return std::make_unique<ParquetReader>(std::move(file), std::move(key), false,
                                         std::move(hot_data));
}

Rows read_whole_parquet(std::shared_ptr<InputFile> file, const Runtime& runtime) {
  using Stream = OrderedStream<arrow::RecordBatch>;
  const std::string path = file->path();
  const auto reader =
      at_place(path, [&] { return std::make_shared<ParquetReader>(file, FileKey(), true); });
  at_place(path, [&] {
    reader->keep_int96_whole();
    reader->fit_segments(reader->columns(), kFitSegmentBytes);
  });
  const auto next_job = [reader, path, ledger = runtime.memory,
                         next = size_t{0}]() mutable -> Stream::Job {
    if (next == reader->segment_count()) return {};
    return [reader, path, ledger, segment = next++](const Stream::Emit& emit) {
      at_place(path, [&] {
        const ReadRequest request = within_budget({.columns = reader->columns()}, *ledger,
                                                  [&](int64_t bytes) { emit.reserve(bytes); });
        reader->read(segment, request, [&](const Batch& batch, int64_t) {
          check(batch->ValidateFull(), kInvalidArgument);
          emit(to_gregorian(reader->columns(), batch), bytes_of(batch));
        });
      });
    };
  };
  const auto stream = std::make_shared<Stream>(next_job, runtime);
  return {at_place(path, [&] { return reader->schema(); }), [stream] { return stream->next(); }};
}

}  // namespace nunatak
