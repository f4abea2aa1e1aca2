#include "rows/formats/parquet/write/parquet_chunk_writer.h"

#include <ranges>

#include "kernel/types/values.h"
#include "rows/arrow/visit_column.h"
#include "rows/formats/parquet/parquet_runs.h"
#include "rows/formats/parquet/write/parquet_dictionary.h"

namespace nunatak {
namespace {

using parquet::Encoding;
using parquet::PageType;
using Physical = parquet::Type;

// Left free before a page's values, so that the levels of one with no nulls need not move them.
constexpr size_t kRoomForLevels = 16;
constexpr int64_t kMaxPageBytes = 1 << 30;

std::string_view text_of(const arrow::BufferBuilder& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<size_t>(bytes.length())};
}

void append(arrow::BufferBuilder& out, std::string_view bytes) {
  if (!bytes.empty()) check(out.Append(bytes), kIo);
}

template <typename Visit>
void for_each_value(const arrow::Array& column, Visit visit) {
  const int64_t rows = column.length();
  if (column.null_count() == 0) {
    for (int64_t row = 0; row < rows; ++row) visit(row);
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    if (column.IsValid(row)) visit(row);
  }
}

int64_t plain_bytes_of(const arrow::Array& column, int64_t first, int64_t end) {
  if (!arrow::is_binary_like(column.type_id()))
    return (end - first) * std::max(1, column.type()->byte_width());
  const auto& strings = static_cast<const arrow::BinaryArray&>(column);
  return 4 * (end - first) + strings.value_offset(end) - strings.value_offset(first);
}

std::string plain_value(const Type& type, const parquet::ColumnDescriptor& column,
                        const Value& value) {
  if (type.id != TypeId::kDecimal) return encode_bound(type, value);
  if (column.physical_type() == Physical::FIXED_LEN_BYTE_ARRAY) {
    return to_big_endian(value.unscaled(), column.type_length());
  }
  std::string bytes;
  append_little_endian(bytes, value.unscaled());
  return bytes.substr(0, column.physical_type() == Physical::INT32 ? 4 : 8);
}

// Where the memory that holds the column's values ends.
const char* end_of_bytes(const arrow::Array& column) {
  const auto& bytes = column.data()->buffers.back();
  return bytes ? bytes->data_as<char>() + bytes->size() : nullptr;
}

// The plain encoding of booleans.
std::string as_bits(std::span<const uint32_t> flags) {
  std::string bits((flags.size() + 7) / 8, '\0');
  for (size_t i = 0; i < flags.size(); ++i) {
    bits[i / 8] = static_cast<char>(static_cast<uint8_t>(bits[i / 8]) | flags[i] << i % 8);
  }
  return bits;
}

}  // namespace

void EncodedPage::pack(PageCodec& codec, PackedPages* known) {
  const std::string_view body = text_of(bytes).substr(body_start);
  const auto as_read = known != nullptr ? known->take(codec.type(), body) : nullptr;
  const std::string_view stored = as_read ? std::string_view(*as_read) : codec.compress(body);
  if (std::max(body.size(), stored.size()) > INT32_MAX) {
    fail(kUnsupported, "a value is past the limit of 2 GiB");
  }
  header.inflated_bytes = static_cast<int32_t>(body.size());
  header.stored_bytes = static_cast<int32_t>(stored.size());
  header.crc = crc32(stored);
  std::string front;
  header.append_to(front);
  arrow::BufferBuilder packed;
  check(packed.Reserve(std::ssize(front) + std::ssize(stored)), kIo);
  append(packed, front);
  append(packed, stored);
  bytes = std::move(packed);
}

ChunkWriter::ChunkWriter(const Field& field, const parquet::ColumnDescriptor& column,
                         const parquet::WriterProperties& properties, int columns,
                         bool tries_dictionary, parquet::BloomFilter* bloom_filter)
    : field_(field), column_(column), properties_(properties), bloom_filter_(bloom_filter) {
  if (field.type.id == TypeId::kGeometry && properties.statistics_enabled(column.path()))
    box_.emplace();
  if (tries_dictionary && field.type.id != TypeId::kBoolean) {
    constexpr size_t kSpareSlots = 1 << 19;  // 8 MiB, for all columns together.
    dictionary_ = std::make_unique<Dictionary>(std::min<size_t>(kSpareSlots / columns, 1 << 15));
  }
}

