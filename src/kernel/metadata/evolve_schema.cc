#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/expr/predicate.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/fit.h"
#include "kernel/types/name_mapping.h"
#include "kernel/types/values.h"

namespace nunatak {
namespace {

using enum TypeId;

template <typename LayoutField>
std::vector<int> sources_of(const LayoutField& field) {
  std::vector<int> ids = field.more_source_ids;
  ids.push_back(field.source_id);
  return ids;
}

class SchemaEditor {
 public:
  SchemaEditor(const TableMetadata& table, bool allow_incompatible)
      : table_(table),
        schema_(table.schema()),
        last_id_(table.last_column_id),
        allow_incompatible_(allow_incompatible) {}

  const Schema& schema() const { return schema_; }

  void operator()(const AddColumn& change) {
    Field field{.name = change.name, .type = change.type, .required = change.required};
    field.doc = change.doc;
    field.initial_default = field.write_default = default_for(field, change.default_value);
    add(change.parent.empty() ? schema_.fields : fields_of_struct(change.parent), std::move(field));
  }

  void operator()(const DropColumn& change) {
    const Place place = locate_in_struct(change.column, "dropped");
    const Fields dropped{*place.field};
    const auto refuse_if_used = [&](int id, std::string_view user) {
      if (find_field(dropped, id) == nullptr) return;
      fail(kInvalidArgument, "column {} cannot be dropped while it is in the {}",
           excerpt(change.column), user);
    };
    for (const int id : schema_.identifier_field_ids) refuse_if_used(id, "identifier fields");
    for (const SortField& field : table_.sort_order().fields) {
      for (const int id : sources_of(field)) refuse_if_used(id, "sort order");
    }
    // Java cannot load a v1 table whose current spec has a void field with no column.
    for (const PartitionField& field : table_.spec().fields) {
      for (const int id : sources_of(field)) refuse_if_used(id, "partitioning");
    }
    place.siblings->erase(place.position());
  }

  void operator()(const RenameColumn& change) {
    locate_in_struct(change.column, "renamed").field->name = change.name;
  }

  void operator()(const MoveColumn& change) {
    const Place place = locate_in_struct(change.column, "moved");
    const auto from = place.position();
    auto to = place.siblings->begin();
    if (!change.after.empty()) {
      const Field* sibling = find_child(*place.siblings, change.after);
      const Place anchor = sibling != nullptr ? locate(sibling->id) : locate(change.after);
      if (anchor.siblings != place.siblings || anchor.field == place.field) {
        fail(kInvalidArgument, "column {} can only move after another field of its own struct",
             excerpt(change.column));
      }
      to = anchor.position() + 1;
    }
    to <= from ? std::rotate(to, from, from + 1) : std::rotate(from, from + 1, to);
  }

  void operator()(const WidenColumn& change) { widen(*locate(change.column).field, change.type); }

  void operator()(const SetColumnRequired& change) {
    Field& field = *locate(change.column).field;
    if (change.required && !field.required) require_override(field, "may hold nulls");
    field.required = change.required;
  }

  void operator()(const SetColumnDefault& change) {
    Field& field = *locate_in_struct(change.column, "given a default").field;
    field.write_default = default_for(field, change.value);
  }

  void operator()(const SetColumnDoc& change) {
    locate_in_struct(change.column, "given a comment").field->doc = change.doc;
  }

  void operator()(const SetIdentifierFields& change) {
    std::set<int> ids;
    for (const std::string& name : change.columns) ids.insert(locate(name).field->id);
    schema_.identifier_field_ids.assign(ids.begin(), ids.end());
  }

  void operator()(const UnionByName& change) { unite(schema_.fields, change.schema.fields); }

 private:
  struct Place {
    Fields* siblings;
    Field* field;
    bool in_struct;
    Fields::iterator position() const { return siblings->begin() + (field - siblings->data()); }
  };

  Place locate(const std::string& name) {
    return locate(resolve_name(schema_.fields, name).back()->id);
  }

  Place locate(int id) {
    const FieldPath path = find_path(schema_.fields, id);
    Place place{nullptr, nullptr, true};
    for (const Field* step : path) {
      Field* parent = place.field;
      place.siblings = parent != nullptr ? &parent->type.fields : &schema_.fields;
      place.field = &(*place.siblings)[step - place.siblings->data()];
      place.in_struct = parent == nullptr || parent->type.id == kStruct;
      if (std::ranges::count(*place.siblings, step->name, &Field::name) > 1) {
        fail(kInvalidArgument,
             "an earlier change left two columns named {}; drop or rename the old one first",
             excerpt(step->name));
      }
      if (parent != nullptr && parent->type.id == kMap && step->name == "key") {
        fail(kInvalidArgument, "column {} is part of a map's key, which cannot change",
             excerpt(dotted_name(path)));
      }
      if (parent != nullptr) check_no_nested_default(*parent);
    }
    return place;
  }

  // Such a default lists values by position, and would no longer match its type.
  static void check_no_nested_default(const Field& parent) {
    for (const Value* value : {&parent.initial_default, &parent.write_default}) {
      if (value->is_null() || value->list().empty()) continue;
      fail(kUnsupported, "changing the inside of column {}, which has a default, is not supported",
           excerpt(parent.name));
    }
  }

  Place locate_in_struct(const std::string& name, std::string_view action) {
    const Place place = locate(name);
    if (!place.in_struct) {
      fail(kInvalidArgument, "{} is part of a list or map, and cannot be {}", excerpt(name),
           action);
    }
    return place;
  }

