#include "rows/formats/parquet/read/parquet_flat_values.h"

#include <parquet/encoding.h>

#include "kernel/base/bytes.h"
#include "rows/formats/parquet/parquet_runs.h"

namespace nunatak {
namespace {

using parquet::Encoding;

static_assert(PageBuffer::kSlack >= RunDecoder::kSlack);

// What numbers and strings share. Rarer encodings are left to Parquet's own decoders.
template <typename Physical>
class PageValues : public FlatValues {
 public:
  explicit PageValues(const parquet::ColumnDescriptor& column) : column_(column) {}

  void start_page(const PageHeader& header, std::string_view bytes, ChunkPages& pages) final {
    plain_ = bytes;
    is_indexed_ = header.encoding == Encoding::RLE_DICTIONARY ||
                  header.encoding == Encoding::PLAIN_DICTIONARY;
    decoder_ = nullptr;
    if (is_indexed_) {
      if (dictionary_size_ < 0) load_dictionary(pages);
      indices_ = bytes.empty() ? RunDecoder()
                               : RunDecoder(bytes.substr(1), static_cast<uint8_t>(bytes[0]));
    } else if (header.encoding != Encoding::PLAIN) {
      decoder_ = parquet::MakeTypedDecoder<Physical>(header.encoding, &column_);
      decoder_->SetData(header.values, reinterpret_cast<const uint8_t*>(bytes.data()),
                        static_cast<int>(bytes.size()));
    }
  }

 protected:
  // The bytes last as long as this object.
  virtual void set_dictionary(std::string_view bytes, int size) = 0;

  std::span<const uint32_t> next_indices(int count) {
    const std::span indices(index_space_.data(), count);
    indices_.read(indices);
    uint32_t outside = 0;
    for (const uint32_t size = dictionary_size_; const uint32_t index : indices) {
      outside |= index >= size;
    }
    if (outside != 0) fail(kCorrupt, "a page refers to a value that its dictionary lacks");
    return indices;
  }

  void decode(typename Physical::c_type* out, int count) {
    if (decoder_->Decode(out, count) != count) fail_cut_short();
  }

  bool is_indexed_ = false;
  std::unique_ptr<parquet::TypedDecoder<Physical>> decoder_;
  std::string_view plain_;

 private:
  void load_dictionary(ChunkPages& pages) {
    const ChunkPages::Page& page = pages.dictionary_page();
    const Encoding::type encoding = page.header.encoding;
    if (encoding != Encoding::PLAIN && encoding != Encoding::PLAIN_DICTIONARY) {
      fail(kUnsupported, "a dictionary has the encoding {}", parquet::EncodingToString(encoding));
    }
    set_dictionary(pages.load(page, dictionary_bytes_), page.header.values);
    dictionary_size_ = page.header.values;
  }

  const parquet::ColumnDescriptor& column_;
  PageBuffer dictionary_bytes_;
  int dictionary_size_ = -1;
  RunDecoder indices_;
  std::array<uint32_t, kMaxValuesAtOnce> index_space_;
};

// `Cell` is what the array holds, which for a decimal is wider than what is stored.
template <typename Physical, typename Cell = typename Physical::c_type>
class Numbers final : public PageValues<Physical> {
 public:
  using PageValues<Physical>::PageValues;

  void start_array(int64_t max_rows) override {
    cells_ = unwrap(arrow::AllocateResizableBuffer(max_rows * sizeof(Cell)));
    end_ = cells_->template mutable_data_as<Cell>();
  }

  int room() const override { return FlatValues::kMaxValuesAtOnce; }

