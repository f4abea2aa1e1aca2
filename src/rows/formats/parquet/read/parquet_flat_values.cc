#include "rows/formats/parquet/read/parquet_flat_values.h"

#include <parquet/encoding.h>

#include "kernel/base/bytes.h"
#include "rows/arrow/compact_arrays.h"
#include "rows/formats/parquet/read/parquet_levels.h"

namespace nunatak {
namespace {

using parquet::Encoding;

constexpr int64_t kSlack = PageBuffer::kSlack;
static_assert(kSlack >= std::max(RunDecoder::kSlack, sizeof(Int128)));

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
      if (dictionary_size_ < 0) {
        DictionaryPage& dictionary = pages.dictionary();
        set_dictionary(dictionary);
        dictionary_size_ = dictionary.size();
      }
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
  // It lasts as long as the pages.
  virtual void set_dictionary(DictionaryPage& page) = 0;

  void read_indices(std::span<uint32_t> indices) {
    indices_.read(indices);
    if (std::cmp_greater_equal(greatest_of(indices), dictionary_size_))
      fail(kCorrupt, "a page refers to a value that its dictionary lacks");
  }

  std::span<const uint32_t> next_indices(int count) {
    const std::span indices(index_space_.data(), count);
    read_indices(indices);
    return indices;
  }

  void decode(typename Physical::c_type* out, int count) {
    if (decoder_->Decode(out, count) != count) fail_cut_short();
  }

  bool is_indexed_ = false;
  std::unique_ptr<parquet::TypedDecoder<Physical>> decoder_;
  std::string_view plain_;

 private:
  const parquet::ColumnDescriptor& column_;
  int dictionary_size_ = -1;
  RunDecoder indices_;
  std::array<uint32_t, kMaxValuesAtOnce> index_space_;
};

// An array of values of one width.
template <typename Physical, typename Cell>
class Cells : public PageValues<Physical> {
 public:
  // `type` is that of the arrays, if it is not what Arrow's reader gives.
  explicit Cells(const parquet::ColumnDescriptor& column,
                 std::shared_ptr<arrow::DataType> type = nullptr)
      : PageValues<Physical>(column), type_(std::move(type)) {}

  void start_array(int64_t max_rows) final {
    cells_ = unwrap(arrow::AllocateResizableBuffer(max_rows * sizeof(Cell)));
    size_ = 0;
  }

  void reserve(int64_t max_rows) final { grow(*cells_, max_rows * sizeof(Cell)); }
  int room() const final { return FlatValues::kMaxValuesAtOnce; }

  void spread(int count, const Presence& presence) final {
    size_ -= count;
    spread_cells(extend(presence.rows), sizeof(Cell), count, presence.bits.data(), presence.rows);
  }

  void finish_array(arrow::ArrayData& array) override {
    check(cells_->Resize(size_ * sizeof(Cell), false));
    array.buffers.push_back(std::move(cells_));
    if (type_) array.type = type_;
  }

 protected:
  Cell* extend(int64_t count) {
    return cells_->template mutable_data_as<Cell>() + std::exchange(size_, size_ + count);
  }

 private:
  std::shared_ptr<arrow::DataType> type_;
  std::shared_ptr<arrow::ResizableBuffer> cells_;
  int64_t size_ = 0;
};

// `Cell` is what the array holds, which for a decimal may be wider than what is stored.
template <typename Physical, typename Cell = typename Physical::c_type>
class Numbers final : public Cells<Physical, Cell> {
 public:
  using Cells<Physical, Cell>::Cells;

  void append(int count) override {
    Cell* out = this->extend(count);
    if (this->is_indexed_) {
      const char* const dictionary = dictionary_;
#pragma unroll 4
      for (const uint32_t index : this->next_indices(count))
        *out++ = static_cast<Cell>(stored_at(dictionary, index));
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
        for (int i = 0; i < count; ++i) out[i] = static_cast<Cell>(stored_at(plain, i));
      }
      this->plain_.remove_prefix(count * sizeof(Stored));
    }
  }

 private:
  using Stored = typename Physical::c_type;

  static Stored stored_at(const char* bytes, size_t index) {
    return load_little_endian<Stored>(bytes + index * sizeof(Stored));
  }

  void set_dictionary(DictionaryPage& page) override {
    if (page.bytes().size() < page.size() * sizeof(Stored)) fail_cut_short();
    dictionary_ = page.bytes().data();
  }

  const char* dictionary_ = nullptr;
};

// Decimals that are stored as big-endian bytes of one length.
template <typename Cell>
class ByteDecimals final : public Cells<parquet::FLBAType, Cell> {
 public:
  ByteDecimals(const parquet::ColumnDescriptor& column, std::shared_ptr<arrow::DataType> type)
      : Cells<parquet::FLBAType, Cell>(column, std::move(type)), width_(column.type_length()) {}