  // A list or a map stands for the struct that it holds.
  Fields& fields_of_struct(const std::string& name) {
    Field* parent = locate(name).field;
    while (parent->type.is_nested()) {
      check_no_nested_default(*parent);
      if (parent->type.id == kStruct) return parent->type.fields;
      parent = &parent->type.fields.back();
    }
    fail(kInvalidArgument, "column {} is not a struct", excerpt(name));
  }

  Value default_for(const Field& field, const Literal& literal) const {
    Value value = to_value(literal, field);
    if (!value.is_null() && table_.format_version < 3) {
      fail(kInvalidArgument, "a default for column {} needs format-version 3", excerpt(field.name));
    }
    return value;
  }

  void require_override(const Field& field, std::string_view reason) const {
    if (allow_incompatible_) return;
    fail(kInvalidArgument,
         "column {} cannot be required, since existing rows {}; only the library's "
         "allow_incompatible forces it",
         excerpt(field.name), reason);
  }

  void add(Fields& siblings, Field field) {
    if (field.required && field.initial_default.is_null()) {
      require_override(field, "lack it and it has no default");
    }
    field.id = ++last_id_;
    assign_ids(field.type.fields, last_id_);
    siblings.push_back(std::move(field));
  }

  void widen(Field& field, const Type& type) {
    if (field.type == type) return;
    if (field.type.is_nested() || !can_promote(field.type, type, table_.format_version)) {
      fail(kInvalidArgument, "column {} cannot change from {} to {}{}", excerpt(field.name),
           field.type.to_string(), type.to_string(),
           is_scalar(field.type) && fit_of(field.type, type) != Fit::kNever
               ? " without writing every row anew, as ALTER TABLE ... REWRITE COLUMN ... AS does"
               : "");
    }
    if (field.type.id == kDate) widen_date(field, type);
    field.type = type;
    assign_ids(field.type.fields, last_id_);  // The type unknown may become a nested one.
  }

  void widen_date(Field& field, const Type& timestamp) const {
    for (const PartitionSpec& spec : table_.specs) {
      for (const PartitionField& partition : spec.fields) {
        const Transform::Kind kind = partition.transform.kind;
        const bool keeps_values =
            kind > Transform::Kind::kBucket && kind != Transform::Kind::kUnknown;
        if (keeps_values || std::ranges::count(sources_of(partition), field.id) == 0) continue;
        fail(kInvalidArgument, "column {} must stay a date: the partition field {} would change",
             excerpt(field.name), excerpt(partition.name));
      }
    }
    for (Value* value : {&field.initial_default, &field.write_default}) {
      *value = to_value(Literal(kDate, *value), {.name = field.name, .type = timestamp});
    }
  }

  void unite(Fields& fields, const Fields& incoming) {
    for (const Field& other : incoming) {
      const Field* match = find_child(fields, other.name);
      if (match == nullptr) {
        add(fields, {.name = other.name, .type = other.type, .doc = other.doc});
        continue;
      }
      Field& field = fields[match - fields.data()];
      field.required = field.required && other.required;
      if (!other.doc.empty()) field.doc = other.doc;
      if (field.type.is_nested() && field.type.id == other.type.id) {
        const Fields before = field.type.fields;
        check_no_nested_default(field);
        unite(field.type.fields, other.type.fields);
        if (field.type.id == kMap && field.type.fields[0] != before[0]) {
          fail(kInvalidArgument, "the key of the map {} cannot change", excerpt(field.name));
        }
      } else if (!can_promote(other.type, field.type, kNewestFormatVersion)) {
        widen(field, other.type);
      }
    }
  }

  const TableMetadata& table_;
  Schema schema_;
  int last_id_;
  bool allow_incompatible_;
};

// Properties such as write.metadata.metrics.column.NAME follow their column.
void carry_column_properties(const TableMetadata& table, const Schema& evolved, Properties& set,
                             std::vector<std::string>& removed) {
  constexpr std::string_view kMarker = ".column.";
  for (const auto& [key, value] : table.properties) {
    const size_t marker = key.find(kMarker);
    if (!key.starts_with("write.") || marker == key.npos) continue;
    const std::string prefix = key.substr(0, marker + kMarker.size());
    const FieldPath before = find_path(table.schema().fields, {key.substr(prefix.size())});
    if (before.empty()) continue;
    const FieldPath after = find_path(evolved.fields, before.back()->id);
    if (!after.empty() && dotted_name(after) == dotted_name(before)) continue;
    removed.push_back(key);
    if (!after.empty()) set[prefix + dotted_name(after)] = value;
  }
}

}  // namespace

Updates evolve_schema(const TableMetadata& table, const std::vector<SchemaChange>& changes,
                      bool allow_incompatible) {
  SchemaEditor editor(table, allow_incompatible);
  for (const SchemaChange& change : changes) std::visit(editor, change);
  const Schema& schema = editor.schema();
  if (schema == table.schema()) return {};

  Properties set;
  std::vector<std::string> removed;
  carry_column_properties(table, schema, set, removed);
  if (table.properties.contains(kNameMappingProperty)) {
    NameMapping mapping = parse_name_mapping(text_property(table.properties, kNameMappingProperty));
    extend_mapping(mapping, schema.fields);
    set.emplace(kNameMappingProperty, to_json(mapping));
  }
  Updates updates{update::AddSchema{schema}, update::SetCurrentSchema{}};
  if (!removed.empty()) updates.emplace_back(update::RemoveProperties{removed});
  if (!set.empty()) updates.emplace_back(update::SetProperties{set});
  return updates;
}

}  // namespace nunatak
