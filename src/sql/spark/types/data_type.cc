#include "sql/spark/types/data_type.h"

#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "sql/duckdb/sql_engine.h"

namespace nunatak::spark {
namespace {

struct Plain {
  Kind kind;
  std::string_view name;
  std::string_view in_duckdb;
  std::optional<TypeId> stored;
};

constexpr Plain kPlain[] = {
    {kNull, "void", "INTEGER", TypeId::kUnknown},
    {kBoolean, "boolean", "BOOLEAN", TypeId::kBoolean},
    {kByte, "tinyint", "TINYINT"},
    {kShort, "smallint", "SMALLINT"},
    {kInt, "int", "INTEGER", TypeId::kInt},
    {kLong, "bigint", "BIGINT", TypeId::kLong},
    {kFloat, "float", "FLOAT", TypeId::kFloat},
    {kDouble, "double", "DOUBLE", TypeId::kDouble},
    {kString, "string", "VARCHAR", TypeId::kString},
    {kString, "string", "VARCHAR", TypeId::kUuid},
    {kBinary, "binary", "BLOB", TypeId::kBinary},
    {kBinary, "binary", "BLOB", TypeId::kFixed},
    {kDate, "date", "DATE", TypeId::kDate},
    {kTimestampNtz, "timestamp_ntz", "TIMESTAMP", TypeId::kTimestamp},
    {kTimestamp, "timestamp", "TIMESTAMP WITH TIME ZONE", TypeId::kTimestampTz},
    {kYearMonth, "interval", "INTEGER"},
    {kDayTime, "interval", "BIGINT"},
    {kVariant, "variant", "ICEBERG_VARIANT", TypeId::kVariant},
};

const Plain& plain(Kind kind) { return *std::ranges::find(kPlain, kind, &Plain::kind); }

std::string spelled(const DataType& type, bool is_sql) {
  const auto cased = [&](std::string_view text) {
    return is_sql ? to_upper(text) : std::string(text);
  };
  if (type.kind == kOther) return cased(type.other.to_string());
  if (type.kind == kDecimal) return cased(str("decimal({},{})", type.precision, type.scale));
  if (type.is_interval()) {
    return cased(type.first == type.last
                     ? str("interval {}", name_of(type.first))
                     : str("interval {} to {}", name_of(type.first), name_of(type.last)));
  }
  if (!type.is_nested()) return cased(plain(type.kind).name);
  std::vector<std::string> parts;
  for (const DataType& item : type.items) {
    const std::string name = type.kind == kStruct
                                 ? (is_sql ? quoted_name(type.names[parts.size()]) + ": "
                                           : type.names[parts.size()] + ":")
                                 : "";
    parts.push_back(name + spelled(item, is_sql));
  }
  return str("{}<{}>",
             cased(type.kind == kArray ? "array"
                   : type.kind == kMap ? "map"
                                       : "struct"),
             join(parts, is_sql ? ", " : ","));
}

}  // namespace

DataType DataType::decimal(int precision, int scale) {
  if (precision < 1 || precision > kMaxDigits || scale < 0 || scale > precision)
    fail(kInvalidArgument, "DECIMAL({}, {}) is invalid: a decimal has 1 to 38 digits", precision,
         scale);
  DataType type(kDecimal);
  type.precision = precision;
  type.scale = scale;
  return type;
}

DataType DataType::interval(Unit first, Unit last) {
  if (first > last || (first <= Unit::kMonth && last > Unit::kMonth))
    fail(kInvalidArgument, "an interval cannot have both {}s and {}s", name_of(first),
         name_of(last));
  DataType type(last <= Unit::kMonth ? kYearMonth : kDayTime);
  type.first = first;
  type.last = last;
  return type;
}

DataType DataType::array_of(DataType item) {
  DataType type(kArray);
  type.items.push_back(std::move(item));
  return type;
}

DataType DataType::map_of(DataType key, DataType value) {
  if (key.contains(kMap) || key.contains(kVariant))
    fail(kInvalidArgument, "a map's key cannot have the type {}", key.to_sql());
  DataType type(kMap);
  type.items = {std::move(key), std::move(value)};
  return type;
}

DataType DataType::struct_of(std::vector<std::string> names, std::vector<DataType> items) {
  DataType type(kStruct);
  type.names = std::move(names);
  type.items = std::move(items);
  return type;
}

DataType DataType::of(const Type& stored) {
  if (const auto* found = std::ranges::find(kPlain, stored.id, &Plain::stored);
      found != std::end(kPlain))
    return found->kind;
  if (stored.id == TypeId::kDecimal) return decimal(stored.precision, stored.scale);
  DataType type(stored.id == TypeId::kList  ? kArray
                : stored.id == TypeId::kMap ? kMap
                : stored.is_nested()        ? kStruct
                                            : kOther);
  if (type.kind == kOther) type.other = stored;
  for (const Field& field : stored.fields) {
    type.items.push_back(of(field.type));
    if (type.kind == kStruct) type.names.push_back(field.name);
  }
  return type;
}

bool DataType::contains(Kind sought) const {
  return kind == sought ||
         std::ranges::any_of(items, [&](const DataType& item) { return item.contains(sought); });
}

std::optional<size_t> DataType::find_field(std::string_view name) const {
  for (size_t i = 0; i < names.size(); ++i) {
    if (equals_ignoring_case(names[i], name)) return i;
  }
  return std::nullopt;
}

std::string DataType::to_string() const { return spelled(*this, false); }
std::string DataType::to_sql() const { return spelled(*this, true); }

std::string DataType::in_duckdb() const {
  switch (kind) {
    case kOther: return SqlEngine::spelling_of(other);
    case kDecimal: return str("DECIMAL({},{})", precision, scale);
    case kArray: return items[0].in_duckdb() + "[]";
    case kMap: return str("MAP({}, {})", items[0].in_duckdb(), items[1].in_duckdb());
    case kStruct: {
      std::vector<std::string> fields;
      for (const std::string& name : names) {
        if (name.empty() || find_field(name) != fields.size())
          refuse("a struct with an unnamed field, or two of one name ({})", excerpt(name));
        fields.push_back(in_quotes(name, '"') + " " + items[fields.size()].in_duckdb());
      }
      if (fields.empty()) refuse("a struct with no fields");
      return str("STRUCT({})", join(fields, ", "));
    }
    default: return std::string(plain(kind).in_duckdb);
  }
}

bool DataType::operator==(const DataType& other_type) const = default;

std::string_view name_of(Unit unit) {
  constexpr std::string_view kNames[] = {"year", "month", "day", "hour", "minute", "second"};
  return kNames[static_cast<size_t>(unit)];
}

int64_t size_of(Unit unit) {
  constexpr int64_t kSizes[] = {
      12, 1, kDayMicros, 3600 * kSecondMicros, 60 * kSecondMicros, kSecondMicros};
  return kSizes[static_cast<size_t>(unit)];
}

std::string to_upper(std::string_view ascii) {
  std::string upper(ascii);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::string quoted_text(std::string_view text) {
  return in_quotes(join(split(text, '\\'), "\\\\"), '\'');
}

std::string quoted_name(std::string_view name) {
  const bool is_word = !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, [](char c) {
    return is_letter(c) || is_digit(c) || c == '_';
  });
  return is_word ? std::string(name) : in_quotes(name, '`');
}

}  // namespace nunatak::spark
