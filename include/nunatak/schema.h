#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nunatak/value.h"

#pragma GCC visibility push(default)
namespace nunatak {

enum class TypeId {
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kTimestampTz,
  kTimestampNs,
  kTimestampTzNs,
  kString,
  kUuid,
  kFixed,
  kBinary,
  kUnknown,
  kVariant,
  kGeometry,
  kGeography,
  kStruct,
  kList,
  kMap,
};

struct Field;

struct Type {
  Type(TypeId type_id = TypeId::kUnknown);
  static Type decimal(int precision, int scale);
  static Type fixed(int length);
  static Type struct_of(std::vector<Field> fields);
  static Type list_of(Field element);
  static Type map_of(Field key, Field value);

  // Reads Iceberg's and SQL's spellings: "long", "DECIMAL(9, 2)", "map<string, list<int>>".
  static Type parse(std::string_view text);
  std::string to_string() const;

  bool is_nested() const {
    return id == TypeId::kStruct || id == TypeId::kList || id == TypeId::kMap;
  }
  bool operator==(const Type& other) const;

  TypeId id;
  int precision = 0;
  int scale = 0;
  int length = 0;             // Of fixed; 16 for uuid.
  std::string parameters;     // Of geometry and geography.
  std::vector<Field> fields;  // A struct's fields, a list's element, or a map's key and value.
};

struct Field {
  int id = 0;  // The table assigns ids; those of a new schema or column are ignored.
  std::string name;
  Type type;
  bool required = false;
  std::string doc;
  Value initial_default;  // What rows written before the field existed read as.
  Value write_default;    // What is stored when a writer supplies no such column.

  bool operator==(const Field& other) const = default;
};

struct Schema {
  // Reads "id long not null, ts timestamp, tags list<string>".
  static Schema parse(std::string_view text);
  bool operator==(const Schema& other) const = default;

  std::vector<Field> fields;
  std::vector<int> identifier_field_ids;
  int id = 0;
};

}  // namespace nunatak
#pragma GCC visibility pop
