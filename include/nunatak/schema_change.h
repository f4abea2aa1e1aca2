// Schema evolution. Columns are named by dotted paths, in which "element", "key" and "value" step
// into lists and maps. Changes apply in order, each seeing the names that the last one left.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "nunatak/expression.h"
#include "nunatak/schema.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct AddColumn {
  std::string name;
  Type type;
  std::string parent;     // The struct to add to; empty for the top level.
  bool required = false;  // Needs a default, or `allow_incompatible`.
  std::string doc;
  Literal default_value;  // For old rows and new ones; needs format v3.
};
struct DropColumn {
  std::string column;
};
struct RenameColumn {
  std::string column;
  std::string name;
};
struct MoveColumn {
  std::string column;
  std::string after;  // A sibling; empty moves the column first.
};
struct WidenColumn {
  std::string column;
  Type type;
};
struct SetColumnRequired {
  std::string column;
  bool required = true;  // True needs `allow_incompatible`, as old rows may hold nulls.
};
struct SetColumnDefault {
  std::string column;
  Literal value;  // For future writes only.
};
struct SetColumnDoc {
  std::string column;
  std::string doc;
};
struct SetIdentifierFields {
  std::vector<std::string> columns;
};
// Adds, widens and relaxes columns until rows of `schema` fit the table.
struct UnionByName {
  Schema schema;
};

using SchemaChange =
    std::variant<AddColumn, DropColumn, RenameColumn, MoveColumn, WidenColumn, SetColumnRequired,
                 SetColumnDefault, SetColumnDoc, SetIdentifierFields, UnionByName>;

}  // namespace nunatak
#pragma GCC visibility pop
