// Avro data files, decoded straight into Arrow's builders.
#include "kernel/avro/container.h"
#include "kernel/base/text.h"
#include "kernel/types/avro_types.h"
#include "kernel/types/fit.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/formats/file_format.h"
#include "rows/formats/old_calendar.h"

namespace nunatak {
namespace {

using avro::Kind;
using avro::Node;
using ArrowType = std::shared_ptr<arrow::DataType>;

constexpr int64_t kSegmentBytes = 4 << 20;

// The type of a node's values that are not null.
const Node& value_node(const Node& node) {
  const bool lone_branch = node.kind == Kind::kUnion && node.children.size() == 1;
  return lone_branch ? node.children[0] : node.without_null();
}

// Avro's own maps have only string keys, so others are arrays of pairs.
bool is_array_of_pairs(const Node& node) {
  return node.kind == Kind::kArray && node.attribute("logicalType") == "map" &&
         node.children[0].kind == Kind::kRecord && node.children[0].children.size() == 2;
}

int id_attribute(const Node& node, std::string_view name) {
  return parse_number<int>(node.attribute(name)).value_or(SourceColumn::kNoId);
}

SourceColumns describe_fields(const Node& record, Calendar calendar);

SourceColumn describe(const Node& declared, int id, std::string name, Calendar calendar) {
  const Node& node = value_node(declared);
  SourceColumn column{id, std::move(name)};
  if (node.kind == Kind::kRecord) {
    column.nesting = TypeId::kStruct;
    column.children = describe_fields(node, calendar);
  } else if (is_array_of_pairs(node)) {
    column.nesting = TypeId::kMap;
    column.children = describe_fields(node.children[0], calendar);
  } else if (node.kind == Kind::kArray) {
    column.nesting = TypeId::kList;
    column.children.push_back(
        describe(node.children[0], id_attribute(node, "element-id"), "element", calendar));
  } else if (node.kind == Kind::kMap) {
    column.nesting = TypeId::kMap;
    column.children.emplace_back(id_attribute(node, "key-id"), "key");
    column.children.push_back(
        describe(node.children[0], id_attribute(node, "value-id"), "value", calendar));
  } else if (const std::string_view logical = node.attribute("logicalType");
             logical == "date" || logical.starts_with("timestamp-")) {
    column.calendar = calendar;
  }
  return column;
}

SourceColumns describe_fields(const Node& record, Calendar calendar) {
  SourceColumns columns;
  for (const Node& field : record.children) {
    const auto original = field.field_attributes.find("iceberg-field-name");
    columns.push_back(describe(
        field, field_id_of(field).value_or(SourceColumn::kNoId),
        original != field.field_attributes.end() ? original->second : field.field_name, calendar));
    columns.back().index = static_cast<int>(columns.size()) - 1;
  }
  return columns;
}

ArrowType long_type(const Node& node) {
  using arrow::TimeUnit;
  std::string_view logical = node.attribute("logicalType");
  const bool is_local = logical.starts_with("local-");
  if (is_local) logical.remove_prefix(6);
  const char* zone = is_local || node.attribute("adjust-to-utc") == "false" ? "" : "UTC";
  if (logical == "time-micros") return arrow::time64(TimeUnit::MICRO);
  if (logical == "timestamp-millis") return arrow::timestamp(TimeUnit::MILLI, zone);
  if (logical == "timestamp-micros") return arrow::timestamp(TimeUnit::MICRO, zone);
  if (logical == "timestamp-nanos") return arrow::timestamp(TimeUnit::NANO, zone);
  return arrow::int64();
}

// Appends one value to the builder.
using Decode = std::function<void(avro::Decoder&)>;

struct ColumnDecoder {
  std::shared_ptr<arrow::ArrayBuilder> builder;
  Decode decode;
};

// `read` takes the next value from an avro::Decoder.
template <typename Builder, typename Read>
ColumnDecoder primitive(const ArrowType& type, Read read) {
  const auto builder = std::make_shared<Builder>(type, arrow::default_memory_pool());
  return {builder, [&out = *builder, read](avro::Decoder& in) {
            const arrow::Status status = out.Append(std::invoke(read, in));
            if (!status.ok()) check(status);
          }};
}

ColumnDecoder int_decoder(std::string_view logical) {
  const auto read = &avro::Decoder::read_int;
  if (logical == "date") return primitive<arrow::Date32Builder>(arrow::date32(), read);
  if (logical != "time-millis") return primitive<arrow::Int32Builder>(arrow::int32(), read);
  return primitive<arrow::Time32Builder>(arrow::time32(arrow::TimeUnit::MILLI), read);
}

ColumnDecoder bytes_decoder(const Node& node) {
  const auto read = [&node](avro::Decoder& in) {
    return node.kind == Kind::kFixed ? in.read_fixed(node.size) : in.read_bytes();
  };
  if (node.attribute("logicalType") == "decimal") {
    const auto type = unwrap(
        arrow::Decimal128Type::Make(parse_number<int>(node.attribute("precision")).value_or(0),
                                    parse_number<int>(node.attribute("scale")).value_or(0)));
    return primitive<arrow::Decimal128Builder>(type, [read](avro::Decoder& in) {
      const Int128 unscaled = from_big_endian(read(in));
      return arrow::Decimal128(static_cast<int64_t>(unscaled >> 64),
                               static_cast<uint64_t>(unscaled));
    });
  }
  if (node.kind == Kind::kBytes) return primitive<arrow::BinaryBuilder>(arrow::binary(), read);
  return primitive<arrow::FixedSizeBinaryBuilder>(arrow::fixed_size_binary(node.size), read);
}

std::string_view read_symbol(const Node& node, avro::Decoder& in) {
  const auto index = static_cast<uint64_t>(in.read_long());
  if (index >= node.symbols.size()) avro::fail_damaged("an enum has no such symbol");
  return node.symbols[index];
}

ColumnDecoder string_decoder() {
  return primitive<arrow::StringBuilder>(arrow::utf8(), &avro::Decoder::read_bytes);
}

ColumnDecoder make_decoder(const Node& declared, const SourceColumn& column);

ColumnDecoder record_decoder(const Node& record, const SourceColumns& chosen) {
  std::vector<Decode> steps;
  for (const Node& field : record.children) {
    steps.emplace_back([&field](avro::Decoder& in) { avro::skip(field, in); });
  }
  arrow::FieldVector fields;
  std::vector<std::shared_ptr<arrow::ArrayBuilder>> builders;
  for (const SourceColumn& column : chosen) {
    ColumnDecoder child = at_place("column " + excerpt(column.name), [&] {
      return make_decoder(record.children.at(column.index), column);
    });
    fields.push_back(arrow::field(column.name, child.builder->type()));
    builders.push_back(std::move(child.builder));
    steps[column.index] = std::move(child.decode);
  }
  const auto builder = std::make_shared<arrow::StructBuilder>(
      arrow::struct_(fields), arrow::default_memory_pool(), std::move(builders));
  return {builder, [&out = *builder, steps = std::move(steps)](avro::Decoder& in) {
            check(out.Append());
            for (const Decode& step : steps) step(in);
          }};
}

ColumnDecoder list_decoder(const ColumnDecoder& element) {
  const auto builder =
      std::make_shared<arrow::ListBuilder>(arrow::default_memory_pool(), element.builder);
  return {builder, [&out = *builder, element](avro::Decoder& in) {
            check(out.Append());
            in.read_items([&] {
              const size_t before = in.remaining();
              element.decode(in);
              if (in.remaining() == before) avro::fail_damaged("an array's items take no bytes");
            });
          }};
}

ColumnDecoder map_decoder(const ColumnDecoder& key, const ColumnDecoder& value) {
  const auto builder =
      std::make_shared<arrow::MapBuilder>(arrow::default_memory_pool(), key.builder, value.builder);
  return {builder, [&out = *builder, key, value](avro::Decoder& in) {
            check(out.Append());
            in.read_items([&] {
              const size_t before = in.remaining();
              key.decode(in);
              value.decode(in);
              if (in.remaining() == before) avro::fail_damaged("a map's entries take no bytes");
            });
            if (key.builder->null_count() > 0) avro::fail_damaged("a map has a null key");
          }};
}

ColumnDecoder value_decoder(const Node& node, const SourceColumn& column) {
  using avro::Decoder;
  switch (node.kind) {
    case Kind::kNull: {
      const auto builder = std::make_shared<arrow::NullBuilder>();
      return {builder, [&out = *builder](Decoder&) { check(out.AppendNull()); }};
    }
    case Kind::kBoolean:
      return primitive<arrow::BooleanBuilder>(arrow::boolean(), &Decoder::read_boolean);
    case Kind::kInt: return int_decoder(node.attribute("logicalType"));
    case Kind::kLong: return primitive<arrow::Int64Builder>(long_type(node), &Decoder::read_long);
    case Kind::kFloat:
      return primitive<arrow::FloatBuilder>(arrow::float32(), &Decoder::read_float);
    case Kind::kDouble:
      return primitive<arrow::DoubleBuilder>(arrow::float64(), &Decoder::read_double);
    case Kind::kBytes:
    case Kind::kFixed: return bytes_decoder(node);
    case Kind::kString: return string_decoder();
    case Kind::kEnum:
      return primitive<arrow::StringBuilder>(
          arrow::utf8(), [&node](Decoder& in) { return read_symbol(node, in); });
    case Kind::kRecord: return record_decoder(node, column.children);
    case Kind::kMap:
      return map_decoder(string_decoder(), make_decoder(node.children[0], column.children.at(1)));
    case Kind::kArray: {
      const Node& item = node.children[0];
      if (!is_array_of_pairs(node)) return list_decoder(make_decoder(item, column.children.at(0)));
      return map_decoder(make_decoder(item.children[0], column.children.at(0)),
                         make_decoder(item.children[1], column.children.at(1)));
    }
    default: fail(kCorrupt, "an Avro union holds a union");
  }
}

// For a union of several plain types: numbers take the widest, and any other mix is text.
ColumnDecoder mixed_decoder(const Node& choice) {
  using enum TypeId;
  constexpr std::pair<Kind, TypeId> kPlain[] = {
      {Kind::kNull, kUnknown},  {Kind::kInt, kInt},       {Kind::kLong, kLong},
      {Kind::kFloat, kFloat},   {Kind::kDouble, kDouble}, {Kind::kBoolean, kBoolean},
      {Kind::kString, kString}, {Kind::kEnum, kString}};
  std::vector<Type> types;
  Type common = kUnknown;
  for (const Node& branch : choice.children) {
    const auto* plain = std::ranges::find(kPlain, branch.kind, &std::pair<Kind, TypeId>::first);
    if (plain == std::end(kPlain) || !branch.attribute("logicalType").empty())
      fail(kUnsupported,
           "Iceberg has no type for an Avro union of other than numbers, booleans and text");
    const Type& type = types.emplace_back(plain->second);
    if (type.id == kUnknown || type == common) continue;
    common = common.id == kUnknown                      ? type
             : !is_number(type) || !is_number(common)   ? kString
             : is_floating(type) || is_floating(common) ? kDouble
                                                        : kLong;
  }
  const std::shared_ptr builder = unwrap(arrow::MakeBuilder(to_arrow(common)));
  return {builder, [&choice, &out = *builder, types, common](avro::Decoder& in) {
            const Node& branch = choice.resolve(in);
            const auto read = [&]() -> Value {
              switch (branch.kind) {
                case Kind::kNull: return {};
                case Kind::kBoolean: return in.read_boolean();
                case Kind::kInt: return in.read_int();
                case Kind::kLong: return in.read_long();
                case Kind::kFloat: return double{in.read_float()};
                case Kind::kDouble: return in.read_double();
                default:
                  return std::string(branch.kind == Kind::kEnum ? read_symbol(branch, in)
                                                                : in.read_bytes());
              }
            };
            append_value(out, fit_value(types[&branch - choice.children.data()], read(), common));
          }};
}

ColumnDecoder make_decoder(const Node& declared, const SourceColumn& column) {
  if (value_node(declared).kind == Kind::kUnion) return mixed_decoder(declared);
  ColumnDecoder value = value_decoder(value_node(declared), column);
  if (declared.kind != Kind::kUnion) return value;
  return {value.builder, [&declared, value](avro::Decoder& in) {
            if (declared.resolve(in).kind != Kind::kNull) return value.decode(in);
            check(value.builder->AppendNull());
          }};
}

class BlockRows {
 public:
  BlockRows(const avro::ContainerReader& container, std::span<const avro::Block> blocks,
            const ReadRequest& request)
      : container_(container),
        blocks_(blocks),
        max_bytes_(request.batch_bytes),
        rows_(record_decoder(container.schema(), request.columns)) {}

