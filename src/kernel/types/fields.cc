#include "kernel/types/fields.h"

#include <algorithm>
#include <set>

#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum TypeId;

void walk_below(const Fields& fields, FieldPath& path,
                const std::function<void(const FieldPath&)>& visit) {
  for (const Field& field : fields) {
    path.push_back(&field);
    visit(path);
    walk_below(field.type.fields, path, visit);
    path.pop_back();
  }
}

bool extend_to_id(const Fields& fields, int id, FieldPath& path) {
  for (const Field& field : fields) {
    path.push_back(&field);
    if (field.id == id || extend_to_id(field.type.fields, id, path)) return true;
    path.pop_back();
  }
  return false;
}

bool extend_to_name(const Fields& fields, std::string_view name, FieldPath& path) {
  if (const Field* field = find_child(fields, name)) {
    path.push_back(field);
    return true;
  }
  for (size_t dot = name.find('.'); dot != name.npos; dot = name.find('.', dot + 1)) {
    const Field* parent = find_child(fields, name.substr(0, dot));
    if (parent == nullptr) continue;
    path.push_back(parent);
    if (extend_to_name(parent->type.fields, name.substr(dot + 1), path)) return true;
    path.pop_back();
  }
  return false;
}

void validate_siblings(const Fields& fields) {
  std::set<std::string_view> names;
  for (const Field& field : fields) {
    if (field.name.empty() || !is_utf8(field.name)) {
      fail(kInvalidArgument, "a column's name must be UTF-8 and not empty");
    }
    if (!names.insert(field.name).second) {
      fail(kInvalidArgument, "two columns are named {}", excerpt(field.name));
    }
  }
}

void validate_field(const FieldPath& path, int format_version) {
  const Field& field = *path.back();
  const TypeId id = field.type.id;
  const auto refuse = [&](std::string_view problem) {
    fail(kInvalidArgument, "column {} {}", excerpt(dotted_name(path)), problem);
  };
  if (path.size() > kMaxNesting) refuse(str("nests past the limit of {} levels", kMaxNesting));
  if (format_version < 3 &&
      (is_nanoseconds(field.type) || id == kUnknown || is_encoded(field.type))) {
    refuse(str("has type {}, which needs format-version 3", field.type.to_string()));
  }
  if (field.id >= reserved::kLowestId) refuse("would take an id that the format reserves");
  if (id == kUnknown && field.required) refuse("has type unknown, so it cannot be required");
  const bool has_default = !field.initial_default.is_null() || !field.write_default.is_null();
  if ((id == kUnknown || is_encoded(field.type)) && has_default) {
    refuse(str("has type {}, so its default must be null", field.type.to_string()));
  }
  if (id == kStruct && field.type.fields.empty()) refuse("is a struct with no fields");
  if (id == kDecimal && field.type.scale > field.type.precision) {
    refuse("has a scale above its precision");
  }
  validate_siblings(field.type.fields);
}

Value default_of(const Field& field, Value Field::* which) {
  const Value& value = field.*which;
  if (value.is_null() || field.type.id != kStruct) return value;
  Value::List members = value.list();
  members.resize(field.type.fields.size());
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i].is_null()) members[i] = default_of(field.type.fields[i], which);
  }
  return Value(std::move(members));
}

}  // namespace

void walk(const Fields& fields, const std::function<void(const FieldPath&)>& visit) {
  FieldPath path;
  walk_below(fields, path, visit);
}

const Field* find_field(const Fields& fields, int id) {
  const FieldPath path = find_path(fields, id);
  return path.empty() ? nullptr : path.back();
}

FieldPath find_path(const Fields& fields, int id) {
  FieldPath path;
  extend_to_id(fields, id, path);
  return path;
}

std::string dotted_name(const FieldPath& path) {
  std::vector<std::string> names;
  for (const Field* field : path) names.push_back(field->name);
  return join(names, ".");
}

bool is_repeated(const FieldPath& path) {
  return std::any_of(path.begin(), path.end() - 1,
                     [](const Field* parent) { return parent->type.id != kStruct; });
}

bool is_always_present(const FieldPath& path) {
  return std::ranges::all_of(path, &Field::required);
}

const Field* find_child(const Fields& fields, std::string_view name) {
  const Field* similar = nullptr;
  int similar_count = 0;
  for (const Field& field : fields) {
    if (field.name == name) return &field;
    if (!equals_ignoring_case(field.name, name)) continue;
    similar = &field;
    ++similar_count;
  }
  return similar_count == 1 ? similar : nullptr;
}

FieldPath find_path(const Fields& fields, const std::vector<std::string>& parts) {
  FieldPath path;
  for (const std::string& part : parts) {
    if (!extend_to_name(path.empty() ? fields : path.back()->type.fields, part, path)) return {};
  }
  return path;
}

FieldPath resolve(const Fields& fields, const std::vector<std::string>& parts) {
  FieldPath found = find_path(fields, parts);
  if (!found.empty()) return found;
  std::vector<std::string> names;
  walk(fields, [&](const FieldPath& path) { names.push_back(dotted_name(path)); });
  const std::string name = join(parts, ".");
  fail(kNotFound, "there is no column {}{}", excerpt(name), suggestion(name, names));
}