ChunkWriter::~ChunkWriter() = default;

int64_t ChunkWriter::rows_that_fit(const LeafRows& leaf, int64_t first) const {
  const int64_t room = std::min(properties_.data_pagesize(), kMaxPageBytes) - plain_bytes_;
  const int64_t most = std::min(leaf.rows - first, properties_.max_rows_per_page() - page_.rows);
  const auto counts = std::views::iota(int64_t{1}, std::max<int64_t>(most, 0) + 1);
  const auto fit = [&](int64_t rows) {
    return plain_bytes_of(*leaf.values, leaf.first_value(first), leaf.first_value(first + rows)) <=
           room;
  };
  return std::ranges::partition_point(counts, fit) - counts.begin();
}

void ChunkWriter::add(const LeafRows& leaf) {
  for (int64_t row = 0, count = 0; row < leaf.rows; row += count) {
    count = std::max<int64_t>(rows_that_fit(leaf, row), page_.rows == 0);
    const int64_t first = leaf.first_value(row);
    add_levels(leaf, row, count);
    add_values(*leaf.values->Slice(first, leaf.first_value(row + count) - first));
    page_.rows += count;
    if (row + count < leaf.rows) end_page();
  }
}

void ChunkWriter::add_levels(const LeafRows& leaf, int64_t first, int64_t rows) {
  const uint32_t highest = column_.max_definition_level();
  if (leaf.is_flat() && leaf.values->null_count() == 0 && definition_.empty()) return;
  definition_.resize(page_tally_.values, highest);
  if (leaf.is_flat()) {
    definition_.resize(definition_.size() + rows, highest);
    const uint8_t* const valid = leaf.values->null_bitmap_data();
    uint32_t* const levels = definition_.data() + page_tally_.values;
    for (int64_t row = 0, bit = leaf.values->offset() + first; row < rows && valid; ++row, ++bit)
      levels[row] -= !arrow::bit_util::GetBit(valid, bit);
    return;
  }
  const int64_t begin = leaf.first_levels[first];
  const int64_t end = leaf.first_levels[first + rows];
  definition_.insert(definition_.end(), leaf.definition.data() + begin,
                     leaf.definition.data() + end);
  if (column_.max_repetition_level() > 0)
    repetition_.insert(repetition_.end(), leaf.repetition.data() + begin,
                       leaf.repetition.data() + end);
  const int64_t without_value =
      end - begin - (leaf.first_value(first + rows) - leaf.first_value(first));
  page_tally_.values += without_value;
  page_tally_.nulls += without_value;
}

void ChunkWriter::add_values(const arrow::Array& column) {
  if (column.length() == 0) return;
  is_geospatial(field_.type) ? page_tally_.count(column) : page_tally_.add(column);
  if (box_) box_->Update(column);
  const int64_t bytes = plain_bytes_of(column, 0, column.length());
  plain_bytes_ += bytes;
  string_bytes_ += bytes - 4 * column.length();
  visit_column(column, [&](auto get) {
    if constexpr (!std::is_same_v<decltype(get(0)), Int128>) {
      encode(column, get);
    } else if (column_.physical_type() == Physical::INT32) {
      encode(column, [&](int64_t row) { return static_cast<int32_t>(get(row)); });
    } else if (column_.physical_type() == Physical::INT64) {
      encode(column, [&](int64_t row) { return static_cast<int64_t>(get(row)); });
    } else {
      std::array<char, sizeof(Int128) + kCopySlack> space{};
      encode(column, [&, width = static_cast<size_t>(column_.type_length())](int64_t row) {
        std::ranges::reverse_copy(std::bit_cast<std::array<char, 16>>(get(row)), space.begin());
        return std::string_view(&space[sizeof(Int128) - width], width);
      });
    }
  });
}

