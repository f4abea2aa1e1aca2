#include "kernel/types/avro_types.h"

#include <map>

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "kernel/types/variant/variant.h"

namespace nunatak {
namespace {

using enum TypeId;

bool is_avro_map(const Type& map) { return map.fields[0].type.id == kString; }

class SchemaWriter {
 public:
  std::string write(const Fields& fields, std::string_view name) {
    write_record(fields, name);
    return out_.take();
  }

 private:
  void write_record(const Fields& fields, std::string_view name) {
    out_.begin_object().member("type", "record").member("name", name).key("fields").begin_array();
    std::set<std::string> taken;
    for (const Field& field : fields) {
      std::string avro_name = sanitize_name(field.name);
      while (!taken.insert(avro_name).second) avro_name += '_';
      out_.begin_object().member("name", avro_name).key("type");
      write_field_type(field);
      if (!field.required) out_.key("default").raw("null");
      if (avro_name != field.name) out_.member("iceberg-field-name", field.name);
      out_.member("field-id", field.id).end_object();
    }
    out_.end_array().end_object();
  }

  void write_field_type(const Field& field) {
    if (field.required || field.type.id == kUnknown) return write_type(field.type, field.id);
    out_.begin_array().value("null");
    write_type(field.type, field.id);
    out_.end_array();
  }

  void write_type(const Type& type, int id) {
    if (type.id == kStruct) return write_record(type.fields, str("r{}", id));
    if (type.id == kVariant) return write_variant(id);
    if (!type.is_nested()) return write_primitive(type);
    const Field& first = type.fields.front();
    const Field& last = type.fields.back();
    out_.begin_object();
    if (type.id == kList) {
      out_.member("type", "array").member("element-id", first.id).key("items");
      write_field_type(first);
    } else if (is_avro_map(type)) {
      out_.member("type", "map").member("key-id", first.id).member("value-id", last.id);
      out_.key("values");
      write_field_type(last);
    } else {
      out_.member("type", "array").member("logicalType", "map").key("items");
      write_record(type.fields, str("k{}_v{}", first.id, last.id));
    }
    out_.end_object();
  }

  void write_variant(int id) {
    out_.begin_object().member("type", "record").member("name", str("r{}", id));
    out_.member("logicalType", "variant").key("fields").begin_array();
    for (const Field& part : variant_parts()) {
      out_.begin_object().member("name", part.name).member("type", "bytes").end_object();
    }
    out_.end_array().end_object();
  }

  void write_primitive(const Type& type) {
    const auto logical = [&](std::string_view base, std::string_view name) {
      out_.begin_object().member("type", base).member("logicalType", name);
      if (is_timestamp(type)) out_.member("adjust-to-utc", is_zoned(type));
      out_.end_object();
    };
    switch (type.id) {
      case kDate: return logical("int", "date");
      case kTime: return logical("long", "time-micros");
      case kTimestamp:
      case kTimestampTz: return logical("long", "timestamp-micros");
      case kTimestampNs:
      case kTimestampTzNs: return logical("long", "timestamp-nanos");
      case kUuid: return write_fixed(type, "uuid_fixed");
      case kFixed: return write_fixed(type, str("fixed_{}", type.length));
      case kDecimal: return write_fixed(type, str("decimal_{}_{}", type.precision, type.scale));
      case kUnknown: out_.value("null"); return;
      case kBinary:
      case kGeometry:
      case kGeography: out_.value("bytes"); return;
      default: out_.value(type.to_string());
    }
  }

  // Avro allows one definition of a name. Java refers to it after that, which PyIceberg cannot
  // read.
  void write_fixed(const Type& type, std::string name) {
    if (const int repeats = definitions_[name]++; repeats > 0) name += str("_n{}", repeats);
    out_.begin_object().member("type", "fixed").member("name", name);
    out_.member("size", type.id == kDecimal ? decimal_bytes(type.precision) : type.length);
    if (type.id == kUuid) out_.member("logicalType", "uuid");
    if (type.id == kDecimal) {
      out_.member("logicalType", "decimal").member("precision", type.precision);
      out_.member("scale", type.scale);
    }
    out_.end_object();
  }