std::vector<std::string> names_of(const Fields& fields) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

void select(Fields& selection, const FieldPath& path) {
  Fields* level = &selection;
  for (const Field* step : path) {
    auto chosen = std::ranges::find(*level, step->id, &Field::id);
    const bool is_new = chosen == level->end();
    if (is_new) chosen = level->insert(chosen, *step);
    if (step == path.back() || step->type.id != kStruct) {
      if (is_new) return;
      // Whole, in the schema's order, but keeping what another schema contributed.
      Field whole = *step;
      for (const Field& child : chosen->type.fields) {
        if (find_field(whole.type.fields, child.id) == nullptr) whole.type.fields.push_back(child);
      }
      *chosen = std::move(whole);
      return;
    }
    if (is_new) {
      chosen->type.fields.clear();
      // A struct default lists its values by position.
      if (!chosen->initial_default.is_null()) chosen->initial_default = Value(Value::List());
    }
    level = &chosen->type.fields;
  }
}

void assign_ids(Fields& fields, int& last_id) {
  for (Field& field : fields) field.id = ++last_id;
  for (Field& field : fields) assign_ids(field.type.fields, last_id);
}

int highest_id(const Fields& fields) {
  int highest = 0;
  for (const Field& field : fields) {
    highest = std::max({highest, field.id, highest_id(field.type.fields)});
  }
  return highest;
}

void validate_schema(const Schema& schema, int format_version) {
  if (schema.fields.empty()) fail(kInvalidArgument, "a table needs at least one column");
  validate_siblings(schema.fields);
  std::set<int> ids;
  std::set<std::string> names;
  walk(schema.fields, [&](const FieldPath& path) {
    validate_field(path, format_version);
    const int id = path.back()->id;
    if (!ids.insert(id).second) fail(kInvalidArgument, "two columns have the id {}", id);
    // Java cannot load a schema with both a column "a.b" and a struct a with a field b.
    if (!names.insert(dotted_name(path)).second) {
      fail(kInvalidArgument, "two columns have the full name {}", excerpt(dotted_name(path)));
    }
  });
  for (const int id : schema.identifier_field_ids) {
    const FieldPath path = find_path(schema.fields, id);
    if (path.empty()) fail(kInvalidArgument, "identifier field {} is not in the schema", id);
    const Type& type = path.back()->type;
    if (!is_scalar(type) || is_floating(type) || is_repeated(path) || !is_always_present(path)) {
      fail(kInvalidArgument,
           "identifier field {} must be required, primitive, not floating-point, and not inside a "
           "list, map or optional struct",
           excerpt(dotted_name(path)));
    }
  }
}

bool can_promote(const Type& from, const Type& to, int format_version) {
  if (from.is_nested()) return from.id == to.id;
  if (from == to) return true;
  switch (from.id) {
    case kInt: return to.id == kLong;
    case kFloat: return to.id == kDouble;
    case kDecimal:
      return to.id == kDecimal && to.scale == from.scale && to.precision > from.precision;
    case kDate: return format_version >= 3 && (to.id == kTimestamp || to.id == kTimestampNs);
    case kUnknown: return format_version >= 3;
    default: return false;
  }
}

std::string incompatibility(const Fields& written, const Fields& read) {
  for (const Field& field : read) {
    const auto source = std::ranges::find(written, field.id, &Field::id);
    const bool absent = source == written.end();
    if (field.required && (absent ? field.initial_default.is_null() : !source->required)) {
      return str("column {} is now required", excerpt(field.name));
    }
    if (absent) continue;
    if (!can_promote(source->type, field.type, 3)) {
      return str("column {} now has type {}", excerpt(field.name), field.type.to_string());
    }
    std::string problem = incompatibility(source->type.fields, field.type.fields);
    if (!problem.empty() && source->type.is_nested()) return problem;
  }
  return "";
}

Value initial_default_of(const Field& field) { return default_of(field, &Field::initial_default); }
Value write_default_of(const Field& field) { return default_of(field, &Field::write_default); }

void refuse_names_alike(const Fields& fields) {
  std::set<std::string> seen;
  for (const Field& field : fields) {
    if (!seen.insert(to_lower(field.name)).second) {
      fail(kUnsupported,
           "SQL ignores letter case, so it cannot tell {} from another column; rename one",
           excerpt(field.name));
    }
    refuse_names_alike(field.type.fields);
  }
}

std::string first_absent(const Fields& fields, const Fields& given) {
  for (const Field& field : fields) {
    const Field* found = find_child(given, field.name);
    if (found == nullptr) return field.name;
    if (field.type.id != TypeId::kStruct || found->type.id != TypeId::kStruct) continue;
    const std::string inner = first_absent(field.type.fields, found->type.fields);
    if (!inner.empty()) return field.name + "." + inner;
  }
  return "";
}

bool has_rewritten_column(const Fields& then, const Fields& now) {
  return std::ranges::any_of(then, [&](const Field& old) {
    const auto found = std::ranges::find(now, old.name, &Field::name);
    return found != now.end() && found->type != old.type && find_field(now, old.id) == nullptr &&
           find_field(then, found->id) == nullptr;
  });
}

}  // namespace nunatak
