// A stream of keyed changes, of which each key's last one wins.

#include "kernel/base/text.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/projection.h"
#include "rows/spill/spool.h"
#include "rows/table/change_types.h"
#include "rows/table/edits/key.h"
#include "rows/table/edits/row_change.h"

namespace nunatak {
namespace {

// A delete scoped to a partition is cheaper to apply, but right only if every row with its key
// lies in that partition. Otherwise deletes need a spec with no partitions.
PartitionSpec spec_for_deletes(const TableMetadata& table, const Key& key, Updates& updates) {
  const auto is_in_key = [&](const PartitionField& field) {
    return std::ranges::count(key.ids, field.source_id) > 0;
  };
  if (table.specs.size() == 1 && std::ranges::all_of(table.spec().fields, is_in_key)) {
    return table.spec();
  }
  const auto found = std::ranges::find_if(table.specs, &PartitionSpec::is_unpartitioned);
  if (found != table.specs.end()) return *found;
  updates.emplace_back(update::AddSpec{});
  return {.id = std::ranges::max(table.specs, {}, &PartitionSpec::id).id + 1};
}

std::vector<uint8_t> leaves_a_row(const arrow::Array& change_types) {
  std::vector<uint8_t> leaves(change_types.length());
  for (size_t row = 0; row < leaves.size(); ++row) {
    const std::string_view name = static_cast<const arrow::StringArray&>(change_types).GetView(row);
    if (std::ranges::count(kChangeTypeNames, name) == 0) {
      fail(kInvalidArgument,
           "the _change_type {} is none of INSERT, DELETE, UPDATE_BEFORE and UPDATE_AFTER",
           excerpt(name));
    }
    leaves[row] = name == name_of(ChangeType::kInsert) || name == name_of(ChangeType::kUpdateAfter);
  }
  return leaves;
}

// A delete need bring nothing but its key, and the other columns of a changelog may come along.
Fields change_stream_fields(Fields fields, const Key& key) {
  fields.insert(fields.end(), {reserved::change_ordinal(), reserved::commit_snapshot_id()});
  for (Field& field : fields) field.required &= find_field(key.fields, field.id) != nullptr;
  fields.push_back(reserved::change_type());
  return fields;
}

class LastChanges {
 public:
  LastChanges(const RowChange& change, const Key& key, Rows source)
      : key_(key),
        fields_(change_stream_fields(change.columns(), key)),
        spool_(*change.context().runtime),
        last_rows_(*change.context().runtime) {
    KeyFilter filter(key);
    int64_t count = 0;
    for (const BatchSource all = RowChange::conform(std::move(source), fields_);
         const Batch batch = all(); count += batch->num_rows()) {
      leaves_a_row(*batch->columns().back());
      last_rows_.add(key.of(batch, fields_), [&](int64_t row) { return count + row; });
      filter.add(batch, fields_);
      spool_.add(batch);
    }
    filter_ = std::move(filter).finish(fields_);
  }

  // As rows of `wanted`; all of them, or only those that leave a row.
  BatchSource read(const Fields& wanted, bool all) {
    return map_batches(spool_.read(),
                       [this, all, first = int64_t{0},
                        chosen = Projection::between(fields_, wanted)](const Batch& batch) mutable {
                         std::vector<uint8_t> keep = leaves_a_row(*batch->columns().back());
                         const std::vector<int64_t> last = last_rows_.find(key_.of(batch, fields_));
                         for (size_t row = 0; row < keep.size(); ++row, ++first)
                           keep[row] = (all || keep[row]) && last[row] == first;
                         return chosen.apply(keep_rows(batch, keep));
                       });
  }

  // Deletes the table's rows that have one of the keys. In format v3, `row_ids` learns their ids.
  void delete_old_rows(RowChange& change, KeyTable& row_ids) const {
    Fields fields = key_.fields;
    const bool has_ids = change.table().format_version > 2;
    if (has_ids) fields.push_back(reserved::row_id());
    const auto choose = [&](const Batch& batch, std::vector<uint8_t>& chosen) {
      std::ranges::transform(last_rows_.find(key_.of(batch, fields)), chosen.begin(),
                             [](int64_t row) { return row != KeyTable::kAbsent; });
      if (!has_ids) return;
      const Batch rows = keep_rows(batch, chosen);
      const std::vector<int64_t> ids = row_ids_of(rows, fields);
      row_ids.add(key_.of(rows, fields), [&](int64_t row) { return ids[row]; });
    };
    change.delete_chosen(change.plan(Command::kApplyChanges, filter_), fields, choose, true);
  }

 private:
  const Key& key_;
  Fields fields_;
  Spool spool_;
  KeyTable last_rows_;
  Predicate filter_;
};

}  // namespace

WriteResult Transaction::apply_changes(ArrowStream rows, const std::vector<std::string>& key_names,
                                       const WriteOptions& options, const ApplyOptions& apply) {
  if (apply.equality_deletes && impl_->current().format_version == 1)
    fail(kInvalidArgument, "equality deletes need format-version 2");
  Rows source = import_stream(std::move(rows));
  const Key key(impl_->current().schema(), key_names, *source.schema);
  Updates updates;
  const PartitionSpec spec =
      apply.equality_deletes ? spec_for_deletes(impl_->current(), key, updates) : PartitionSpec();
  RowChange change(*impl_, options, std::move(updates));
  const Fields& columns = change.columns();
  LastChanges changes(change, key, std::move(source));
  KeyTable row_ids(*change.context().runtime);
  if (apply.equality_deletes) {
    change.add_equality_deletes(spec, key.fields, key.ids, changes.read(key.fields, true));
  } else {
    changes.delete_old_rows(change, row_ids);
  }
  if (apply.equality_deletes || change.table().format_version < 3)
    return change.finish(columns, changes.read(columns, false));

  Fields with_ids = columns;
  with_ids.push_back(reserved::row_id());
  return change.finish(with_ids, map_batches(changes.read(columns, false), [&](const Batch& batch) {
                         return with_row_ids(batch, row_ids.find(key.of(batch, columns)));
                       }));
}

}  // namespace nunatak
