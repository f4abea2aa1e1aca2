#include "lake/lake.h"

#include "kernel/base/text.h"
#include "kernel/commit/pending_commit.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/types/reserved_fields.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/formats/file_format.h"
#include "rows/table/impl.h"
#include "support/memory_io.h"
#include "support/memory_store.h"

namespace nunatak::test {
namespace {

Catalog catalog_over(const std::shared_ptr<FileIO>& io, const std::shared_ptr<PointerStore>& store,
                     const std::shared_ptr<Runtime>& runtime) {
  return Catalog(std::make_shared<const Catalog::Impl>(Catalog::Impl{
      "test", Context(io, runtime), make_pointer_catalog(store, io, runtime, "/lake")}));
}

std::string untyped_text(const Value& value) {
  if (value.is_null()) return "null";
  if (value.is<bool>()) return value.boolean() ? "true" : "false";
  if (value.is<int64_t>()) return std::to_string(value.integer());
  if (value.is<double>()) return format_value(TypeId::kDouble, value);
  if (value.is<Int128>()) return format_value(Type::decimal(38, 0), value);
  if (value.is<std::string>()) return excerpt(value.bytes());
  std::vector<std::string> items;
  for (const Value& item : value.list()) items.push_back(untyped_text(item));
  return "[" + join(items, ", ") + "]";
}

}  // namespace

ArrowStream stream_of(const Fields& fields, const Records& rows, size_t rows_per_batch) {
  const auto schema = to_arrow(fields);
  const Batch whole = make_batch(schema, rows);
  std::vector<Batch> slices;
  for (size_t first = 0; first < rows.size(); first += rows_per_batch) {
    slices.push_back(whole->Slice(first, rows_per_batch));
  }
  return export_stream({schema, each_batch_of(std::move(slices))});
}

ArrowStream stream_of(const Batch& batch) {
  return export_stream({batch->schema(), each_batch_of({batch})});
}

Records read(const Scan& scan) {
  const Rows source = import_stream(scan.read());
  const auto schema = to_arrow(scan.schema().fields);
  Records rows;
  while (const Batch batch = source.next()) {
    check(batch->ValidateFull());
    EXPECT_TRUE(batch->schema()->Equals(*schema)) << batch->schema()->ToString();
    const size_t first = rows.size();
    rows.resize(first + batch->num_rows());
    for (const ArrayPtr& column : batch->columns()) {
      for (int64_t i = 0; i < column->length(); ++i)
        rows[first + i].push_back(value_at(*column, i));
    }
  }
  EXPECT_EQ(scan.count(), std::ssize(rows));
  return rows;
}

testing::AssertionResult same_rows(const Records& actual, const Records& expected) {
  std::unordered_map<std::string, std::pair<int, const Row*>> surplus;
  for (const Records* side : {&actual, &expected}) {
    for (const Row& row : *side) {
      std::string key;
      for (const Value& value : row) append_identity(key, value);
      auto& [count, example] = surplus[key];
      count += side == &actual ? 1 : -1;
      example = &row;
    }
  }
  std::vector<std::string> differences;
  for (const auto& [key, tally] : surplus) {
    if (tally.first == 0) continue;
    differences.push_back(untyped_text(Value(*tally.second)) +
                          (tally.first > 0 ? " is extra" : " is missing"));
  }
  if (differences.empty()) return testing::AssertionSuccess();
  std::ranges::sort(differences);
  differences.resize(std::min<size_t>(differences.size(), 6));
  return testing::AssertionFailure() << str("{} rows, for {} expected:\n{}", actual.size(),
                                            expected.size(), join(differences, "\n"));
}

std::string show(const Scan& scan) {
  std::vector<std::string> lines;
  for (const Row& row : read(scan)) {
    std::vector<std::string> cells;
    for (const Field& field : scan.schema().fields) {
      const Value& value = row[cells.size()];
      cells.push_back(value.is_null() ? "null" : format_value(field.type, value));
    }
    lines.push_back(join(cells, ","));
  }
  std::ranges::sort(lines);
  return join(lines, " ");
}

Records numbered(int64_t count, const std::function<Row(int64_t)>& rest) {
  Records rows;
  for (int64_t id = 0; id < count; ++id) {
    Row& row = rows.emplace_back(rest ? rest(id) : Row());
    row.insert(row.begin(), id);
  }
  return rows;
}

Value value_of(std::string_view type, std::string_view text) {
  return parse_value(Type::parse(type), text).value();
}

Properties write_mode(int format_version, const std::string& mode, const std::string& file_format) {
  return {{"format-version", std::to_string(format_version)},
          {"write.delete.mode", mode},
          {"write.update.mode", mode},
          {"write.merge.mode", mode},
          {"write.format.default", file_format}};
}

Lake::Lake(std::string_view schema, std::string partition_by, Properties properties, uint64_t seed)
    : runtime(std::make_shared<SeededRuntime>(seed)),
      bare_io(make_memory_io([clock = runtime] { return clock->clock_ms.load(); })),
      bare_store(make_memory_store()),
      catalog(
          catalog_over(with_faults(bare_io, faults), with_faults(bare_store, faults), runtime)) {
  faults->hook = [this](const Call& call) {
    const std::lock_guard lock(mutex_);
    if (call.method == "create") created_.emplace(call.subject);
    if (call.method == "open") ++opened_[std::string(call.subject)];
    return Fault::kNone;
  };
  catalog.create_namespace("db");
  catalog.create_table("db.t", {.schema = Schema::parse(schema),
                                .partition_by = std::move(partition_by),
                                .properties = std::move(properties)});
}

Catalog Lake::observer() const { return catalog_over(bare_io, bare_store, runtime); }

MetadataPtr Lake::metadata() const { return table().impl().state.metadata; }

Scan Lake::scan(std::string_view filter, std::vector<std::string> columns) const {
  return table().scan({.columns = std::move(columns), .filter = Expression::parse(filter)});
}

Table Lake::change(const std::function<void(Transaction&)>& make) const {
  Transaction transaction = table().begin();
  make(transaction);
  return transaction.commit();
}

Table Lake::append(const Records& rows) const {
  return change([&](Transaction& tx) { tx.append(stream(rows)); });
}

Table Lake::delete_where(std::string_view filter) const {
  return change([&](Transaction& tx) { tx.delete_where(Expression::parse(filter)); });
}

Table Lake::evolve(const std::vector<SchemaChange>& changes) const {
  return change([&](Transaction& tx) { tx.update_schema(changes); });
}

Table Lake::delete_keys(const std::vector<std::string>& key, Records rows) const {
  const Table current = table();
  Fields fields;
  for (const std::string& name : key) fields.push_back(*find_child(current.schema().fields, name));
  fields.push_back(reserved::change_type());
  for (Row& row : rows) row.emplace_back("DELETE");
  return change([&](Transaction& tx) {
    tx.apply_changes(stream_of(fields, rows), key, {}, {.equality_deletes = true});
  });
}

DataFile Lake::write_file(const Fields& fields, const Records& rows, const std::string& format,
                          Properties properties) const {
  const std::string path = str("/elsewhere/{}.{}", runtime->random_uuid(), format);
  const auto create = format == "orc"    ? create_orc
                      : format == "avro" ? create_avro
                                         : create_parquet;
  const auto writer = create(bare_io->create(path), {fields, std::move(properties), runtime});
  writer->write(make_batch(to_arrow(fields), rows));
  WrittenFile written = writer->close();
  return {.path = path,
          .format = parse_file_format(format),
          .record_count = std::ssize(rows),
          .size_bytes = written.size_bytes,
          .split_offsets = std::move(written.split_offsets)};
}

void Lake::commit(FileChange change) const {
  const Table current = table();
  const Table::Impl& impl = current.impl();
  PendingCommit pending(impl.context, impl.backend, impl.name, impl.state);
  if (!change.read) change.read = pending.current();
  pending.add({}, std::move(change));
  pending.commit();
}

std::vector<EntryPtr> Lake::entries() const {
  const MetadataPtr current = metadata();
  const Context context(bare_io, runtime);
  std::vector<EntryPtr> live;
  for (const ManifestFile& manifest : read_manifest_list(context, *current, current->head())) {
    for (ManifestReader reader(context, *current, manifest); reader.next();) {
      if (reader.entry().is_live()) {
        live.push_back(std::make_shared<ManifestEntry>(reader.whole_entry()));
      }
    }
  }
  return live;
}

std::vector<DataFile> Lake::files(Content content) const {
  std::vector<DataFile> found;
  for (const EntryPtr& entry : entries()) {
    if (entry->file.content == content) found.push_back(entry->file);
  }
  return found;
}

std::string Lake::bytes_of_file(const std::string& path) const {
  return bare_io->read_file(path, SIZE_MAX);
}

void Lake::replace_file(const std::string& path, std::string_view bytes) const {
  bare_io->remove(path);
  bare_io->write_file(path, bytes);
}

std::set<std::string> Lake::stored_paths() const {
  const std::lock_guard lock(mutex_);
  std::set<std::string> paths = created_;
  std::erase_if(paths, [&](const std::string& path) {
    return static_cast<bool>(fails(kNotFound, "", [&] { bare_io->open(path); }));
  });
  return paths;
}

int Lake::times_opened(const std::string& path) const {
  const std::lock_guard lock(mutex_);
  const auto found = opened_.find(path);
  return found != opened_.end() ? found->second : 0;
}

}  // namespace nunatak::test
