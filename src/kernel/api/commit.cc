// A program's description of its files is checked, and becomes a FileChange.

#include <algorithm>
#include <set>

#include "kernel/base/error.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/commit/pending_commit.h"
#include "kernel/metadata/encryption.h"
#include "kernel/plan/planner.h"
#include "kernel/types/transforms.h"
#include "kernel/types/values.h"
#include "nunatak/kernel.h"

namespace nunatak::kernel {
namespace {

void refuse_if(bool is_wrong, std::string_view problem) {
  if (is_wrong) fail(kInvalidArgument, "{}", problem);
}

bool is_of_type(const Value& value, const Type& type) {
  if (type.id == TypeId::kBoolean) return value.is<bool>();
  if (type.id == TypeId::kDecimal) return value.is<Int128>();
  if (is_floating(type)) return value.is<double>();
  return is_stored_as_number(type) ? value.is<int64_t>() : value.is<std::string>();
}

void check_partition(const TableMetadata& table, const DataFile& file) {
  const PartitionSpec& spec = table.spec(file.spec_id);
  refuse_if(file.partition.size() != spec.fields.size(),
            "it needs a value for each field of its partition spec");
  const Fields fields = table.partition_fields(spec);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (file.partition[i].is_null() || is_of_type(file.partition[i], fields[i].type)) continue;
    fail(kInvalidArgument, "its value for {} is not of type {}", fields[i].name,
         fields[i].type.to_string());
  }
}

DataFile checked(const LoadedTable& table, const Change& change, DataFile file) {
  const TableMetadata& metadata = table.metadata();
  refuse_if(file.record_count < 0, "its rows must be counted");
  refuse_if(table.context.io->open(file.path)->size() != file.size_bytes,
            "its size is not as described");
  refuse_if(metadata.properties.contains(kMasterKeyProperty) && !file.key_metadata,
            "the table is encrypted, and it is not");
  check_partition(metadata, file);
  const auto is_column = [&](int id) {
    return find_field(metadata.schema().fields, id) != nullptr;
  };
  if (file.content == Content::kEqualityDeletes)
    refuse_if(file.equality_ids.empty() || !std::ranges::all_of(file.equality_ids, is_column),
              "its equality ids must be those of columns");
  if (file.content == Content::kPositionDeletes) {
    // Otherwise a compaction that landed meanwhile would bring the rows back.
    const auto is_target = [&](const ScanTask& task) {
      return file.target().value_or(task.file().path) == task.file().path;
    };
    refuse_if(std::ranges::none_of(change.deleted_from, is_target),
              "the data files that it applies to must be in `deleted_from`");
  }
  refuse_if(file.is_deletion_vector() &&
                (file.content != Content::kPositionDeletes || !file.referenced_data_file ||
                 !file.content_offset || !file.content_size),
            "a deletion vector must have its data file, offset and size");
  std::ranges::sort(file.metrics, {}, &ColumnMetrics::field_id);
  file.first_row_id.reset();
  return file;
}

FileChange file_change(const LoadedTable& table, const Change& change) {
  FileChange made{.read = table.state.metadata,
                  .branch = change.branch,
                  .is_compaction = change.is_compaction,
                  .owns_added_files = false,
                  .summary = change.summary};
  std::set<std::string> with_vectors;
  for (const DataFile& file : change.added) {
    made.added.push_back(at_place(file.path, [&] { return checked(table, change, file); }));
    if (file.is_deletion_vector())
      refuse_if(!with_vectors.insert(*file.referenced_data_file).second,
                "a data file can have only one deletion vector");
  }
  for (const ScanTask& task : change.removed)
    made.removed.emplace_back(task.impl(), &task.impl()->entry);
  for (const ScanTask& task : change.deleted_from) {
    made.guard.touched.emplace_back(task.impl(), &task.impl()->entry);
    for (const EntryPtr& earlier : task.impl()->deletes) {
      if (earlier->file.target() && with_vectors.contains(task.file().path))
        made.removed.push_back(earlier);
    }
  }
  if (made.removed.empty() && made.guard.touched.empty()) {
    refuse_if(change.is_compaction, "a compaction must remove files");
    return made;
  }
  made.guard.rules = rules_for(
      {.is_serializable = !change.is_compaction, .writes_what_it_read = !change.is_compaction});
  made.guard.filter = bind_filter(change.filter, table.metadata().schema().fields);
  const Snapshot* read = parent_for(table.metadata(), change.branch);
  // So that equality deletes that come meanwhile apply to the new files.
  if (change.is_compaction && read != nullptr && table.metadata().format_version > 1)
    made.data_sequence_number = read->sequence_number;
  return made;
}

}  // namespace

Table commit(const Table& given, const Change& change) {
  const LoadedTable& table = given.impl();
  table.require_writable();
  if (change.added.empty() && change.removed.empty()) return given;
  PendingCommit pending(table.context, table.backend, table.name, table.state);
  pending.add({}, file_change(table, change), PendingCommit::IfExpired::kPutOff);
  return Table(
      std::make_shared<LoadedTable>(table.context, table.backend, table.name, pending.commit()));
}

Value partition_value(const Transform& transform, const Type& source, const Value& value) {
  refuse_if(!applies_to(transform, source) || (!value.is_null() && !is_of_type(value, source)),
            "the transform, the type and the value do not go together");
  return apply_transform(transform, source, value);
}

std::string encode_bound(const Type& type, const Value& value) {
  refuse_if(!is_scalar(type) || !is_of_type(value, type),
            "a bound is a value of its column's type");
  return nunatak::encode_bound(type, value);
}

}  // namespace nunatak::kernel
