#include "rows/load/text/json_columns.h"

#include <simdjson.h>

#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/load/text/cell_values.h"
#include "rows/load/text/quick_values.h"
#include "rows/load/text/text_chunks.h"

namespace nunatak {
namespace {

using enum TypeId;
using simdjson::ondemand::json_type;
using JsonValue = simdjson::ondemand::value;

static_assert(TextChunk::kPadding >= simdjson::SIMDJSON_PADDING);

struct Declined {};

// Fills the builder of one field.
class Filler {
 public:
  Filler(const Field& field, arrow::ArrayBuilder& builder, bool is_guess, FileSpelling& spelling,
         std::string_view key)
      : field_(field), builder_(builder), is_guess_(is_guess), spelling_(spelling, key) {
    if (field.type.id == kList)
      inner_.emplace_back(field.type.fields[0],
                          *static_cast<arrow::ListBuilder&>(builder).value_builder(), is_guess,
                          spelling, "");
    for (int i = 0; field.type.id == kStruct && i < builder.num_children(); ++i) {
      const Field& member = field.type.fields[i];
      inner_.emplace_back(member, *builder.child(i), is_guess, spelling, member.name);
      // Keys are compared as they are written, so one that needs escapes is left to the slow way.
      if (member.name.find_first_of("\"\\") == std::string::npos) places_[member.name] = i;
    }
  }

  // Gives the number of its keys.
  size_t add_object(simdjson::ondemand::object object) {
    check(static_cast<arrow::StructBuilder&>(builder_).Append());
    ++objects_;
    size_t keys = 0;
    size_t next = 0;  // Keys mostly come in the schema's order.
    for (auto member : object) {
      const std::string_view key = member.escaped_key();
      if (next == inner_.size() || inner_[next].field_.name != key ||
          places_.size() < inner_.size()) {
        const auto place = places_.find(key);
        if (place == places_.end()) throw Declined();
        next = place->second;
      }
      Filler& inner = inner_[next++];
      if (std::exchange(inner.last_object_, objects_) == objects_) throw Declined();
      inner.add(member.value());
      ++keys;
    }
    for (size_t i = 0; keys < inner_.size() && i < inner_.size(); ++i) {
      if (inner_[i].last_object_ != objects_)
        inner_[i].add_value(write_default_of(inner_[i].field_));
    }
    return keys;
  }

 private:
  void add_value(const Value& value) {
    if (value.is_null() && field_.required) throw Declined();
    append_value(builder_, value);
  }

  void add(JsonValue value) {
    const json_type kind = value.type();
    const TypeId type = field_.type.id;
    if (kind == json_type::object && type == kStruct) return void(add_object(value.get_object()));
    if (kind == json_type::array && type == kList) {
      check(static_cast<arrow::ListBuilder&>(builder_).Append());
      for (const JsonValue item : value.get_array()) inner_[0].add(item);
      return;
    }
    if (kind == json_type::null) {
      if (!value.is_null()) throw Declined();
      return add_value({});
    }
    if (kind == json_type::object || kind == json_type::array || type == kVariant ||
        field_.type.is_nested()) {
      return add_value(
          value_from_json(field_, Json::parse(value.raw_json()), is_guess_, spelling_.file()));
    }
    kind == json_type::string ? add_string(value.get_string()) : add_token(value, kind);
  }

  template <typename Builder, typename T, typename Quick>
  bool add_quickly(std::string_view text, Quick quick) {
    T cell{};
    if (!quick(Cell{text.data(), static_cast<uint32_t>(text.size()), false}, cell)) return false;
    if constexpr (std::is_same_v<T, Int128>) {
      check(static_cast<Builder&>(builder_).Append(reinterpret_cast<const uint8_t*>(&cell)));
    } else {
      check(static_cast<Builder&>(builder_).Append(cell));
    }
    return true;
  }