  Batch next() {
    for (size_t bytes = 0;
         rows_.builder->length() < kBatchRows && bytes < max_bytes_ && has_record();
         --left_in_block_) {
      const size_t before = in_.remaining();
      rows_.decode(in_);
      bytes += before - in_.remaining();
    }
    if (rows_.builder->length() == 0) return nullptr;
    const ArrayPtr array = unwrap(rows_.builder->Finish());
    return arrow::RecordBatch::Make(arrow::schema(array->type()->fields()), array->length(),
                                    array->data()->child_data);
  }

 private:
  bool has_record() {
    for (; left_in_block_ <= 0; blocks_ = blocks_.subspan(1)) {
      if (in_.remaining() > 0) avro::fail_damaged("a block has bytes after its last record");
      if (blocks_.empty()) return false;
      block_.clear();
      container_.read_block(blocks_[0], block_);
      in_ = avro::Decoder(block_);
      left_in_block_ = blocks_[0].records;
    }
    return true;
  }

  const avro::ContainerReader& container_;
  std::span<const avro::Block> blocks_;  // Those not yet begun.
  size_t max_bytes_;
  ColumnDecoder rows_;
  std::string block_;
  avro::Decoder in_{std::string_view()};
  int64_t left_in_block_ = 0;
};

class AvroReader : public FileReader {
 public:
  explicit AvroReader(std::shared_ptr<InputFile> file)
      : input_(std::move(file)),
        fetched_(input_->prefetch({{0, input_->size()}})),
        container_(input_) {
    if (container_.schema().kind != Kind::kRecord) fail(kCorrupt, "its rows are not Avro records");
    columns_ = describe_fields(container_.schema(), declared_calendar(container_.metadata()));
    for (const avro::Block& block : container_.blocks()) {
      if (segments_.empty() || segments_.back().bytes >= kSegmentBytes) {
        segments_.push_back({.first_row = rows_});
      }
      segments_.back().blocks.push_back(block);
      segments_.back().bytes += block.size;
      rows_ += block.records;
    }
  }