  void append(int count) override {
    Cell* out = this->extend(count);
    const size_t width = width_;
    if (this->is_indexed_) {
      const char* const dictionary = dictionary_;
      for (const uint32_t index : this->next_indices(count))
        *out++ = stored_at(dictionary + index * width, width);
    } else if (this->decoder_) {
      std::vector<parquet::FixedLenByteArray> decoded(count);
      this->decode(decoded.data(), count);
      for (const auto& value : decoded)
        *out++ =
            static_cast<Cell>(from_big_endian({reinterpret_cast<const char*>(value.ptr), width}));
    } else {
      if (this->plain_.size() < count * width) fail_cut_short();
      const char* const plain = this->plain_.data();
      for (int i = 0; i < count; ++i) out[i] = stored_at(plain + i * width, width);
      this->plain_.remove_prefix(count * width);
    }
  }

 private:
  // Each load may reach into the slack after the bytes.
  static Cell stored_at(const char* at, size_t width) {
    const auto word = [&](int i) {
      return __builtin_bswap64(load_little_endian<uint64_t>(at + i));
    };
    if (sizeof(Cell) <= 8 || width <= 8)
      return static_cast<Cell>(static_cast<int64_t>(word(0)) >> (64 - 8 * width));
    return static_cast<Cell>(static_cast<Int128>(__uint128_t{word(0)} << 64 | word(8)) >>
                             (128 - 8 * width));
  }

  void set_dictionary(DictionaryPage& page) override {
    if (page.bytes().size() < page.size() * width_) fail_cut_short();
    dictionary_ = page.bytes().data();
  }

  size_t width_;
  const char* dictionary_ = nullptr;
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
  void set_dictionary(DictionaryPage&) override {
    fail(kCorrupt, "a column of booleans has a dictionary");
  }
};

class Strings final : public PageValues<parquet::ByteArrayType> {
 public:
  Strings(const parquet::ColumnDescriptor& column, int64_t max_bytes, bool keeps_compact)
      : PageValues(column), max_bytes_(max_bytes), keeps_compact_(keeps_compact) {}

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
    // An array of indices would have to be looked up to take values.
    if (row_count() > 0 && !bytes_ && !gives_indices()) return 0;
    if (gives_indices()) return kMaxValuesAtOnce;
    const int64_t left = max_bytes_ - *last_offset_;
    if (left <= 0) return 0;
    // Under a delta encoding, each value may repeat as much as the whole page.
    const int64_t longest = decoder_ ? std::ssize(plain_) + 1 : longest_;
    return static_cast<int>(std::clamp<int64_t>(left / longest, 1, kMaxValuesAtOnce));
  }

  void append(int count) override {
    if (gives_indices()) {
      int32_t* const first = std::exchange(last_offset_, last_offset_ + count) + 1;
      return read_indices(std::span(reinterpret_cast<uint32_t*>(first), count));
    }
    allocate_bytes();
    if (is_indexed_) {
      append_looked_up(next_indices(count));
    } else if (decoder_) {
      std::vector<parquet::ByteArray> decoded(count);
      decode(decoded.data(), count);
      append_each<0>(count, [at = decoded.data()]() mutable { return std::string_view(*at++); });
    } else {
      std::string_view plain = plain_;
      append_with_slack(count, [&] { return take_plain_string(plain); });
      plain_ = plain;
    }
  }

  void spread(int count, const Presence& presence) override {
    if (!gives_indices()) allocate_bytes();
    int32_t* const first = last_offset_ - count;
    last_offset_ = first + presence.rows;
    const uint8_t* const bits = presence.bits.data();
    if (gives_indices()) return spread_cells(first + 1, 4, count, bits, presence.rows);
    for (size_t row = presence.rows; row > 0; --row) {
      first[row] = first[count];
      count -= arrow::bit_util::GetBit(bits, row - 1);
    }
  }

  void finish_array(arrow::ArrayData& array) override {
    const int64_t rows = row_count();
    if (rows > 0 && !bytes_) {
      array.dictionary = dictionary_page_->as_array(array.type);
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
    return keeps_compact_ && is_indexed_ && !bytes_ && !dictionary_.empty() &&
           longest_ <= max_bytes_ / kBatchRows;
  }

  void allocate_bytes() {
    if (bytes_) return;
    const auto guess = static_cast<int64_t>(1.03 * bytes_per_row_ * static_cast<double>(max_rows_));
    bytes_ = unwrap(arrow::AllocateResizableBuffer(std::min(guess, max_bytes_) + kSlack));
    // A leaf of a struct cannot end its array where its pages stop using the dictionary.
    const std::vector<uint32_t> indices(last_offset_ + 1 - row_count(), last_offset_ + 1);
    last_offset_ -= std::ssize(indices);
    append_looked_up(indices);
  }

  void append_looked_up(std::span<const uint32_t> indices) {
    append_with_slack(static_cast<int>(indices.size()),
                      [entries = dictionary_.data(), index = indices.data()]() mutable {
                        return entries[*index++];
                      });
  }

  // Copying a fixed number of bytes takes no call, and no branch that lengths could mislead.
  template <typename Next>
  void append_with_slack(int count, Next next) {
    bytes_per_row_ > 20 ? append_each<kSlack>(count, next) : append_each<kSlack / 2>(count, next);
  }

  template <size_t kFixedBytes, typename Next>
  void append_each(int count, Next next) {
    int32_t* const ends = last_offset_ + 1;
    int64_t end = *last_offset_;
    char* out = bytes_->mutable_data_as<char>();
    int64_t most = bytes_->size() - kSlack;
    for (int i = 0; i < count; ++i) {
      const std::string_view value = next();
      const int64_t start = std::exchange(end, end + std::ssize(value));
      if (end > most) [[unlikely]] {
        if (end > INT32_MAX) fail(kUnsupported, "a value is past the limit of 2 GiB");
        most = std::min<int64_t>(2 * end + 4096, INT32_MAX);
        check(bytes_->Resize(most + kSlack));
        out = bytes_->mutable_data_as<char>();
      }
      kFixedBytes > 0 && value.size() <= kFixedBytes
          ? void(std::memcpy(out + start, value.data(), kFixedBytes))
          : void(value.copy(out + start, value.size()));
      ends[i] = static_cast<int32_t>(end);
    }
    last_offset_ += count;
  }

  void set_dictionary(DictionaryPage& page) override {
    dictionary_page_ = &page;
    dictionary_ = page.strings().values;
    longest_ = page.strings().longest;
  }

  const int64_t max_bytes_;
  const bool keeps_compact_;
  int64_t max_rows_ = 0;
  DictionaryPage* dictionary_page_ = nullptr;
  std::span<const std::string_view> dictionary_;
  int64_t longest_ = 1;
  double bytes_per_row_ = 16;                        // In the last array.
  std::shared_ptr<arrow::ResizableBuffer> offsets_;  // Or, after the first, indices.
  std::shared_ptr<arrow::ResizableBuffer> bytes_;    // Null with indices.
  int32_t* last_offset_ = nullptr;
};