  JsonWriter out_;
  std::map<std::string, int> definitions_;
};

void encode_nested(std::string& out, const Type& type, const Value::List& items) {
  const size_t width = type.fields.size();
  if (type.id != kStruct && !items.empty()) avro::write_long(out, std::ssize(items) / width);
  for (size_t i = 0; i < items.size(); ++i) encode_avro(out, type.fields[i % width], items[i]);
  if (type.id != kStruct) avro::write_long(out, 0);
}

// Truncating a negative decimal can give it more digits than its type has.
void encode_decimal(std::string& out, const Type& type, const Value& value) {
  const std::string bytes = to_big_endian(value.unscaled(), decimal_bytes(type.precision));
  if (from_big_endian(bytes) != value.unscaled()) {
    fail(kInvalidArgument, "{} does not fit a {}", format_value(type, value), type.to_string());
  }
  out += bytes;
}

Value decode_bytes(const avro::Node& node, std::string_view bytes) {
  const std::string_view logical = node.attribute("logicalType");
  if (logical == "decimal") return from_big_endian(bytes);
  if (logical == "uuid" && node.kind == avro::Kind::kString) {
    if (auto uuid = parse_value(kUuid, bytes)) return std::move(*uuid);
  }
  return std::string(bytes);
}

class ValueDecoder {
 public:
  ValueDecoder(avro::Decoder& decoder, size_t max_values)
      : decoder_(decoder), max_values_(max_values) {}

  Value decode(const avro::Node& written) {
    if (++values_ > max_values_) {
      fail(kCorrupt, "an Avro value is past the limit of {} parts", max_values_);
    }
    const avro::Node& node = written.resolve(decoder_);
    Value::List items;
    switch (node.kind) {
      case avro::Kind::kUnion:  // No union holds another.
      case avro::Kind::kNull: return {};
      case avro::Kind::kBoolean: return decoder_.read_boolean();
      case avro::Kind::kInt:
      case avro::Kind::kEnum: return decoder_.read_int();
      case avro::Kind::kLong: return decoder_.read_long();
      case avro::Kind::kFloat: return double{decoder_.read_float()};
      case avro::Kind::kDouble: return decoder_.read_double();
      case avro::Kind::kFixed: return decode_bytes(node, decoder_.read_fixed(node.size));
      case avro::Kind::kBytes:
      case avro::Kind::kString: return decode_bytes(node, decoder_.read_bytes());
      case avro::Kind::kRecord:
        items.reserve(node.children.size());
        for (const avro::Node& field : node.children) items.push_back(decode(field));
        break;
      case avro::Kind::kArray:
      case avro::Kind::kMap:
        decoder_.read_items([&] {
          const size_t before = decoder_.remaining();
          if (node.kind == avro::Kind::kMap) items.emplace_back(std::string(decoder_.read_bytes()));
          items.push_back(decode(node.children[0]));
          if (decoder_.remaining() == before) avro::fail_damaged("an array's items take no bytes");
        });
    }
    return Value(std::move(items));
  }

 private:
  avro::Decoder& decoder_;
  size_t max_values_;
  size_t values_ = 0;
};

}  // namespace

std::string to_avro_schema(const Fields& fields, std::string_view record_name) {
  return SchemaWriter().write(fields, record_name);
}

std::string sanitize_name(std::string_view name) {
  std::string result = !name.empty() && is_digit(name[0]) ? "_" : "";
  while (!name.empty()) {
    const char first = name[0];
    const auto code_point = static_cast<uint32_t>(take_code_point(name));
    const bool plain = is_letter(first) || is_digit(first) || first == '_';
    result += plain ? std::string(1, first) : str("_x{:X}", code_point);
  }
  return result;
}

void encode_avro(std::string& out, const Field& field, const Value& value) {
  if (field.type.id == kUnknown) return;
  if (!field.required) avro::write_long(out, value.is_null() ? 0 : 1);
  if (!value.is_null()) return encode_avro(out, field.type, value);
  if (field.required) fail(kInvalidArgument, "the required field {} is null", excerpt(field.name));
}

void encode_avro(std::string& out, const Type& type, const Value& value) {
  switch (type.id) {
    case kBoolean:
    case kFloat:
    case kDouble:
    case kUuid:
    case kFixed: out += encode_bound(type, value); return;
    case kDecimal: return encode_decimal(out, type, value);
    case kString:
    case kBinary: return avro::write_bytes(out, value.bytes());
    default:
      if (type.is_nested()) return encode_nested(out, type, value.list());
      avro::write_long(out, value.integer());
  }
}

std::optional<int> field_id_of(const avro::Node& record_field) {
  const auto found = record_field.field_attributes.find("field-id");
  if (found == record_field.field_attributes.end()) return std::nullopt;
  return parse_number<int>(found->second);
}

Value decode_avro(const avro::Node& node, avro::Decoder& decoder, size_t max_values) {
  return ValueDecoder(decoder, max_values).decode(node);
}

}  // namespace nunatak
