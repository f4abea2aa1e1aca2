#include "kernel/types/variant/variant_builder.h"

#include <algorithm>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum TypeId;
using Code = VariantCode;

constexpr size_t kLongestShortString = 63;

void append_header(std::string& out, VariantBasic basic, size_t header) {
  out += static_cast<char>(header << 2 | static_cast<unsigned>(basic));
}

void append_code(std::string& out, Code code) {
  append_header(out, VariantBasic::kPrimitive, static_cast<unsigned>(code));
}

void append_low_bytes(std::string& out, Int128 number, size_t bytes) {
  out.append(reinterpret_cast<const char*>(&number), bytes);
}

size_t width_for(size_t most) { return (std::bit_width(most | 1) + 7) / 8; }

void append_bytes(std::string& out, bool is_text, std::string_view bytes) {
  check_variant_size(bytes.size(), kInvalidArgument);
  if (is_text && bytes.size() <= kLongestShortString) {
    append_header(out, VariantBasic::kShortString, bytes.size());
  } else {
    append_code(out, is_text ? Code::kString : Code::kBinary);
    append_low_bytes(out, bytes.size(), 4);
  }
  out += bytes;
}

void append_decimal(std::string& out, const Type& type, Int128 unscaled) {
  const int digits = std::max(type.precision, type.scale);
  append_code(out, digits <= 9    ? Code::kDecimal4
                   : digits <= 18 ? Code::kDecimal8
                                  : Code::kDecimal16);
  out += static_cast<char>(type.scale);
  append_low_bytes(out, unscaled, digits <= 9 ? 4 : digits <= 18 ? 8 : 16);
}

Code temporal_code(const Type& type) {
  if (!is_timestamp(type)) return type.id == kDate ? Code::kDate : Code::kTime;
  if (is_nanoseconds(type)) return is_zoned(type) ? Code::kTimestampTzNs : Code::kTimestampNs;
  return is_zoned(type) ? Code::kTimestampTz : Code::kTimestamp;
}

}  // namespace

void append_variant_integer(std::string& out, int64_t number, int bytes) {
  constexpr Code kCodes[] = {Code::kInt8, Code::kInt16, Code::kInt32, Code::kInt64};
  append_code(out, kCodes[std::countr_zero(static_cast<unsigned>(bytes))]);
  append_low_bytes(out, number, bytes);
}

void append_variant_primitive(std::string& out, const Type& type, const Value& value) {
  if (value.is_null()) return append_code(out, Code::kNull);
  switch (type.id) {
    case kBoolean: return append_code(out, value.boolean() ? Code::kTrue : Code::kFalse);
    case kInt:
    case kLong: {
      const int64_t number = value.integer();
      const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
      const auto bytes = std::bit_ceil(width_for(magnitude << 1));
      return append_variant_integer(out, number, static_cast<int>(bytes));
    }
    case kDecimal: return append_decimal(out, type, value.unscaled());
    case kString:
    case kFixed:
    case kBinary: return append_bytes(out, type.id == kString, value.bytes());
    case kGeometry:
    case kGeography: return append_bytes(out, true, format_value(type, value));
    case kFloat: append_code(out, Code::kFloat); break;
    case kDouble: append_code(out, Code::kDouble); break;
    case kUuid: append_code(out, Code::kUuid); break;
    default: append_code(out, temporal_code(type));
  }
  out += encode_bound(type, value);
}

void VariantContainer::end_item(std::string_view key, uint32_t key_id) {
  check_variant_size(out_.size(), kInvalidArgument);
  items_.push_back({key, key_id, size_});
  size_ = out_.size() - start_;
}

void VariantContainer::close_object() {
  std::ranges::sort(items_, {}, &Item::key);
  if (const auto twice = std::ranges::adjacent_find(items_, {}, &Item::key);
      twice != items_.end()) {
    fail(kInvalidArgument, "the key {} is given twice", excerpt(twice->key));
  }
  close(true);
}

void VariantContainer::close(bool is_object) {
  uint32_t highest_id = 0;
  for (const Item& item : items_) highest_id = std::max(highest_id, item.key_id);
  const size_t id_width = is_object ? width_for(highest_id) : 0;
  const size_t offset_width = width_for(size_);
  const size_t is_large = items_.size() > UINT8_MAX;
  std::string head;
  append_header(
      head, is_object ? VariantBasic::kObject : VariantBasic::kArray,
      (is_object ? is_large << 4 | (id_width - 1) << 2 : is_large << 2) | (offset_width - 1));
  append_low_bytes(head, items_.size(), is_large ? 4 : 1);
  for (const Item& item : items_) append_low_bytes(head, item.key_id, id_width);
  for (const Item& item : items_) append_low_bytes(head, item.offset, offset_width);
  append_low_bytes(head, size_, offset_width);
  out_.insert(start_, head);
}

