// Spark's types, and how each is held in DuckDB and in a Value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/base/error.h"
#include "nunatak/schema.h"

namespace nunatak::spark {

// Numbers and times are in the order in which they widen.
enum class Kind {
  kNull,  // Held as an integer.
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kBinary,
  kDate,
  kTimestampNtz,
  kTimestamp,
  kYearMonth,  // Held as months.
  kDayTime,    // Held as microseconds.
  kArray,
  kMap,
  kStruct,
  kVariant,
  kOther,  // One that Iceberg has and Spark lacks. It can be passed on, and little else.
};
using enum Kind;

enum class Unit { kYear, kMonth, kDay, kHour, kMinute, kSecond };

inline constexpr int kMaxDigits = 38;
inline constexpr int64_t kSecondMicros = 1'000'000;
inline constexpr int64_t kDayMicros = 86'400 * kSecondMicros;

struct DataType {
  DataType(Kind given = kNull) : kind(given) {}
  static DataType decimal(int precision, int scale);
  static DataType interval(Unit first, Unit last);
  static DataType array_of(DataType item);
  static DataType map_of(DataType key, DataType value);
  static DataType struct_of(std::vector<std::string> names, std::vector<DataType> items);
  static DataType of(const Type& stored);

  bool is_integral() const { return kind >= kByte && kind <= kLong; }
  bool is_floating() const { return kind == kFloat || kind == kDouble; }
  bool is_numeric() const { return kind >= kByte && kind <= kDecimal; }
  bool is_datetime() const { return kind >= kDate && kind <= kTimestamp; }
  bool is_interval() const { return kind == kYearMonth || kind == kDayTime; }
  bool is_nested() const { return kind >= kArray && kind <= kStruct; }
  bool contains(Kind sought) const;
  std::optional<size_t> find_field(std::string_view name) const;  // In any letter case.

  std::string to_string() const;  // As typeof gives it.
  std::string to_sql() const;     // As Spark writes it in a column's name or a message.
  std::string in_duckdb() const;
  bool operator==(const DataType& other) const;

  Kind kind;
  int precision = 0;
  int scale = 0;
  Unit first = Unit::kDay;
  Unit last = Unit::kSecond;
  std::vector<DataType> items;  // An array's item, a map's key and value, or a struct's fields.
  std::vector<std::string> names;
  Type other;
};

std::string_view name_of(Unit unit);
// In months for the first two, and else in microseconds.
int64_t size_of(Unit unit);
std::string to_upper(std::string_view ascii);
// As Spark writes them.
std::string quoted_text(std::string_view text);
std::string quoted_name(std::string_view name);

template <typename... Args>
[[noreturn]] void refuse(std::format_string<const Args&...> what, const Args&... arguments) {
  fail(kUnsupported, "{} is not supported in the Spark dialect",
       format_erased(what.get(), std::make_format_args(arguments...)));
}

}  // namespace nunatak::spark