  const SourceColumns& columns() const override { return columns_; }
  int64_t row_count() const override { return rows_; }
  size_t segment_count() const override { return segments_.size(); }

  RowRuns open(size_t segment, const ReadRequest& request) const override {
    if (request.only_prune) return no_rows;
    const std::vector<avro::Block>& blocks = segments_.at(segment).blocks;
    const int64_t start = blocks.front().offset;
    return
        [fetched = input_->prefetch({{start, blocks.back().offset + blocks.back().size - start}}),
         rows = std::make_shared<BlockRows>(container_, blocks, request),
         row = segments_[segment].first_row]() mutable -> RowRun {
          const Batch batch = rows->next();
          return {batch, std::exchange(row, row + (batch ? batch->num_rows() : 0))};
        };
  }

 private:
  struct Segment {
    int64_t first_row = 0;
    int64_t bytes = 0;
    std::vector<avro::Block> blocks;
  };

  std::shared_ptr<InputFile> input_;
  std::shared_ptr<void> fetched_;  // Finding the blocks takes a pass over the whole file.
  avro::ContainerReader container_;
  SourceColumns columns_;
  std::vector<Segment> segments_;
  int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<FileReader> open_avro(std::shared_ptr<InputFile> file) {
  return std::make_unique<AvroReader>(std::move(file));
}

}  // namespace nunatak