  void append(int count) override {
    Cell* out = std::exchange(end_, end_ + count);
    if (this->is_indexed_) {
      const char* const dictionary = dictionary_;
      for (const uint32_t index : this->next_indices(count)) *out++ = stored_at(dictionary, index);
    } else if (this->decoder_) {
      std::array<Stored, FlatValues::kMaxValuesAtOnce> decoded;
      this->decode(decoded.data(), count);
      std::copy_n(decoded.data(), count, out);
    } else {
      if (this->plain_.size() < count * sizeof(Stored)) fail_cut_short();
      const char* const plain = this->plain_.data();
      if constexpr (std::is_same_v<Stored, Cell>) {
        std::memcpy(out, plain, count * sizeof(Stored));
      } else {
        for (int i = 0; i < count; ++i) out[i] = stored_at(plain, i);
      }
      this->plain_.remove_prefix(count * sizeof(Stored));
    }
  }

  void spread(int count, std::span<const uint32_t> levels) override {
    Cell* const first = end_ - count;
    end_ = first + levels.size();
    for (size_t row = levels.size(); row-- > 0;) first[row] = levels[row] ? first[--count] : Cell{};
  }

  arrow::BufferVector finish_array() override {
    check(cells_->Resize(reinterpret_cast<uint8_t*>(end_) - cells_->mutable_data(), false));
    return {std::move(cells_)};
  }

 private:
  using Stored = typename Physical::c_type;

  static Stored stored_at(const char* bytes, size_t index) {
    return load_little_endian<Stored>(bytes + index * sizeof(Stored));
  }

  void set_dictionary(std::string_view bytes, int size) override {
    if (bytes.size() < size * sizeof(Stored)) fail_cut_short();
    dictionary_ = bytes.data();
  }

  const char* dictionary_ = nullptr;
  std::shared_ptr<arrow::ResizableBuffer> cells_;
  Cell* end_ = nullptr;
};

// The length that is read may lie in the slack after the bytes.
std::string_view take_plain_string(std::string_view& bytes) {
  const size_t size = load_little_endian<uint32_t>(bytes.data());
  if (4 + size > bytes.size()) [[unlikely]] {
    fail_cut_short();
  }
  const std::string_view value(bytes.data() + 4, size);
  bytes.remove_prefix(4 + size);
  return value;
}

class Strings final : public PageValues<parquet::ByteArrayType> {
 public:
  Strings(const parquet::ColumnDescriptor& column, int64_t max_bytes)
      : PageValues(column), max_bytes_(max_bytes) {}

  void start_array(int64_t max_rows) override {
    offsets_ = unwrap(arrow::AllocateResizableBuffer((max_rows + 1) * 4));
    last_offset_ = offsets_->mutable_data_as<int32_t>();
    *last_offset_ = 0;
    const auto guess = static_cast<int64_t>(1.03 * bytes_per_row_ * static_cast<double>(max_rows));
    bytes_ = unwrap(arrow::AllocateResizableBuffer(std::min(guess, max_bytes_) + kCopySlack));
  }

  int room() const override {
    const int64_t left = max_bytes_ - *last_offset_;
    if (left <= 0) return 0;
    // Under a delta encoding, each value may repeat as much as the whole page.
    const int64_t longest = decoder_ ? std::ssize(plain_) + 1 : longest_;
    return static_cast<int>(std::clamp<int64_t>(left / longest, 1, kMaxValuesAtOnce));
  }

  void append(int count) override {
    if (is_indexed_) {
      append_each<true>(
          count, [entries = dictionary_.data(), index = next_indices(count).data()]() mutable {
            return entries[*index++];
          });
    } else if (decoder_) {
      std::vector<parquet::ByteArray> decoded(count);
      decode(decoded.data(), count);
      append_each<false>(count,
                         [at = decoded.data()]() mutable { return std::string_view(*at++); });
    } else {
      std::string_view plain = plain_;
      append_each<true>(count, [&] { return take_plain_string(plain); });
      plain_ = plain;
    }
  }

  void spread(int count, std::span<const uint32_t> levels) override {
    int32_t* const first = last_offset_ - count;
    last_offset_ = first + levels.size();
    for (size_t row = levels.size(); row > 0; --row) {
      first[row] = first[count];
      count -= static_cast<int>(levels[row - 1]);
    }
  }

