#include "sql/spark/types/coercion.h"

#include "kernel/base/text.h"

namespace nunatak::spark {
namespace {

DataType wider_number(const DataType& a, const DataType& b) {
  if (a.is_floating() || b.is_floating()) return kDouble;
  if (a.is_integral() && b.is_integral()) return std::max(a.kind, b.kind);
  const DataType x = as_decimal(a);
  const DataType y = as_decimal(b);
  const int whole = std::max(x.precision - x.scale, y.precision - y.scale);
  const int scale = std::min(std::max(x.scale, y.scale), kMaxDigits - whole);
  return DataType::decimal(whole + scale, scale);
}

std::optional<DataType> wider_than_text(const DataType& other) {
  if (other.is_numeric()) return other.is_integral() ? kLong : kDouble;
  if (other.is_datetime() || other.kind == kBoolean || other.kind == kBinary) return other;
  return std::nullopt;
}

bool items_allow(const DataType& from, const DataType& to,
                 bool (*allows)(const DataType&, const DataType&)) {
  return from.kind == to.kind && std::ranges::equal(from.items, to.items, allows);
}

}  // namespace

std::optional<DataType> wider_type(const DataType& a, const DataType& b, bool widens_text) {
  if (a == b || b.kind == kNull) return a;
  if (a.kind == kNull) return b;
  if (a.is_numeric() && b.is_numeric()) return wider_number(a, b);
  if (a.is_datetime() && b.is_datetime()) return std::max(a.kind, b.kind);
  if (widens_text && (a.kind == kString || b.kind == kString))
    return wider_than_text(a.kind == kString ? b : a);
  if (a.kind != b.kind) return std::nullopt;
  if (a.is_interval())
    return DataType::interval(std::min(a.first, b.first), std::max(a.last, b.last));
  if (!a.is_nested() || !std::ranges::equal(a.names, b.names, equals_ignoring_case))
    return std::nullopt;
  DataType both = a;
  for (size_t i = 0; i < a.items.size(); ++i) {
    const bool is_key = a.kind == kMap && i == 0;
    const auto item = wider_type(a.items[i], b.items[i], widens_text && !is_key);
    if (!item) return std::nullopt;
    both.items[i] = *item;
  }
  return both;
}

DataType common_type(const std::vector<DataType>& types, std::string_view what, bool widens_text) {
  DataType common;
  for (const DataType& type : types) {
    const auto both = wider_type(common, type, widens_text);
    if (!both)
      fail(kInvalidArgument, "{} cannot mix {} and {}", what, common.to_sql(), type.to_sql());
    common = *both;
  }
  return common;
}

bool can_cast(const DataType& from, const DataType& to) {
  if (from == to || from.kind == kNull || to.kind == kString) return true;
  if (from.kind == kVariant) return !to.is_interval();
  if (to.kind == kVariant)
    return !from.contains(kStruct) && !from.contains(kMap) && !from.is_interval();
  if (from.is_nested() || to.is_nested()) return items_allow(from, to, can_cast);
  if (from.kind == kString) return to.kind != kNull;
  const auto is_exact = [](const DataType& type) {
    return type.is_numeric() && !type.is_floating();
  };
  if (from.is_interval()) return from.kind == to.kind || is_exact(to);
  if (to.is_interval()) return is_exact(from);
  if (from.is_numeric()) return to.is_numeric() || to.kind == kBoolean || to.kind == kTimestamp;
  if (to.is_numeric()) return from.kind == kBoolean || from.kind == kTimestamp;
  return from.is_datetime() && to.is_datetime();
}

bool can_assign(const DataType& from, const DataType& to) {
  if (from == to || from.kind == kNull) return true;
  if (from.is_nested() || to.is_nested()) return items_allow(from, to, can_assign);
  return to.kind == kString || (from.is_numeric() && to.is_numeric()) ||
         (from.is_datetime() && to.is_datetime());
}

bool is_orderable(const DataType& type) { return !type.contains(kMap) && !type.contains(kVariant); }

DataType as_decimal(const DataType& type) {
  if (type.kind == kDecimal) return type;
  return DataType::decimal(type.kind == kByte    ? 3
                           : type.kind == kShort ? 5
                           : type.kind == kInt   ? 10
                                                 : 20,
                           0);
}

DataType decimal_result(char op, const DataType& a, const DataType& b) {
  constexpr int kMinScale = 6;
  int whole = 0;
  int scale = std::max(a.scale, b.scale);
  const int a_whole = a.precision - a.scale;
  const int b_whole = b.precision - b.scale;
  if (op == '*') {
    whole = a_whole + b_whole + 1;
    scale = a.scale + b.scale;
  } else if (op == '/') {
    whole = a_whole + b.scale;
    scale = std::max(kMinScale, a.scale + b.precision + 1);
  } else {
    whole = op == '%' ? std::min(a_whole, b_whole) : std::max(a_whole, b_whole) + 1;
  }
  if (whole + scale <= kMaxDigits) return DataType::decimal(whole + scale, scale);
  return DataType::decimal(kMaxDigits, std::max(kMaxDigits - whole, std::min(scale, kMinScale)));
}

DataType bounded_decimal(int precision, int scale) {
  return DataType::decimal(std::min(precision, kMaxDigits), std::min(scale, kMaxDigits));
}

}  // namespace nunatak::spark