template <typename Cell>
std::unique_ptr<FlatValues> decimals_as(const parquet::ColumnDescriptor& column,
                                        const std::shared_ptr<arrow::DataType>& type) {
  switch (column.physical_type()) {
    case parquet::Type::INT32:
      return std::make_unique<Numbers<parquet::Int32Type, Cell>>(column, type);
    case parquet::Type::INT64:
      return std::make_unique<Numbers<parquet::Int64Type, Cell>>(column, type);
    default: return std::make_unique<ByteDecimals<Cell>>(column, type);
  }
}

std::unique_ptr<FlatValues> decimals(const parquet::ColumnDescriptor& column,
                                     const std::shared_ptr<arrow::DataType>& type,
                                     bool keeps_compact) {
  const int stored_bytes = column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY
                               ? column.type_length()
                               : parquet::GetTypeByteSize(column.physical_type());
  const auto narrow = narrow_type(type);
  if (!keeps_compact || narrow == type || narrow->byte_width() < stored_bytes)
    return decimals_as<Int128>(column, type);
  return (narrow->byte_width() == 4 ? decimals_as<int32_t> : decimals_as<int64_t>)(column, narrow);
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
                                             const std::shared_ptr<arrow::DataType>& type,
                                             int64_t max_array_bytes, bool keeps_compact) {
  if (type->id() == arrow::Type::DECIMAL128) return decimals(column, type, keeps_compact);
  switch (column.physical_type()) {
    case parquet::Type::INT32: return std::make_unique<Numbers<parquet::Int32Type>>(column);
    case parquet::Type::INT64: return std::make_unique<Numbers<parquet::Int64Type>>(column);
    case parquet::Type::FLOAT: return std::make_unique<Numbers<parquet::FloatType>>(column);
    case parquet::Type::DOUBLE: return std::make_unique<Numbers<parquet::DoubleType>>(column);
    case parquet::Type::BOOLEAN: return std::make_unique<Booleans>(column);
    default: return std::make_unique<Strings>(column, max_array_bytes, keeps_compact);
  }
}

}  // namespace nunatak
