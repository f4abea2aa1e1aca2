// Finding, selecting and numbering the fields of a schema.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "kernel/types/traits.h"
#include "nunatak/schema.h"

namespace nunatak {

using Fields = std::vector<Field>;
// From a top-level column down to one field. It points into the schema that it came from.
using FieldPath = std::vector<const Field*>;

// Visits parents before their children.
void walk(const Fields& fields, const std::function<void(const FieldPath&)>& visit);

const Field* find_field(const Fields& fields, int id);
FieldPath find_path(const Fields& fields, int id);  // Empty if absent.
std::string dotted_name(const FieldPath& path);
// Whether a list or map lies above the field, so that a row may have many of it.
bool is_repeated(const FieldPath& path);
bool is_always_present(const FieldPath& path);  // It and all its ancestors are required.

// An exact match, else the only one that differs just in letter case, else null.
const Field* find_child(const Fields& fields, std::string_view name);
// A part that names no field is tried as a dotted path. Empty if absent.
FieldPath find_path(const Fields& fields, const std::vector<std::string>& parts);
// As find_path, but throws kNotFound and suggests the nearest name.
FieldPath resolve(const Fields& fields, const std::vector<std::string>& parts);
inline FieldPath resolve_name(const Fields& fields, const std::string& name) {
  return resolve(fields, {name});
}
std::vector<std::string> names_of(const Fields& fields);

// Adds the field at `path`, whole, to `selection`, along with the structs that lead to it.
void select(Fields& selection, const FieldPath& path);

// Numbers from `last_id` + 1 in Java's order: all of a struct's fields before their children.
void assign_ids(Fields& fields, int& last_id);
int highest_id(const Fields& fields);

// Throws kInvalidArgument unless a table of this format version may be given this schema.
void validate_schema(const Schema& schema, int format_version);
// The first of `fields`, or of their structs' fields, that `given` has none of that name for.
// Empty if it has all.
std::string first_absent(const Fields& fields, const Fields& given);

// Whether a column has kept its name, but not its id or type, so that old files lack it.
bool has_rewritten_column(const Fields& then, const Fields& now);

// Throws kUnsupported if two fields of one struct differ only in letter case.
void refuse_names_alike(const Fields& fields);

// Whether values stored as `from` can be read as `to`. Nested types are compared by kind alone.
bool can_promote(const Type& from, const Type& to, int format_version);
// Why files written with one schema cannot be read with the other; empty if they can.
std::string incompatibility(const Fields& written, const Fields& read);

// A struct's default takes its values from its fields' defaults.
Value initial_default_of(const Field& field);
Value write_default_of(const Field& field);

}  // namespace nunatak