template <typename Get>
void ChunkWriter::encode(const arrow::Array& column, Get get) {
  using T = decltype(get(0));
  constexpr bool kIsText = std::is_same_v<T, std::string_view>;
  const bool has_length = column_.physical_type() == Physical::BYTE_ARRAY;
  const auto readable_end = reinterpret_cast<uintptr_t>(end_of_bytes(column));
  const auto has_slack = [&,
                          is_decimal = field_.type.id == TypeId::kDecimal](std::string_view text) {
    return is_decimal || reinterpret_cast<uintptr_t>(text.data()) + kCopySlack <= readable_end;
  };
  if constexpr (!std::is_same_v<T, bool>) {
    if (bloom_filter_ != nullptr)
      for_each_value(
          column, [&](int64_t row) { bloom_filter_->InsertHash(bloom_filter_->Hash(get(row))); });
  }
  if (dictionary_ || std::is_same_v<T, bool>) {
    const size_t before = numbers_.size();
    numbers_.resize(before + column.length() - column.null_count());
    for_each_value(column, [&, out = numbers_.data() + before](int64_t row) mutable {
      if constexpr (std::is_same_v<T, bool>) {
        *out++ = get(row);
      } else if constexpr (!kIsText) {
        *out++ = dictionary_->index_of(get(row));
      } else if (const std::string_view text = get(row); has_slack(text)) [[likely]] {
        *out++ = dictionary_->index_of(text, has_length);
      } else {
        const std::string padded = std::string(text).append(kCopySlack, '\0');
        *out++ = dictionary_->index_of({padded.data(), text.size()}, has_length);
      }
    });
    return;
  }
  arrow::BufferBuilder& bytes = page_.bytes;
  check(bytes.Reserve(kRoomForLevels + plain_bytes_of(column, 0, column.length()) + kCopySlack),
        kIo);
  if (bytes.length() == 0) bytes.UnsafeAdvance(page_.body_start = kRoomForLevels);
  char* const start = bytes.mutable_data_as<char>() + bytes.length();
  char* out = start;
  for_each_value(column, [&](int64_t row) {
    const T value = get(row);
    if constexpr (kIsText) {
      const auto size = static_cast<uint32_t>(value.size());
      std::memcpy(out, &size, 4);
      out += has_length ? 4 : 0;
      copy_string(value, has_slack(value), out);
      out += size;
    } else {
      std::memcpy(out, &value, sizeof value);
      out += sizeof value;
    }
  });
  bytes.UnsafeAdvance(out - start);
}

std::string ChunkWriter::levels_of_page() const {
  std::string bytes;
  const auto append_levels = [&](const std::vector<uint32_t>& levels, uint32_t highest) {
    if (highest == 0) return;
    const int width = std::bit_width(highest);
    std::string runs;
    levels.empty() ? append_repeated_run(runs, highest, page_tally_.values, width)
                   : append_runs(runs, levels, width);
    append_little_endian(bytes, static_cast<uint32_t>(runs.size()));
    bytes += runs;
  };
  append_levels(repetition_, column_.max_repetition_level());
  append_levels(definition_, column_.max_definition_level());
  return bytes;
}

void ChunkWriter::end_page() {
  if (page_.rows == 0) return;
  if (page_tally_.values > INT32_MAX) fail(kUnsupported, "a page has over 2 billion values");
  std::string front = levels_of_page();
  if (dictionary_) {
    const uint32_t size = dictionary_->size();
    const auto width = static_cast<int>(size <= 1 ? size : std::bit_width(size - 1));
    append_runs(front += static_cast<char>(width), numbers_, width);
  } else {
    front += as_bits(numbers_);
  }
  if (front.size() <= page_.body_start) {
    page_.body_start -= front.size();
    std::ranges::copy(front, page_.bytes.mutable_data() + page_.body_start);
  } else {
    arrow::BufferBuilder whole;
    append(whole, front);
    append(whole, text_of(page_.bytes).substr(std::exchange(page_.body_start, 0)));
    page_.bytes = std::move(whole);
  }
  page_.header = {.type = PageType::DATA_PAGE,
                  .values = static_cast<int32_t>(page_tally_.values),
                  .encoding = dictionary_ ? Encoding::RLE_DICTIONARY : Encoding::PLAIN};
  page_.statistics = statistics(page_tally_);
  tally_.add(std::exchange(page_tally_, {}));
  new_pages_.push_back(&pages_.emplace_back(std::exchange(page_, EncodedPage())));
  const int64_t max_bytes = std::min(properties_.dictionary_pagesize_limit(), kMaxPageBytes);
  if (dictionary_ && std::ssize(dictionary_->page()) >= max_bytes) end_dictionary();
  definition_.clear();
  repetition_.clear();
  numbers_.clear();
  plain_bytes_ = 0;
}