  arrow::BufferVector finish_array() override {
    const int64_t rows = last_offset_ - offsets_->data_as<int32_t>();
    bytes_per_row_ = *last_offset_ / std::max(1.0, static_cast<double>(rows));
    check(bytes_->Resize(*last_offset_, false));
    check(offsets_->Resize((rows + 1) * 4, false));
    return {std::move(offsets_), std::move(bytes_)};
  }

 private:
  template <bool kHasSlack, typename Next>
  void append_each(int count, Next next) {
    int32_t* const ends = last_offset_ + 1;
    int64_t end = *last_offset_;
    char* out = bytes_->mutable_data_as<char>();
    int64_t most = bytes_->size() - kCopySlack;
    for (int i = 0; i < count; ++i) {
      const std::string_view value = next();
      const int64_t start = std::exchange(end, end + std::ssize(value));
      if (end > most) [[unlikely]] {
        if (end > INT32_MAX) fail(kUnsupported, "a value is past the limit of 2 GiB");
        most = std::min<int64_t>(2 * end + 4096, INT32_MAX);
        check(bytes_->Resize(most + kCopySlack));
        out = bytes_->mutable_data_as<char>();
      }
      copy_string(value, kHasSlack, out + start);
      ends[i] = static_cast<int32_t>(end);
    }
    last_offset_ += count;
  }

  void set_dictionary(std::string_view bytes, int size) override {
    dictionary_.reserve(std::min<size_t>(size, bytes.size() / 4));
    while (std::ssize(dictionary_) < size) {
      longest_ = std::max(longest_, std::ssize(dictionary_.emplace_back(take_plain_string(bytes))));
    }
  }

  const int64_t max_bytes_;
  std::vector<std::string_view> dictionary_;
  int64_t longest_ = 1;
  double bytes_per_row_ = 16;  // In the last array.
  std::shared_ptr<arrow::ResizableBuffer> offsets_;
  std::shared_ptr<arrow::ResizableBuffer> bytes_;
  int32_t* last_offset_ = nullptr;
};

template <typename Physical>
std::unique_ptr<FlatValues> numbers(const parquet::ColumnDescriptor& column,
                                    const arrow::DataType& type) {
  if constexpr (std::is_integral_v<typename Physical::c_type>) {
    if (type.id() == arrow::Type::DECIMAL128) {
      return std::make_unique<Numbers<Physical, Int128>>(column);
    }
  }
  return std::make_unique<Numbers<Physical>>(column);
}

}  // namespace

bool FlatValues::can_decode(const parquet::ColumnDescriptor& column, const arrow::DataType& type) {
  const bool is_as_stored = arrow::is_primitive(type.id()) &&
                            type.byte_width() == parquet::GetTypeByteSize(column.physical_type());
  switch (column.physical_type()) {
    case parquet::Type::INT32:
    case parquet::Type::INT64: return is_as_stored || type.id() == arrow::Type::DECIMAL128;
    case parquet::Type::FLOAT:
    case parquet::Type::DOUBLE: return is_as_stored;
    case parquet::Type::BYTE_ARRAY: return arrow::is_binary_like(type.id());
    default: return false;
  }
}

std::unique_ptr<FlatValues> FlatValues::make(const parquet::ColumnDescriptor& column,
                                             const arrow::DataType& type, int64_t max_array_bytes) {
  switch (column.physical_type()) {
    case parquet::Type::INT32: return numbers<parquet::Int32Type>(column, type);
    case parquet::Type::INT64: return numbers<parquet::Int64Type>(column, type);
    case parquet::Type::FLOAT: return numbers<parquet::FloatType>(column, type);
    case parquet::Type::DOUBLE: return numbers<parquet::DoubleType>(column, type);
    default: return std::make_unique<Strings>(column, max_array_bytes);
  }
}

}  // namespace nunatak