  void add_string(std::string_view text) {
    const Type& type = field_.type;
    if (type.id == kString) return check(static_cast<arrow::StringBuilder&>(builder_).Append(text));
    const bool is_added =
        !spelling_.has_date_format() &&
        (type.id == kDate ? add_quickly<arrow::Date32Builder, int32_t>(text, QuickDate())
                          : (type.id == kTimestamp || type.id == kTimestampTz) &&
                                add_quickly<arrow::TimestampBuilder, int64_t>(
                                    text, QuickTimestamp{is_zoned(type)}));
    if (!is_added)
      add_value(value_from_scalar(field_, text, Written::kAsJsonString, is_guess_, spelling_));
  }

  bool add_plain_number(std::string_view text) {
    const Type& type = field_.type;
    switch (type.id) {
      case kInt: return add_quickly<arrow::Int32Builder, int32_t>(text, QuickInteger<int32_t>());
      case kLong: return add_quickly<arrow::Int64Builder, int64_t>(text, QuickInteger<int64_t>());
      case kFloat: return add_quickly<arrow::FloatBuilder, float>(text, QuickReal<float>{'.'});
      case kDouble: return add_quickly<arrow::DoubleBuilder, double>(text, QuickReal<double>{'.'});
      case kDecimal:
        return add_quickly<arrow::FixedSizeBinaryBuilder, Int128>(
            text, QuickDecimal{type.scale, power_of_ten(type.precision), '.'});
      default: return false;
    }
  }

  void add_token(JsonValue value, json_type kind) {
    std::string_view text = value.raw_json_token();
    const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    if (kind == json_type::number && add_plain_number(text)) return;
    if (kind == json_type::boolean && field_.type.id == kBoolean)
      return check(static_cast<arrow::BooleanBuilder&>(builder_).Append(value.get_bool().value()));
    // These throw for a token that is not JSON.
    kind == json_type::boolean ? void(value.get_bool().value()) : void(value.get_double().value());
    add_value(value_from_scalar(field_, text, Written::kAsJsonToken, is_guess_, spelling_));
  }

  const Field& field_;
  arrow::ArrayBuilder& builder_;
  bool is_guess_;
  ColumnSpelling spelling_;
  std::vector<Filler> inner_;
  std::unordered_map<std::string_view, size_t> places_;
  int64_t objects_ = 0;
  int64_t last_object_ = 0;  // Of its parent's, that had this key.
};

}  // namespace

class JsonColumns::Parser {
 public:
  Parser(const Fields& fields, bool is_guess, FileSpelling& spelling, size_t min_keys)
      : row_{.type = Type::struct_of(fields)},
        schema_(to_arrow(fields)),
        builder_(unwrap(arrow::MakeBuilder(arrow::struct_(schema_->fields())))),
        filler_(row_, *builder_, is_guess, spelling, ""),
        min_keys_(min_keys) {}

  bool add(std::string_view row) try {
    simdjson::ondemand::document document =
        parser_.iterate(row.data(), row.size(), row.size() + simdjson::SIMDJSON_PADDING);
    return filler_.add_object(document.get_object()) >= min_keys_ && document.at_end();
  } catch (const simdjson::simdjson_error&) {
    return false;
  } catch (const Declined&) {
    return false;
  } catch (const Error& error) {
    if (!is_about_the_row(error)) throw;
    return false;
  }

  Batch take() {
    const ArrayPtr rows = unwrap(builder_->Finish());
    return arrow::RecordBatch::Make(schema_, rows->length(), rows->data()->child_data);
  }

 private:
  const Field row_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<arrow::ArrayBuilder> builder_;
  Filler filler_;
  size_t min_keys_;
  simdjson::ondemand::parser parser_;
};

JsonColumns::JsonColumns(const Fields& fields, bool is_guess, FileSpelling& spelling,
                         size_t min_keys)
    : parser_(std::make_unique<Parser>(fields, is_guess, spelling, min_keys)) {}
JsonColumns::~JsonColumns() = default;

bool JsonColumns::add(std::string_view row) { return parser_->add(row); }
Batch JsonColumns::take() { return parser_->take(); }

}  // namespace nunatak