void ChunkWriter::end_dictionary() {
  const auto dictionary = std::move(dictionary_);
  if (!dictionary) return;
  EncodedPage& page = dictionary_page_.emplace();
  page.header = {.type = PageType::DICTIONARY_PAGE,
                 .values = static_cast<int32_t>(dictionary->size())};
  append(page.bytes, dictionary->page());
  new_pages_.push_back(&page);
}

void ChunkWriter::end() {
  end_page();
  end_dictionary();
}

std::vector<EncodedPage*> ChunkWriter::take_new_pages() { return std::exchange(new_pages_, {}); }

int64_t ChunkWriter::held_bytes() const {
  int64_t bytes = page_.bytes.length() + 2 * std::ssize(numbers_);
  if (dictionary_) bytes += std::ssize(dictionary_->page());
  if (dictionary_page_) bytes += dictionary_page_->bytes.length();
  for (const EncodedPage& page : pages_) {
    bytes +=
        page.bytes.length() + std::ssize(page.statistics.min()) + std::ssize(page.statistics.max());
  }
  return bytes;
}

int64_t ChunkWriter::spare_bytes() const {
  const size_t lists = 4 * (definition_.capacity() + repetition_.capacity() + numbers_.capacity()) -
                       2 * numbers_.size();
  return page_.bytes.capacity() - page_.bytes.length() +
         static_cast<int64_t>(lists + (dictionary_ ? dictionary_->spare_bytes() : 0));
}

parquet::EncodedStatistics ChunkWriter::statistics(const ColumnTally& tally) const {
  parquet::EncodedStatistics encoded;
  encoded.set_null_count(tally.nulls);
  encoded.all_null_value = tally.nulls == tally.values;
  encoded.set_is_signed(column_.sort_order() == parquet::SortOrder::SIGNED);
  if (tally.lower.is_null()) return encoded;
  // Parquet asks that a bound of zero covers both zeros.
  const auto bound = [&](const Value& value, double zero) {
    const bool is_zero = is_floating(field_.type) && value.real() == 0;
    return plain_value(field_.type, column_, is_zero ? Value(zero) : value);
  };
  const Value lower = truncate_lower_bound(field_.type, tally.lower, kFooterBoundLength);
  const Value upper = truncate_upper_bound(field_.type, tally.upper, kFooterBoundLength);
  if (upper.is_null() ||
      std::cmp_greater(column_.type_length(), properties_.max_statistics_size(column_.path())))
    return encoded;
  encoded.set_min(bound(lower, -0.0)).set_max(bound(upper, 0.0));
  encoded.is_min_value_exact = lower == tally.lower;
  encoded.is_max_value_exact = upper == tally.upper;
  return encoded;
}

WrittenChunk ChunkWriter::write_to(const ChunkSink& sink) const {
  const bool has_statistics =
      properties_.statistics_enabled(column_.path()) && !is_geospatial(field_.type);
  PageWriter writer(sink);
  if (dictionary_page_) writer.write(dictionary_page_->header, text_of(dictionary_page_->bytes), 0);
  for (int64_t row = 0; const EncodedPage& page : pages_) {
    if (has_statistics) sink.bounds.AddPage(page.statistics, {});
    writer.write(page.header, text_of(page.bytes), row);
    row += page.rows;
  }
  if (has_statistics) sink.metadata.SetStatistics(statistics(tally_));
  if (const auto box = box_ ? box_->Encode() : std::nullopt) sink.metadata.SetGeoStatistics(*box);
  if (column_.physical_type() == Physical::BYTE_ARRAY)
    sink.metadata.SetSizeStatistics({.unencoded_byte_array_data_bytes = string_bytes_});
  return {writer.finish(), tally_};
}

}  // namespace nunatak