void VariantBuilder::descend(const std::function<void(size_t)>& add_item, size_t index) {
  if (++depth_ > kMaxVariantNesting) {
    fail(kInvalidArgument, "a variant nests past the limit of {} levels", kMaxVariantNesting);
  }
  add_item(index);
  --depth_;
}

void VariantBuilder::add_array(size_t size, const std::function<void(size_t)>& add_item) {
  VariantContainer array(value_);
  for (size_t i = 0; i < size; ++i) {
    descend(add_item, i);
    array.end_item();
  }
  array.close_array();
}

void VariantBuilder::add_object(size_t size, const std::function<std::string(size_t)>& key_of,
                                const std::function<void(size_t)>& add_item) {
  VariantContainer object(value_);
  for (size_t i = 0; i < size; ++i) {
    const auto& [key, id] = *key_ids_.try_emplace(key_of(i), key_ids_.size()).first;
    descend(add_item, i);
    object.end_item(key, id);
  }
  object.close_object();
}

void VariantBuilder::add(const Type& type, const Value& value) {
  if (!value.is<Value::List>()) return append_variant_primitive(value_, type, value);
  const Value::List& items = value.list();
  const auto add_item = [&](size_t i) { add(type.fields[i % type.fields.size()].type, items[i]); };
  switch (type.id) {
    case kVariant: return add_variant(items.at(0).bytes(), items.at(1).bytes());
    case kList: return add_array(items.size(), add_item);
    case kStruct:
      return add_object(items.size(), [&](size_t i) { return type.fields[i].name; }, add_item);
    default:
      add_object(
          items.size() / 2,
          [&](size_t i) { return format_value(type.fields[0].type, items[2 * i]); },
          [&](size_t i) { add_item(2 * i + 1); });
  }
}

void VariantBuilder::add_number(std::string_view text) {
  if (const auto whole = parse_number<int64_t>(text)) return add(kLong, *whole);
  if (text.find_first_of("eE") == text.npos) {
    const size_t point = text.find('.');
    const size_t scale = point == text.npos ? 0 : text.size() - point - 1;
    const auto first = text.begin() + std::min(text.find_first_of("123456789"), text.size());
    const auto digits = std::max<size_t>(std::count_if(first, text.end(), is_digit), 1);
    if (digits <= 38 && scale <= 38) {
      const Type type = Type::decimal(static_cast<int>(digits), static_cast<int>(scale));
      return add(type, parse_scaled(text, type.scale).value().floor);
    }
  }
  const auto real = parse_number<double>(text);
  if (!real) fail(kInvalidArgument, "{} is outside the range of a double", excerpt(text));
  add(kDouble, *real);
}

void VariantBuilder::add(const Json& json) {
  switch (json.kind()) {
    case Json::Kind::kNull: return add(kUnknown, {});
    case Json::Kind::kBoolean: return add(kBoolean, json.boolean());
    case Json::Kind::kNumber: return add_number(json.text());
    case Json::Kind::kString: return append_bytes(value_, true, json.text());
    case Json::Kind::kArray:
      return add_array(json.items().size(), [&](size_t i) { add(json.items()[i]); });
    case Json::Kind::kObject:
      add_object(
          json.members().size(), [&](size_t i) { return json.members()[i].key(); },
          [&](size_t i) { add(json.members()[i]); });
  }
}

void VariantBuilder::add_variant(std::string_view metadata, std::string_view value) {
  const VariantKeys keys(metadata);
  const VariantView view(keys, value);
  view.validate();
  add_valid(view);
}

void VariantBuilder::add_valid(const VariantView& view) {
  const auto add_item = [&](size_t i) { add_valid(view.item(i)); };
  if (view.is_array()) {
    add_array(view.size(), add_item);
  } else if (view.is_object()) {
    add_object(view.size(), [&](size_t i) { return std::string(view.key(i)); }, add_item);
  } else {
    value_ += view.bytes();
  }
}

Value VariantBuilder::finish() {
  std::vector<std::string_view> keys(key_ids_.size());
  size_t key_bytes = 0;
  for (const auto& [key, id] : key_ids_) {
    keys[id] = key;
    key_bytes += key.size();
  }
  check_variant_size(std::max(key_bytes + 4 * keys.size(), value_.size()), kInvalidArgument);
  const size_t width = width_for(std::max(key_bytes, keys.size()));
  std::string metadata(1, static_cast<char>((width - 1) << 6 | 1));
  append_low_bytes(metadata, keys.size(), width);
  size_t offset = 0;
  append_low_bytes(metadata, offset, width);
  for (const std::string_view key : keys) append_low_bytes(metadata, offset += key.size(), width);
  for (const std::string_view key : keys) metadata += key;
  Value::List parts;
  parts.emplace_back(std::move(metadata));
  parts.emplace_back(std::move(value_));
  return Value(std::move(parts));
}

Value parse_variant(std::string_view json) {
  VariantBuilder builder;
  builder.add(Json::parse(json));
  return builder.finish();
}

}  // namespace nunatak
