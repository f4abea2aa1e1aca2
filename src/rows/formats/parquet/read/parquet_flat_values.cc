#include "rows/formats/parquet/read/parquet_flat_values.h"

#include <parquet/encoding.h>

#include "kernel/base/bytes.h"
#include "rows/formats/parquet/read/parquet_levels.h"

namespace nunatak {
namespace {

using parquet::Encoding;

static_assert(PageBuffer::kSlack >= std::max(RunDecoder::kSlack, sizeof(Int128)));

void grow(arrow::ResizableBuffer& buffer, int64_t size) {
  if (size > buffer.size()) check(buffer.Resize(std::max(size, 2 * buffer.size())));
}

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
    } else if (header.encoding != Encoding::PLAIN ||
               std::is_same_v<Physical, parquet::BooleanType>) {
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

// Moves the `count` cells at `first` to the rows whose level is 1. Nulls come in no pattern that a
// branch could learn.
template <typename Cell>
void spread_cells(Cell* first, int count, std::span<const uint32_t> levels) {
  size_t row = levels.size();
  while (count > 0) {
    const std::array<Cell, 2> choices{Cell{}, first[count - 1]};
    const uint32_t level = levels[--row];
    first[row] = choices[level];
    count -= static_cast<int>(level);
  }
  std::fill_n(first, row, Cell{});
}

// An array of values of one width.
template <typename Physical, typename Cell>
class Cells : public PageValues<Physical> {
 public:
  using PageValues<Physical>::PageValues;

  void start_array(int64_t max_rows) final {
    cells_ = unwrap(arrow::AllocateResizableBuffer(max_rows * sizeof(Cell)));
    size_ = 0;
  }

  void reserve(int64_t max_rows) final { grow(*cells_, max_rows * sizeof(Cell)); }
  int room() const final { return FlatValues::kMaxValuesAtOnce; }

  void spread(int count, std::span<const uint32_t> levels) final {
    size_ -= count;
    spread_cells(extend(std::ssize(levels)), count, levels);
  }

  void finish_array(arrow::ArrayData& array) override {
    check(cells_->Resize(size_ * sizeof(Cell), false));
    array.buffers.push_back(std::move(cells_));
  }

 protected:
  Cell* extend(int64_t count) {
    return cells_->template mutable_data_as<Cell>() + std::exchange(size_, size_ + count);
  }

 private:
  std::shared_ptr<arrow::ResizableBuffer> cells_;
  int64_t size_ = 0;
};

// `Cell` is what the array holds, which for a decimal is wider than what is stored.
template <typename Physical, typename Cell = typename Physical::c_type>
class Numbers final : public Cells<Physical, Cell> {
 public:
  using Cells<Physical, Cell>::Cells;

  void append(int count) override {
    Cell* out = this->extend(count);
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
};

// Decimals that are stored as big-endian bytes of one length.
class ByteDecimals final : public Cells<parquet::FLBAType, Int128> {
 public:
  explicit ByteDecimals(const parquet::ColumnDescriptor& column)
      : Cells(column), width_(column.type_length()) {}

  void append(int count) override {
    Int128* out = extend(count);
    if (is_indexed_) {
      const Int128* const dictionary = dictionary_.data();
      for (const uint32_t index : next_indices(count)) *out++ = dictionary[index];
    } else if (decoder_) {
      std::vector<parquet::FixedLenByteArray> decoded(count);
      decode(decoded.data(), count);
      for (const auto& value : decoded)
        *out++ = from_big_endian({reinterpret_cast<const char*>(value.ptr), width_});
    } else {
      take_plain(plain_, count, out);
    }
  }

 private:
  // Each load may reach into the slack after the bytes.
  void take_plain(std::string_view& bytes, int count, Int128* out) const {
    if (bytes.size() < count * width_) fail_cut_short();
    const size_t width = width_;
    const auto word = [](const char* at) {
      return __builtin_bswap64(load_little_endian<uint64_t>(at));
    };
    for (const char* at = bytes.data(); Int128& number : std::span(out, count)) {
      if (width <= 8) {
        number = static_cast<int64_t>(word(at)) >> (64 - 8 * width);
      } else {
        number =
            static_cast<Int128>(__uint128_t{word(at)} << 64 | word(at + 8)) >> (128 - 8 * width);
      }
      at += width;
    }
    bytes.remove_prefix(count * width);
  }

  void set_dictionary(std::string_view bytes, int size) override {
    if (bytes.size() < size * width_) fail_cut_short();
    dictionary_.resize(size);
    take_plain(bytes, size, dictionary_.data());
  }

  size_t width_;
  std::vector<Int128> dictionary_;
};

// They are gathered as bytes, and packed at the end.
class Booleans final : public Cells<parquet::BooleanType, bool> {
 public:
  using Cells::Cells;

  void append(int count) override { decode(extend(count), count); }

  void finish_array(arrow::ArrayData& array) override {
    Cells::finish_array(array);
    std::shared_ptr<arrow::Buffer> bits = unwrap(arrow::AllocateEmptyBitmap(array.length));
    write_bits(array.buffers[1]->data(), array.length, bits->mutable_data(), 0);
    array.buffers[1] = std::move(bits);
  }

 private:
  void set_dictionary(std::string_view, int) override {
    fail(kCorrupt, "a column of booleans has a dictionary");
  }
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
  Strings(const parquet::ColumnDescriptor& column, int64_t max_bytes, bool keeps_dictionaries)
      : PageValues(column), max_bytes_(max_bytes), keeps_dictionaries_(keeps_dictionaries) {}

  void start_array(int64_t max_rows) override {
    offsets_ = unwrap(arrow::AllocateResizableBuffer((max_rows + 1) * 4));
    last_offset_ = offsets_->mutable_data_as<int32_t>();
    *last_offset_ = 0;
    max_rows_ = max_rows;
    bytes_ = nullptr;
  }

  void reserve(int64_t max_rows) override {
    const int64_t rows = row_count();
    grow(*offsets_, (max_rows + 1) * 4);
    last_offset_ = offsets_->mutable_data_as<int32_t>() + rows;
  }

  int room() const override {
    // An array holds either indices or values.
    if (row_count() > 0 && gives_indices() != !bytes_) return 0;
    if (gives_indices()) return kMaxValuesAtOnce;
    const int64_t left = max_bytes_ - *last_offset_;
    if (left <= 0) return 0;
    // Under a delta encoding, each value may repeat as much as the whole page.
    const int64_t longest = decoder_ ? std::ssize(plain_) + 1 : longest_;
    return static_cast<int>(std::clamp<int64_t>(left / longest, 1, kMaxValuesAtOnce));
  }

  void append(int count) override {
    if (gives_indices()) {
      std::ranges::copy(next_indices(count), std::exchange(last_offset_, last_offset_ + count) + 1);
      return;
    }
    allocate_bytes();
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
    if (gives_indices()) return spread_cells(first + 1, count, levels);
    allocate_bytes();
    for (size_t row = levels.size(); row > 0; --row) {
      first[row] = first[count];
      count -= static_cast<int>(levels[row - 1]);
    }
  }

  void finish_array(arrow::ArrayData& array) override {
    const int64_t rows = row_count();
    if (rows > 0 && !bytes_) {
      array.dictionary = whole_dictionary(array.type);
      array.type = arrow::dictionary(arrow::int32(), array.type);
      return array.buffers.push_back(arrow::SliceBuffer(std::move(offsets_), 4, rows * 4));
    }
    allocate_bytes();
    bytes_per_row_ = *last_offset_ / std::max(1.0, static_cast<double>(rows));
    check(bytes_->Resize(*last_offset_, false));
    check(offsets_->Resize((rows + 1) * 4, false));
    array.buffers.push_back(std::move(offsets_));
    array.buffers.push_back(std::move(bytes_));
  }

 private:
  int64_t row_count() const { return last_offset_ - offsets_->data_as<int32_t>(); }

  // Whoever looks a whole batch of them up must still have room.
  bool gives_indices() const {
    return keeps_dictionaries_ && is_indexed_ && !dictionary_.empty() &&
           longest_ <= max_bytes_ / kBatchRows;
  }

  void allocate_bytes() {
    if (bytes_) return;
    const auto guess = static_cast<int64_t>(1.03 * bytes_per_row_ * static_cast<double>(max_rows_));
    bytes_ = unwrap(arrow::AllocateResizableBuffer(std::min(guess, max_bytes_) + kCopySlack));
  }

  // The same for every array, so that readers can tell that they have seen it.
  std::shared_ptr<arrow::ArrayData> whole_dictionary(const std::shared_ptr<arrow::DataType>& type) {
    if (whole_dictionary_) return whole_dictionary_;
    arrow::BinaryBuilder builder;
    check(builder.Reserve(std::ssize(dictionary_)));
    check(builder.ReserveData(dictionary_.back().end() - dictionary_.front().begin()));
    for (const std::string_view value : dictionary_) builder.UnsafeAppend(value);
    check(builder.FinishInternal(&whole_dictionary_));
    whole_dictionary_->type = type;
    return whole_dictionary_;
  }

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
  const bool keeps_dictionaries_;
  std::shared_ptr<arrow::ArrayData> whole_dictionary_;
  int64_t max_rows_ = 0;
  std::vector<std::string_view> dictionary_;
  int64_t longest_ = 1;
  double bytes_per_row_ = 16;                        // In the last array.
  std::shared_ptr<arrow::ResizableBuffer> offsets_;  // Or, after the first, indices.
  std::shared_ptr<arrow::ResizableBuffer> bytes_;    // Null with indices.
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
    case parquet::Type::BOOLEAN: return type.id() == arrow::Type::BOOL;
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return type.id() == arrow::Type::DECIMAL128 && column.type_length() > 0 &&
             column.type_length() <= sizeof(Int128);
    default: return false;
  }
}

std::unique_ptr<FlatValues> FlatValues::make(const parquet::ColumnDescriptor& column,
                                             const arrow::DataType& type, int64_t max_array_bytes,
                                             bool keeps_dictionaries) {
  switch (column.physical_type()) {
    case parquet::Type::INT32: return numbers<parquet::Int32Type>(column, type);
    case parquet::Type::INT64: return numbers<parquet::Int64Type>(column, type);
    case parquet::Type::FLOAT: return numbers<parquet::FloatType>(column, type);
    case parquet::Type::DOUBLE: return numbers<parquet::DoubleType>(column, type);
    case parquet::Type::BOOLEAN: return std::make_unique<Booleans>(column);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY: return std::make_unique<ByteDecimals>(column);
    default: return std::make_unique<Strings>(column, max_array_bytes, keeps_dictionaries);
  }
}

}  // namespace nunatak
