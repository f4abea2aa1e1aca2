#include "sql/session/relations.h"

#include "kernel/base/text.h"
#include "rows/arrow/projection.h"
#include "rows/load/file_rows.h"
#include "rows/read/task_reader.h"
#include "rows/table/governed_scan.h"
#include "rows/table/scan_impl.h"

namespace nunatak::sql {
namespace {

BatchSource rows_without_columns(int64_t count) {
  return [count]() mutable -> Batch {
    if (count == 0) return nullptr;
    const int64_t rows = std::min<int64_t>(count, 1 << 24);
    count -= rows;
    return arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()), rows,
                                    arrow::ArrayVector());
  };
}

// Members go in reverse, so the source and its threads end before the scan does.
template <typename Source>
struct Running {
  Scan scan;
  Source source;
};

class ScanRelation : public Relation {
 public:
  using Open = std::function<Scan(const ScanOptions&)>;

  ScanRelation(std::string title, ScanOptions version, Open open)
      : version_(std::move(version)), open_(std::move(open)) {
    name = std::move(title);
    columns = open_(version_).schema().fields;
  }

  int64_t estimate_rows() const override { return kGuessedRows; }

  BatchSource read(const Fields& wanted, const Expression& hint) const override {
    if (wanted.empty()) return rows_without_columns(open_(version_).count());
    const auto running = std::make_shared<Running<BatchSource>>(open(names_of(wanted), hint));
    running->source = running->scan.impl().read();
    return map_batches([running] { return running->source(); },
                       [ordered = Projection::between(running->scan.schema().fields, wanted)](
                           const Batch& batch) { return ordered.apply(batch); });
  }

  std::vector<std::string> explain(const Expression&) const override { return {}; }

 protected:
  Scan open(std::vector<std::string> names, const Expression& filter) const {
    ScanOptions options = version_;
    options.columns = std::move(names);
    options.filter = filter;
    return open_(options);
  }

 private:
  ScanOptions version_;
  Open open_;
};

class TableRelation : public ScanRelation {
 public:
  TableRelation(const Table& table, const ScanOptions& version, std::shared_ptr<ReadSet> reads)
      : ScanRelation(table.name(), version,
                     [table](const ScanOptions& options) { return table.scan(options); }),
        table_(table.impl().state.metadata),
        ref_(version.ref),
        reads_(version.snapshot_id || version.as_of_ms ? nullptr : std::move(reads)) {
    reads_in_part = true;
    const TableMetadata& metadata = *table_;
    for (Field& field : metadata_columns(metadata)) {
      const bool is_empty = field.type.is_nested() && field.type.fields.empty();
      if (!is_empty && find_child(columns, field.name) == nullptr)
        hidden.push_back(std::move(field));
    }
    if (const Snapshot* snapshot = Version::of(metadata, version).snapshot) {
      distinct_counts = nunatak::distinct_counts(metadata, snapshot);
      const auto total = snapshot->summary.find("total-records");
      rows_ = total == snapshot->summary.end()
                  ? kGuessedRows
                  : parse_number<int64_t>(total->second).value_or(kGuessedRows);
    }
  }

  int64_t estimate_rows() const override { return std::max<int64_t>(rows_, 0); }

  BatchSource read(const Fields& wanted, const Expression& hint) const override {
    return chain(read_part(wanted, hint, {}));
  }

  SplitSource read_part(const Fields& wanted, const Expression& hint,
                        const QueryRead& query) const override {
    if (reads_) reads_->add(*table_, ref_, hint);
    if (wanted.empty()) return split_for_each_batch(ScanRelation::read(wanted, hint));
    const auto running = std::make_shared<Running<SplitSource>>(open({}, hint));
    running->source = running->scan.impl().read_for_query(wanted, query);
    return [running] { return running->source(); };
  }

  std::vector<std::string> explain(const Expression& hint) const override {
    std::vector<std::string> lines;
    for (const PruningLevel& level : open({}, hint).explain()) {
      if (level.seen == 0) continue;
      lines.push_back(str("{}: {} of {}",
                          level.level == "partitions" ? "by partition" : level.level, level.skipped,
                          level.seen));
    }
    return lines;
  }

 private:
  MetadataPtr table_;
  std::string ref_;
  std::shared_ptr<ReadSet> reads_;
  int64_t rows_ = 0;
};

class FileRelation : public Relation {
 public:
  FileRelation(const std::string& path, std::shared_ptr<const FileRows> rows)
      : rows_(std::move(rows)) {
    name = path;
    columns = rows_->fields();
  }

  int64_t estimate_rows() const override { return rows_->bytes() / (8 * std::ssize(columns)) + 1; }

  BatchSource read(const Fields& wanted, const Expression&) const override {
    return map_batches(rows_->read(), [chosen = Projection::between(columns, wanted)](
                                          const Batch& batch) { return chosen.apply(batch); });
  }

  std::vector<std::string> explain(const Expression&) const override { return {}; }

 private:
  std::shared_ptr<const FileRows> rows_;
};

}  // namespace

std::shared_ptr<Relation> file_relation(const Context& context, const std::string& path,
                                        const std::string& format, KeptSources& kept) try {
  const std::string key = format + ":" + path;
  if (!kept.files.contains(key))
    kept.files[key] = std::make_shared<FileRows>(context, path, format);
  return std::make_shared<FileRelation>(path, kept.files.at(key));
} catch (const Error& error) {
  if (error.code() != kInvalidArgument) throw;
  fail(kInvalidArgument, "{}. For options, load the file, or use read_csv or read_json",
       error.what());
}

std::shared_ptr<Relation> rows_relation(const Table& table, const ScanOptions& version,
                                        std::shared_ptr<ReadSet> reads) {
  return std::make_shared<TableRelation>(table, version, std::move(reads));
}

std::shared_ptr<Relation> queried_relation(const Table& table, const ScanOptions& version,
                                           std::shared_ptr<ReadSet> reads, KeptSources& kept) {
  const TableMetadata& metadata = table.impl().metadata();
  if (!metadata.read_rules) return rows_relation(table, version, std::move(reads));
  if (reads && !version.snapshot_id && !version.as_of_ms) reads->add(metadata, version.ref, {});
  if (kept.salt.empty()) kept.salt = new_salt();
  return std::make_shared<ScanRelation>(table.name(), version,
                                        [table, salt = kept.salt](const ScanOptions& options) {
                                          return governed_scan(table, options, salt);
                                        });
}

std::shared_ptr<Relation> metadata_relation(const Table& table, const std::string& name,
                                            const ScanOptions& version) {
  return std::make_shared<ScanRelation>(
      table.name() + "." + name, version,
      [table, name](const ScanOptions& options) { return table.inspect(name, options); });
}

std::shared_ptr<Relation> changes_relation(const Table& table, const ChangesOptions& options) {
  return std::make_shared<ScanRelation>(
      table.name() + ".changes", options.scan, [table, options](const ScanOptions& scan) {
        return table.changes({scan, options.pair_updates, options.key});
      });
}

}  // namespace nunatak::sql
