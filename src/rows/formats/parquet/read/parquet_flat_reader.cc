// Reads a top-level column with less work for each value than Arrow's reader does, and skips
// whole pages by their headers.

#include <parquet/column_reader.h>

#include <numeric>

#include "kernel/base/bytes.h"
#include "rows/formats/parquet/parquet_runs.h"
#include "rows/formats/parquet/read/parquet_flat_values.h"

namespace nunatak {
namespace {

// Says which rows of a page are null.
class Levels {
 public:
  // Takes the levels off the front of the page's body.
  void start_page(const PageHeader& header, std::string_view& body, bool is_optional) {
    std::string_view runs = body.substr(header.repetition_bytes, header.definition_bytes);
    body.remove_prefix(header.repetition_bytes + header.definition_bytes);
    has_nulls_ = is_optional;
    legacy_ = nullptr;
    if (!is_optional) return;
    if (header.level_encoding != parquet::Encoding::RLE) {
      legacy_ = std::make_unique<parquet::LevelDecoder>();
      body.remove_prefix(legacy_->SetData(header.level_encoding, 1, header.values,
                                          reinterpret_cast<const uint8_t*>(body.data()),
                                          static_cast<int32_t>(body.size())));
      return;
    }
    if (header.type == parquet::PageType::DATA_PAGE) {
      const size_t size = load_little_endian<uint32_t>(body.data());
      if (4 + size > body.size()) fail(kCorrupt, "a page ends inside its levels");
      runs = body.substr(4, size);
      body.remove_prefix(4 + size);
    }
    runs_ = RunDecoder(runs, 1);
    has_nulls_ = !runs_.starts_with(1, header.values);
  }

  bool has_nulls() const { return has_nulls_; }

  // 1 for a value, and 0 for a null.
  std::span<const uint32_t> next(int count) {
    const std::span levels(space_.data(), count);
    if (legacy_) {
      std::vector<int16_t> narrow(count);
      if (legacy_->Decode(count, narrow.data()) != count) fail(kCorrupt, "a page lacks levels");
      std::ranges::copy(narrow, levels.begin());
    } else {
      runs_.read(levels);
    }
    if (std::reduce(levels.begin(), levels.end(), 0U, std::bit_or()) > 1) {
      fail(kCorrupt, "a page has a level that its column cannot have");
    }
    return levels;
  }

 private:
  bool has_nulls_ = false;
  RunDecoder runs_;
  std::unique_ptr<parquet::LevelDecoder> legacy_;
  std::array<uint32_t, FlatValues::kMaxValuesAtOnce> space_;
};

class FlatColumn : public ColumnSource {
 public:
  FlatColumn(std::shared_ptr<arrow::DataType> type, bool is_optional, ChunkPages pages,
             std::unique_ptr<FlatValues> values)
      : type_(std::move(type)),
        is_optional_(is_optional),
        pages_(std::move(pages)),
        values_(std::move(values)) {}

  ArrayPtr next(int64_t max_rows) override {
    values_->start_array(max_rows);
    std::shared_ptr<arrow::Buffer> validity;
    int64_t rows = 0;
    int64_t nulls = 0;
    while (rows < max_rows && has_page()) {
      load_page();
      const auto count =
          static_cast<int>(std::min<int64_t>({values_->room(), left_in_page_, max_rows - rows}));
      if (count == 0) break;
      const auto levels = levels_.has_nulls() ? levels_.next(count) : std::span<const uint32_t>();
      const int present =
          levels.empty() ? count : static_cast<int>(std::reduce(levels.begin(), levels.end()));
      if (present > 0) values_->append(present);
      if (present < count) {
        values_->spread(present, levels);
        if (!validity) validity = all_valid(max_rows);
        uint8_t* const bits = validity->mutable_data();
        for (int64_t row = rows; const uint32_t level : levels) {
          bits[row / 8] ^= (level ^ 1) << row % 8;
          ++row;
        }
        nulls += count - present;
      }
      rows += count;
      left_in_page_ -= count;
    }
    if (rows == 0) return nullptr;
    arrow::BufferVector buffers = values_->finish_array();
    buffers.insert(buffers.begin(), std::move(validity));
    return arrow::MakeArray(arrow::ArrayData::Make(type_, rows, std::move(buffers), nulls));
  }

  int64_t skip(int64_t max_rows) override {
    int64_t skipped = 0;
    while (skipped < max_rows && has_page() && left_in_page_ <= max_rows - skipped) {
      skipped += std::exchange(left_in_page_, 0);
    }
    return skipped;
  }

 private:
  static std::shared_ptr<arrow::Buffer> all_valid(int64_t rows) {
    std::shared_ptr<arrow::Buffer> bitmap = unwrap(arrow::AllocateBitmap(rows));
    std::memset(bitmap->mutable_data(), 0xFF, bitmap->size());
    return bitmap;
  }

  bool has_page() {
    while (left_in_page_ == 0) {
      unloaded_ = pages_.next_data_page();
      if (!unloaded_) return false;
      left_in_page_ = unloaded_->header.values;
    }
    return true;
  }

  void load_page() {
    if (!unloaded_) return;
    const ChunkPages::Page page = *std::exchange(unloaded_, std::nullopt);
    std::string_view body = pages_.load(page, body_);
    levels_.start_page(page.header, body, is_optional_);
    values_->start_page(page.header, body, pages_);
  }

  std::shared_ptr<arrow::DataType> type_;
  bool is_optional_;
  ChunkPages pages_;
  std::unique_ptr<FlatValues> values_;

  std::optional<ChunkPages::Page> unloaded_;
  int64_t left_in_page_ = 0;
  PageBuffer body_;
  Levels levels_;
};

// Arrow makes up for what these got wrong: the size of a chunk, and the flag for compression.
bool has_faulty_writer(const parquet::FileMetaData& metadata) {
  using Version = parquet::ApplicationVersion;
  return metadata.writer_version().VersionLt(Version::PARQUET_816_FIXED_VERSION()) ||
         metadata.writer_version().VersionLt(Version::PARQUET_CPP_10353_FIXED_VERSION());
}

const parquet::arrow::SchemaField& field_of(const ParquetFile& file, int leaf) {
  const parquet::arrow::SchemaField* field = nullptr;
  check(file.manifest.GetColumnField(leaf, &field));
  return *field;
}

}  // namespace

bool is_flat(const ParquetFile& file, const parquet::ColumnChunkMetaData& chunk, int leaf) {
  const parquet::arrow::SchemaField& field = field_of(file, leaf);
  const parquet::ColumnDescriptor& column = *file.metadata->schema()->Column(leaf);
  return file.manifest.GetParent(&field) == nullptr && column.max_repetition_level() == 0 &&
         !file.key && !chunk.crypto_metadata() && !has_faulty_writer(*file.metadata) &&
         FlatValues::can_decode(column, *field.field->type());
}

std::unique_ptr<ColumnSource> read_flat_column(const ParquetFile& file,
                                               const parquet::ColumnChunkMetaData& chunk, int leaf,
                                               WantedPages pages, int64_t max_array_bytes) {
  const std::shared_ptr<arrow::DataType>& type = field_of(file, leaf).field->type();
  const parquet::ColumnDescriptor& column = *file.metadata->schema()->Column(leaf);
  return std::make_unique<FlatColumn>(type, column.max_definition_level() > 0,
                                      ChunkPages(file.input, std::move(pages), chunk.compression()),
                                      FlatValues::make(column, *type, max_array_bytes));
}

}  // namespace nunatak
