// Reads a top-level column with less work for each value than Arrow's reader does, and skips
// whole pages by their headers.

#include <arrow/util/bitmap_ops.h>

#include "rows/formats/parquet/read/parquet_levels.h"

namespace nunatak {
namespace {

class FlatColumn : public ColumnSource {
 public:
  FlatColumn(std::shared_ptr<arrow::DataType> type, bool is_optional, ChunkPages pages,
             std::unique_ptr<FlatValues> values)
      : type_(std::move(type)),
        pages_(std::move(pages)),
        values_(std::move(values)),
        levels_(Levels::Kind::kDefinition, is_optional) {}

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
      int present = count;
      if (!levels_.are_all_highest()) {
        levels_.next_bits(count, presence_);
        present = static_cast<int>(arrow::internal::CountSetBits(presence_.bits.data(), 0, count));
      }
      if (present > 0) values_->append(present);
      if (present < count) {
        values_->spread(present, presence_);
        if (!validity) validity = all_valid(max_rows);
        arrow::internal::CopyBitmap(presence_.bits.data(), 0, count, validity->mutable_data(),
                                    rows);
        nulls += count - present;
      }
      rows += count;
      left_in_page_ -= count;
    }
    if (rows == 0) return nullptr;
    const auto data = arrow::ArrayData::Make(type_, rows, {std::move(validity)}, nulls);
    values_->finish_array(*data);
    return arrow::MakeArray(data);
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
    body.remove_prefix(page.header.repetition_bytes);
    levels_.start_page(page.header, body);
    values_->start_page(page.header, body, pages_);
  }

  std::shared_ptr<arrow::DataType> type_;
  ChunkPages pages_;
  std::unique_ptr<FlatValues> values_;

  std::optional<ChunkPages::Page> unloaded_;
  int64_t left_in_page_ = 0;
  PageBuffer body_;
  Levels levels_;
  Presence presence_;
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

bool can_decode(const ParquetFile& file, const parquet::ColumnChunkMetaData& chunk, int leaf) {
  return !file.key && !chunk.crypto_metadata() && !has_faulty_writer(*file.metadata) &&
         FlatValues::can_decode(*file.metadata->schema()->Column(leaf),
                                *field_of(file, leaf).field->type());
}

bool is_flat(const ParquetFile& file, const parquet::ColumnChunkMetaData& chunk, int leaf) {
  return file.manifest.GetParent(&field_of(file, leaf)) == nullptr &&
         file.metadata->schema()->Column(leaf)->max_repetition_level() == 0 &&
         can_decode(file, chunk, leaf);
}

std::unique_ptr<ColumnSource> read_flat_column(const ParquetFile& file,
                                               const parquet::ColumnChunkMetaData& chunk, int leaf,
                                               WantedPages pages, int64_t max_array_bytes,
                                               bool keeps_compact) {
  const std::shared_ptr<arrow::DataType>& type = field_of(file, leaf).field->type();
  const parquet::ColumnDescriptor& column = *file.metadata->schema()->Column(leaf);
  return std::make_unique<FlatColumn>(
      type, column.max_definition_level() > 0,
      ChunkPages(file.input, std::move(pages), chunk.compression()),
      FlatValues::make(column, type, max_array_bytes, keeps_compact));
}

}  // namespace nunatak
