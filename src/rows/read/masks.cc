#include "rows/read/masks.h"

#include <arrow/builder.h>

#include <algorithm>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/calendar.h"
#include "kernel/types/traits.h"
#include "kernel/types/values.h"
#include "remote/http/digests.h"
#include "rows/arrow/cells.h"

namespace nunatak {
namespace {

using Action = ColumnMask::Action;
using Mask = std::function<Value(const Value&)>;

constexpr size_t kShown = 4;

// All but the code points from `first` to before `end`.
std::string hidden(std::string_view text, size_t first, size_t end) {
  std::string out;
  for (size_t at = 0; !text.empty(); ++at) {
    const char32_t c = take_code_point(text);
    const bool stays =
        (at >= first && at < end) || std::ranges::count(std::u32string_view(U"(),.-@"), c) > 0;
    append_code_point(out, stays ? c : c >= U'0' && c <= U'9' ? U'n' : U'x');
  }
  return out;
}

Value fixed_value(const Type& type) {
  using enum TypeId;
  if (is_integer(type) || is_temporal(type)) return 0;
  if (is_floating(type)) return 0.0;
  Value::List fields;
  switch (type.id) {
    case kBoolean: return false;
    case kDecimal: return Int128{0};
    case kString: return "XXXXXXXX";
    case kUuid: return std::string(16, '\0');
    case kFixed: return std::string(type.length, '\0');
    case kBinary: return "";
    case kVariant: return Value({std::string("\1\0\0", 3), std::string("\2\0\0", 3)});  // {}
    case kStruct:
      for (const Field& field : type.fields) fields.push_back(fixed_value(field.type));
      [[fallthrough]];
    case kList:
    case kMap: return Value(std::move(fields));
    default: fail(kUnsupported, "a {} has no fixed value", type.to_string());
  }
}

Value start_of_period(const Type& type, int64_t ticks, bool is_year) {
  const int64_t per_day = ticks_per_day(type);
  const CivilDate date = civil_from_days(floor_div(ticks, per_day));
  int64_t start = 0;
  if (__builtin_mul_overflow(days_from_civil({date.year, is_year ? 1 : date.month, 1}), per_day,
                             &start))
    fail(kUnsupported, "a masked time is too early for a {}", type.to_string());
  return start;
}

Value hashed(TypeId type, const Value& value, std::string bytes) {
  if (type == TypeId::kInt) {
    append_little_endian(bytes, static_cast<int32_t>(value.integer()));
    return load_little_endian<int32_t>(sha256(bytes).data());
  }
  if (type == TypeId::kLong) {
    append_little_endian(bytes, value.integer());
    return load_little_endian<int64_t>(sha256(bytes).data());
  }
  std::string digest = sha256(bytes + value.bytes());
  return type == TypeId::kString ? to_lower(to_hex(digest)) : digest;
}

// For values other than null. Empty if the type cannot take the action.
Mask mask_of_values(Action action, const Type& type, const std::string& salt) {
  if (action == Action::kYear || action == Action::kMonth) {
    if (!is_date_or_timestamp(type)) return {};
    return [=](const Value& value) {
      return start_of_period(type, value.integer(), action == Action::kYear);
    };
  }
  if (action == Action::kHash || action == Action::kSaltedHash) {
    if (!is_integer(type) && type.id != TypeId::kString && type.id != TypeId::kBinary) return {};
    return [id = type.id, salt = action == Action::kHash ? "" : salt](const Value& value) {
      return hashed(id, value, salt);
    };
  }
  if (type.id != TypeId::kString) return {};
  return [action](const Value& value) -> Value {
    if (action != Action::kShowLastFour)
      return hidden(value.bytes(), 0, action == Action::kShowFirstFour ? kShown : 0);
    const size_t length = count_code_points(value.bytes());
    return hidden(value.bytes(), length - std::min(length, kShown), length);
  };
}

Mask mask_of_field(Action action, const Field& field, const std::string& salt) {
  if (action == Action::kFixedValue)
    return [fixed = fixed_value(field.type)](const Value&) { return fixed; };
  if (action == Action::kNull && !field.required) return [](const Value&) { return Value(); };
  const Mask mask = action == Action::kNull ? Mask() : mask_of_values(action, field.type, salt);
  if (!mask) fail(kUnsupported, "the column {} cannot take its mask", excerpt(field.name));
  return [mask](const Value& value) { return value.is_null() ? value : mask(value); };
}

// Empty if nothing at or below the field is masked.
Mask mask_within(const Field& field, const std::vector<ColumnMask>& masks,
                 const std::string& salt) {
  if (const auto own = std::ranges::find(masks, field.id, &ColumnMask::field_id);
      own != masks.end())
    return mask_of_field(own->action, field, salt);
  std::vector<Mask> parts;
  for (const Field& child : field.type.fields) parts.push_back(mask_within(child, masks, salt));
  if (std::ranges::all_of(parts, [](const Mask& part) { return !part; })) return {};
  // The items of a struct, a list and a map all take their fields in turn.
  return [parts](const Value& value) {
    if (value.is_null()) return value;
    Value::List items = value.list();
    for (size_t i = 0; i < items.size(); ++i) {
      if (const Mask& part = parts[i % parts.size()]) items[i] = part(items[i]);
    }
    return Value(std::move(items));
  };
}

}  // namespace

std::function<Batch(const Batch&)> masking(const Fields& fields,
                                           const std::vector<ColumnMask>& masks,
                                           const std::string& salt) {
  std::vector<Mask> by_column;
  for (const Field& field : fields) by_column.push_back(mask_within(field, masks, salt));
  return [by_column = std::move(by_column)](const Batch& batch) {
    arrow::ArrayVector columns = batch->columns();
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!by_column[i]) continue;
      const auto builder = unwrap(arrow::MakeBuilder(columns[i]->type()));
      for (int64_t row = 0; row < batch->num_rows(); ++row)
        append_value(*builder, by_column[i](value_at(*columns[i], row)));
      columns[i] = unwrap(builder->Finish());
    }
    return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
  };
}

}  // namespace nunatak
