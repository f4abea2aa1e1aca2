#include "sql/statements/merge_evolution.h"

#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "rows/table/transaction_impl.h"

namespace nunatak::sql {
namespace {

Type with_nulls_allowed(Type type) {
  for (Field& field : type.fields) {
    field.required = type.id == TypeId::kMap && &field == type.fields.data();
    field.type = with_nulls_allowed(field.type);
  }
  return type;
}

// A type that cannot widen stays, and the values must then fit it.
void add_changes(const Field& given, const Field* own, const std::string& parent,
                 std::vector<SchemaChange>& changes) {
  if (own == nullptr)
    return changes.push_back(AddColumn{given.name, with_nulls_allowed(given.type), parent});
  const std::string name = parent.empty() ? own->name : parent + "." + own->name;
  if (!own->type.is_nested()) {
    if (own->type != given.type && can_promote(own->type, given.type, 2))
      changes.emplace_back(WidenColumn{name, given.type});
    return;
  }
  if (own->type.id != given.type.id) return;
  const Fields& inner = own->type.fields;
  const bool is_struct = own->type.id == TypeId::kStruct;
  if (const std::string absent = is_struct ? first_absent(inner, given.type.fields) : "";
      !absent.empty())
    fail(
        kInvalidArgument,
        "the source's {} lacks the field {}, whose values would be lost. Set its fields one by one",
        excerpt(name), excerpt(absent));
  for (size_t i = 0; i < given.type.fields.size(); ++i) {
    const Field& field = given.type.fields[i];
    add_changes(field, is_struct ? find_child(inner, field.name) : &inner[i], name, changes);
  }
}

Parts without_alias(Parts path, const std::string& alias) {
  if (path.size() > 1 && equals_ignoring_case(path[0], alias)) path.erase(path.begin());
  return path;
}

}  // namespace

MergeEvolution::~MergeEvolution() {
  const bool is_explained = statement_.only_explain && !statement_.session.is_checking;
  if (pending_ != nullptr && (is_explained || std::uncaught_exceptions() > exceptions_))
    pending_->return_to(before_);
}

void MergeEvolution::note(const Action& action, bool takes_all) {
  takes_all_ |= takes_all;
  if (is_on_) items_.insert(items_.end(), action.values.begin(), action.values.end());
}

void MergeEvolution::apply(const TargetName& target, const Tokens& source,
                           const std::string& alias) {
  if (!is_on_) return;
  const Target changed(statement_, target.name);
  const Table table = changed.transaction.table();
  is_on_ = flag_property(table.properties(), "write.spark.auto-schema-evolution.enabled", true);
  if (!is_on_) return;
  source_ = statement_.binder.describe(statement_.with + "SELECT * FROM" + source);
  pending_ = &changed.transaction.impl().pending;
  before_ = pending_->savepoint();

  // As in Spark, without * only `x = source.x` counts.
  std::set<Parts> taken;
  for (const Field& column : takes_all_ ? source_ : Fields()) taken.insert({column.name});
  for (const auto& [column, value] : takes_all_ ? std::vector<SetItem>() : items_) {
    size_t end = 0;
    const Parts path = value[0].is_name() ? without_alias(read_path(value, end), alias) : Parts();
    if (end == value.size() &&
        std::ranges::equal(path, without_alias(column.parts, target.alias), equals_ignoring_case))
      taken.insert(path);
  }
  std::vector<SchemaChange> changes;
  const std::function<void(const Fields&, const Fields&, const Parts&)> visit =
      [&](const Fields& given, const Fields& own, const Parts& above) {
        for (const Field& field : given) {
          Parts path = above;
          path.push_back(field.name);
          const Field* existing = find_child(own, field.name);
          if (std::ranges::any_of(taken, [&](const Parts& one) {
                return std::ranges::equal(one, path, equals_ignoring_case);
              })) {
            add_changes(field, existing, join(above, "."), changes);
          } else if (existing != nullptr && existing->type.id == TypeId::kStruct) {
            visit(field.type.fields, existing->type.fields, path);
          }
        }
      };
  statement_.binder.at(source[0].offset, [&] {
    validate_schema({source_}, kNewestFormatVersion);
    visit(source_, table.schema().fields, {});
    if (changes.empty()) return;
    // All branches share the columns, so main would show the change before it is published.
    if (changed.options.branch != kMainBranch || !changed.options.wap_id.empty())
      fail(kUnsupported,
           "a MERGE into a branch, or a staged one, cannot change the table's columns; ALTER TABLE "
           "first");
    changed.transaction.update_schema(changes);
  });
}

Fields MergeEvolution::starred(Fields columns) const {
  if (is_on_)
    std::erase_if(columns,
                  [&](const Field& column) { return find_child(source_, column.name) == nullptr; });
  return columns;
}

}  // namespace nunatak::sql
