// ORC files, read a stripe at a time through the ORC library.
#include <orc/OrcFile.hh>

#include <mutex>

#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "rows/formats/file_format.h"
#include "rows/formats/old_calendar.h"
#include "rows/formats/orc/orc_statistics.h"
#include "rows/formats/orc/orc_vectors.h"

namespace nunatak {
namespace {

class Input : public orc::InputStream {
 public:
  explicit Input(std::shared_ptr<InputFile> file) : file_(std::move(file)) {}

  uint64_t getLength() const override { return file_->size(); }
  uint64_t getNaturalReadSize() const override { return 1 << 20; }
  const std::string& getName() const override { return file_->path(); }
  void read(void* out, uint64_t length, uint64_t offset) override {
    file_->read_into(static_cast<int64_t>(offset), static_cast<int64_t>(length), out);
  }

 private:
  std::shared_ptr<InputFile> file_;
};

// The library sets aside whatever sizes a file declares, and does not check that it got them.
class LimitedPool : public orc::MemoryPool {
 public:
  char* malloc(uint64_t size) override {
    if (size > kMaxOrcBufferBytes) {
      fail(kCorrupt, "it needs an ORC buffer past the limit of {} bytes", kMaxOrcBufferBytes);
    }
    return new char[size];
  }
  void free(char* memory) override { delete[] memory; }
};

SourceColumn describe(const orc::Type& type, std::string name, int depth) {
  if (depth > kMaxNesting) fail(kCorrupt, "its types nest past the limit of {}", kMaxNesting);
  SourceColumn column{.name = std::move(name), .index = static_cast<int>(type.getColumnId())};
  if (type.hasAttributeKey("iceberg.id")) {
    const auto id = parse_number<int>(type.getAttributeValue("iceberg.id"));
    if (!id) fail(kCorrupt, "the id of column {} is not a number", excerpt(column.name));
    column.id = *id;
  }
  std::vector<std::string> names;
  if (type.getKind() == orc::STRUCT) {
    column.nesting = TypeId::kStruct;
    for (uint64_t i = 0; i < type.getSubtypeCount(); ++i) names.push_back(type.getFieldName(i));
  } else if (type.getKind() == orc::LIST) {
    column.nesting = TypeId::kList;
    names = {"element"};
  } else if (type.getKind() == orc::MAP) {
    column.nesting = TypeId::kMap;
    names = {"key", "value"};
  }
  if (names.size() > type.getSubtypeCount()) fail(kCorrupt, "an ORC list or map lacks a type");
  for (size_t i = 0; i < names.size(); ++i) {
    column.children.push_back(describe(*type.getSubtype(i), std::move(names[i]), depth + 1));
  }
  return column;
}

// Choosing a type in ORC chooses all that is below it, and the way down to it.
void collect_leaves(const SourceColumns& columns, std::list<uint64_t>& leaves) {
  for (const SourceColumn& column : columns) {
    if (column.children.empty()) leaves.push_back(column.index);
    collect_leaves(column.children, leaves);
  }
}

bool has_index(const SourceColumns& columns, uint64_t index) {
  return std::ranges::any_of(columns, [&](const SourceColumn& column) {
    return column.index == index || has_index(column.children, index);
  });
}

// One field of a Protobuf message: a number, or bytes.
struct ProtobufField {
  uint64_t number = 0;
  std::string_view bytes;
};

ProtobufField protobuf_field(std::string_view message, uint64_t wanted) {
  const auto take_varint = [&] {
    uint64_t value = 0;
    for (int shift = 0; !message.empty() && shift < 64; shift += 7) {
      const auto byte = static_cast<uint8_t>(message[0]);
      message.remove_prefix(1);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  };
  // ORC's footer has no field of a fixed width.
  while (!message.empty()) {
    const uint64_t key = take_varint();
    ProtobufField field{take_varint()};
    if (key % 8 == 2) field.bytes = message.substr(0, field.number);
    if (key / 8 == wanted) return field;
    message.remove_prefix(field.bytes.size());
  }
  return {};
}

// The library does not tell what the footer says of it.
Calendar calendar_of(const orc::Reader& file) {
  constexpr int kFooterField = 2;
  constexpr int kCalendarField = 11;
  constexpr int kJulianGregorian = 1;
  const std::string tail = file.getSerializedFileTail();
  const uint64_t declared =
      protobuf_field(protobuf_field(tail, kFooterField).bytes, kCalendarField).number;
  const bool is_old = declared == kJulianGregorian ||
                      (declared == 0 && file.hasMetadataValue("org.apache.spark.version"));
  if (!is_old || file.getNumberOfStripes() == 0) return Calendar::kGregorian;
  return calendar_in_zone(file.getStripe(0)->getWriterTimezone());
}

ByteRange range_of(uint64_t offset, uint64_t length) {
  return {static_cast<int64_t>(offset), static_cast<int64_t>(length)};
}

class OrcReader : public FileReader {
 public:
  explicit OrcReader(std::shared_ptr<InputFile> file) : input_(std::move(file)) {
    const auto file_size = static_cast<uint64_t>(input_->size());
    orc::ReaderOptions options;
    options.setMemoryPool(pool_);
    file_ = orc::createReader(std::make_unique<Input>(input_), options);
    if (file_->getType().getKind() != orc::STRUCT) fail(kCorrupt, "its rows are not ORC structs");
    columns_ = describe(file_->getType(), "", 0).children;
    // Iceberg Java writes Gregorian days, whatever its footers say.
    if (!has_any_id(columns_)) mark_calendar(columns_, calendar_of(*file_));
    for (uint64_t i = 0, free_from = 0; i < file_->getNumberOfStripes(); ++i) {
      const auto stripe = file_->getStripe(i);
      if (stripe->getOffset() < free_from || stripe->getOffset() >= file_size ||
          stripe->getNumberOfRows() > static_cast<uint64_t>(INT64_MAX - rows_)) {
        fail(kCorrupt, "its ORC footer is damaged at stripe {}", i);
      }
      free_from = stripe->getOffset() + 1;
      first_rows_.push_back(rows_);
      rows_ += static_cast<int64_t>(stripe->getNumberOfRows());
    }
    if (static_cast<uint64_t>(rows_) != file_->getNumberOfRows()) {
      fail(kCorrupt, "its stripes have {} rows, but its footer says {}", rows_,
           file_->getNumberOfRows());
    }
    row_bytes_ = usual_row_bytes();
  }

  const SourceColumns& columns() const override { return columns_; }
  int64_t row_count() const override { return rows_; }
  size_t segment_count() const override { return first_rows_.size(); }

  RowRuns open(size_t segment, const ReadRequest& request) const override {
    int64_t row = first_rows_.at(segment);
    const auto stripe = file_->getStripe(segment);
    const int64_t end = row + static_cast<int64_t>(stripe->getNumberOfRows());
    const bool skip = can_skip(segment, *stripe, request);
    if (request.stats != nullptr) {
      request.stats->row_groups.record(skip, static_cast<int64_t>(stripe->getLength()));
    }
    if (skip || request.only_prune || row == end) return no_rows;

    const auto fetched = prefetch(*stripe, request.columns);
    std::list<uint64_t> leaves;
    collect_leaves(request.columns, leaves);
    orc::RowReaderOptions options;
    // In this zone, a timestamp is the clock time that its writer saw.
    options.range(stripe->getOffset(), 1).includeTypes(leaves).setTimezoneName("GMT");
    const std::shared_ptr<orc::RowReader> reader = file_->createRowReader(options);
    const auto batch_rows = std::clamp<uint64_t>(request.batch_bytes / row_bytes_, 1, kBatchRows);
    const std::shared_ptr<orc::ColumnVectorBatch> vector =
        reader->createRowBatch(std::min(batch_rows, stripe->getNumberOfRows()));
    return [this, &request, segment, row, end, fetched, reader, vector,
            root = SourceColumn{.children = request.columns}]() mutable -> RowRun {
      if (row == end) return {};
      if (row > end || !reader->next(*vector))
        fail(kCorrupt, "ORC stripe {} lacks the rows that it declares", segment);
      const ArrayPtr rows = from_orc(*vector, root, *file_, request.wanted);
      return {arrow::RecordBatch::Make(arrow::schema(rows->type()->fields()), rows->length(),
                                       rows->data()->child_data),
              std::exchange(row, row + rows->length())};
    };
  }

 private:
  void mark_calendar(SourceColumns& columns, Calendar calendar) const {
    if (calendar == Calendar::kGregorian) return;
    for (SourceColumn& column : columns) {
      const orc::TypeKind kind = file_->getType().getTypeByColumnId(column.index)->getKind();
      if (kind == orc::DATE || kind == orc::TIMESTAMP) column.calendar = calendar;
      if (kind == orc::TIMESTAMP_INSTANT) column.calendar = Calendar::kOld;
      mark_calendar(column.children, calendar);
    }
  }

  // The stripe's footer says where the streams of each column are.
  std::shared_ptr<void> prefetch(const orc::StripeInformation& stripe,
                                 const SourceColumns& columns) const {
    if (!input_->is_remote()) return nullptr;
    const uint64_t data_end = stripe.getOffset() + stripe.getIndexLength() + stripe.getDataLength();
    std::vector<ByteRange> wanted{range_of(data_end, stripe.getFooterLength())};
    const auto footer = input_->prefetch(wanted);
    for (uint64_t i = 0; i < stripe.getNumberOfStreams(); ++i) {
      const auto stream = stripe.getStreamInformation(i);
      if (stream->getOffset() >= stripe.getOffset() + stripe.getIndexLength() &&
          has_index(columns, stream->getColumnId())) {
        wanted.push_back(range_of(stream->getOffset(), stream->getLength()));
      }
    }
    return input_->prefetch(wanted);
  }

  // Fewer rows where they are wide.
  uint64_t usual_row_bytes() const {
    const auto statistics = file_->getStatistics();
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < statistics->getNumberOfColumns(); ++i) {
      const orc::ColumnStatistics* column = statistics->getColumnStatistics(i);
      const auto* text = dynamic_cast<const orc::StringColumnStatistics*>(column);
      const auto* binary = dynamic_cast<const orc::BinaryColumnStatistics*>(column);
      bytes += 8 * column->getNumberOfValues();
      if (text != nullptr && text->hasTotalLength()) bytes += text->getTotalLength();
      if (binary != nullptr && binary->hasTotalLength()) bytes += binary->getTotalLength();
    }
    return std::max<uint64_t>(bytes / std::max<int64_t>(rows_, 1), 1);
  }

  bool can_skip(size_t index, const orc::StripeInformation& stripe,
                const ReadRequest& request) const {
    if (request.filter.is_true()) return false;
    std::unique_ptr<orc::StripeStatistics> statistics;
    {
      const std::lock_guard lock(statistics_mutex_);  // The library loads them on first use.
      if (file_->getNumberOfStripeStatistics() != segment_count()) return false;
      statistics = file_->getStripeStatistics(index, false);
    }
    return Match::kNone == evaluate(request.filter, [&](const Condition& condition) {
             const SourceColumn* column = find_column(request.columns, condition.field_id);
             if (column == nullptr) return Match::kSome;
             const orc::Type& stored = *file_->getType().getTypeByColumnId(column->index);
             return judge(condition,
                          stripe_column_stats(*file_, stripe, *statistics, stored, condition.type));
           });
  }

  std::shared_ptr<InputFile> input_;
  LimitedPool pool_;
  std::unique_ptr<orc::Reader> file_;
  mutable std::mutex statistics_mutex_;
  SourceColumns columns_;
  std::vector<int64_t> first_rows_;  // Of each stripe.
  int64_t rows_ = 0;
  uint64_t row_bytes_ = 1;
};

}  // namespace

std::unique_ptr<FileReader> open_orc(std::shared_ptr<InputFile> file) {
  return std::make_unique<OrcReader>(std::move(file));
}

}  // namespace nunatak
