#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernel/avro/binary.h"

namespace nunatak::avro {

enum class Kind {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kRecord,
  kArray,
  kMap,
  kUnion,
};

// A writer's schema, with named types expanded in place.
struct Node {
  Kind kind = Kind::kNull;
  // A record's fields, an array's item, a map's value or a union's branches.
  std::vector<Node> children;
  std::vector<std::string> symbols;  // Of an enum.
  int size = 0;                      // Of a fixed.
  Properties attributes;             // The type's other scalar attributes, such as logicalType.

  std::string field_name;  // These two describe the field of a record that has this type.
  Properties field_attributes;

  // Empty if absent.
  std::string_view attribute(std::string_view name) const;
  // For a union of null and one other type, that type; else this node.
  const Node& without_null() const;
  // Reads a union's index and gives the branch that follows; for other kinds, this node.
  const Node& resolve(Decoder& decoder) const {
    if (kind != Kind::kUnion) return *this;
    const auto index = static_cast<uint64_t>(decoder.read_long());
    if (index >= children.size()) fail_damaged("a union has no such branch");
    return children[index];
  }
};

// Refuses recursive types, and schemas past the limits on nesting and size.
Node parse_schema(std::string_view json);

void skip(const Node& node, Decoder& decoder);

}  // namespace nunatak::avro
