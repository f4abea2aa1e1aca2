#include "rows/export/export.h"

#include "kernel/base/text.h"
#include "kernel/catalog/table_folders.h"
#include "kernel/io/path.h"
#include "kernel/retention/neighbours.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/export/row_text.h"
#include "rows/spill/partitioner.h"

namespace nunatak {
namespace {

const std::string kNullFolder = "__HIVE_DEFAULT_PARTITION__";

bool is_text(const std::string& format) { return format == "csv" || format == "json"; }

void replace_unknown_types(Fields& fields) {
  for (Field& field : fields) {
    if (field.type.id == TypeId::kUnknown) field.type = TypeId::kString;
    replace_unknown_types(field.type.fields);
  }
}

// As Hive escapes the parts of name=value, so that none can leave its folder.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool is_plain =
        is_letter(c) || is_digit(c) || (c & 0x80) != 0 || c == '-' || c == '_' || c == '.';
    safe += is_plain ? std::string(1, c) : "%" + to_hex({&c, 1});
  }
  // DuckDB takes that word for null before it undoes the escapes.
  return to_lower(safe) == "null" ? "%" + to_hex(safe.substr(0, 1)) + safe.substr(1) : safe;
}

std::string format_for(const std::string& path, const ExportOptions& options) {
  const std::string ending = to_lower(split(file_name_of(path), '.').back());
  std::string format = options.format.empty() ? ending : options.format;
  if (format == "jsonl" || format == "ndjson") format = "json";
  const bool is_packed = ending == "gz" || ending == "zst";
  if (options.format.empty() && is_packed) format = "csv";
  if (!is_text(format) && format != "parquet" && format != "orc" && format != "avro")
    fail(kInvalidArgument, "give the FORMAT as parquet, orc, avro, csv or json");
  const bool is_compressed = !options.compression.empty() && options.compression != "none";
  if (is_text(format) && (is_compressed || is_packed))
    fail(kUnsupported, "CSV and JSON are written without compression");
  return format;
}

struct NoFile : OutputFile {
  void write(std::string_view) override {}
  void close() override {}
};

// Only the catalog knows of a table that keeps its data far from its metadata, and only a SQL
// catalog can be searched quickly. A damaged table must not stand in the way of an export.
std::optional<std::string> table_using(const LoadedTable& nobody, const std::string& folder) {
  auto table = other_table_around(nobody, folder, /*counts_dropped=*/true);
  if (table || nobody.backend->home() == nullptr) return table;
  tolerating({kCorrupt, kIo},
             [&] { table = neighbour_sharing(nobody, folder, /*counts_inner=*/false); });
  return table ? std::optional(str("{}, where {} writes,", folder, *table)) : std::nullopt;
}

}  // namespace

int64_t write_rows(const Fields& fields, const BatchSource& rows, std::unique_ptr<OutputFile> file,
                   const ExportOptions& options, const std::shared_ptr<Runtime>& runtime) {
  const std::string& format = options.format;
  int64_t count = 0;
  if (is_text(format)) {
    if (format == "csv" && options.has_header) file->write(csv_header(names_of(fields)));
    for (Batch batch; (batch = rows()); count += batch->num_rows())
      file->write(std::string_view(*(format == "csv" ? csv_lines : json_lines)(fields, batch)));
    file->close();
    return count;
  }
  WriteRequest request{
      .fields = fields, .runtime = runtime, .may_use_threads = true, .is_plain = true};
  int last_id = 0;
  assign_ids(request.fields, last_id);
  replace_unknown_types(request.fields);
  if (format == "parquet" || !options.compression.empty())
    request.properties[str("write.{}.compression-codec", format)] =
        options.compression.empty() ? "zstd" : options.compression;
  const Projection projection = Projection::by_name(*to_arrow(fields), request.fields);
  const auto writer = create_file(parse_file_format(format), std::move(file), request);
  for (Batch batch; (batch = rows()); count += batch->num_rows())
    writer->write(projection.apply(batch));
  writer->close();
  return count;
}

Export::Export(const Catalog& catalog, const std::string& path, Fields fields,
               ExportOptions options)
    : context_(catalog.impl().context),
      path_(absolute_location(path)),
      fields_(std::move(fields)),
      options_(std::move(options)) {
  options_.format = format_for(path_, options_);
  int last_id = 0;
  assign_ids(fields_, last_id);
  validate_schema({fields_}, kNewestFormatVersion);
  for (const std::string& name : options_.partition_by) {
    const FieldPath column = resolve_name(fields_, name);
    if (column.size() > 1 || !is_scalar(column[0]->type) ||
        std::ranges::count(partition_ids_, column[0]->id) > 0)
      fail(kInvalidArgument,
           "files are partitioned by whole columns of single values, each once, and not by {}",
           excerpt(name));
    partition_ids_.push_back(column[0]->id);
  }
  const bool is_folder = !partition_ids_.empty();
  if (partition_ids_.size() == fields_.size())
    fail(kInvalidArgument, "PARTITION_BY leaves the files no column");
  if (options_.appends && !is_folder)
    fail(kInvalidArgument, "APPEND adds files to a folder, so it needs PARTITION_BY");
  at_place(options_.compression.empty() ? "FORMAT" : "COMPRESSION", [&] {
    write_rows(fields_, each_batch_of({}), std::make_unique<NoFile>(), options_, context_.runtime);
  });
  const LoadedTable nobody{context_, catalog.impl().backend, {{"default"}}};
  if (const auto table = table_using(nobody, is_folder ? path_ : std::string(parent_of(path_))))
    fail(kDenied,
         "{} is the folder of a table or view, whose upkeep could delete the files. Choose another "
         "folder",
         *table);
  if (is_folder && !options_.appends && context_.io->any_file_below(path_))
    fail(kAlreadyExists, "{} has files already. Choose another folder, or add to them with APPEND",
         path_);
  if (!is_folder && tolerating({kNotFound, kDenied}, [&] { context_.io->open(path_)->size(); }))
    fail(kAlreadyExists, "{} already exists, and no file is ever overwritten", path_);
}

ExportResult Export::write(const BatchSource& rows) const {
  if (!partition_ids_.empty()) return write_partitions(rows);
  return {write_rows(fields_, rows, context_.io->create(path_), options_, context_.runtime), 1};
}

std::string Export::folder_for(const std::vector<Value>& partition) const {
  std::string folder = path_;
  for (size_t i = 0; i < partition.size(); ++i) {
    const Field& field = *find_field(fields_, partition_ids_[i]);
    if (partition[i] == Value(kNullFolder) || partition[i] == Value(std::string()))
      fail(kInvalidArgument, "the value {} of {} would be read back as null from a folder's name",
           excerpt(partition[i].bytes()), excerpt(field.name));
    folder +=
        str("/{}={}", escaped(field.name),
            partition[i].is_null() ? kNullFolder : escaped(format_value(field.type, partition[i])));
  }
  return folder;
}

// All rows are gathered first, so a query that fails leaves nothing, and one file is open at a
// time.
ExportResult Export::write_partitions(const BatchSource& rows) const {
  Partitioner partitions;
  Reservation memory(context_.runtime->memory, Share::kQuarter);
  while (const Batch batch = rows()) {
    const int64_t held = memory.bytes() + static_cast<int64_t>(bytes_of(batch));
    partitions.add(SplitBatch::of(batch, key_columns(batch, fields_, partition_ids_)));
    if (memory.try_resize(held)) continue;
    for (size_t i = 0; i < partitions.size(); ++i) partitions.spill(i);
    memory.resize(0);
  }
  Fields kept = fields_;
  std::erase_if(
      kept, [&](const Field& field) { return std::ranges::count(partition_ids_, field.id) > 0; });
  const Projection projection = Projection::between(fields_, kept);
  const std::string name = str("data_{}.{}", context_.runtime->random_uuid(), options_.format);
  std::vector<std::string> paths;
  for (size_t i = 0; i < partitions.size(); ++i)
    paths.push_back(folder_for(partitions.values(i)) + "/" + name);
  std::vector<std::string> written;
  int64_t count = 0;
  try {
    for (size_t i = 0; i < partitions.size(); ++i) {
      context_.runtime->check_interrupt();
      const std::string& path = paths[i];
      count += write_rows(kept,
                          map_batches(partitions.take(i),
                                      [&](const Batch& batch) { return projection.apply(batch); }),
                          context_.io->create(path), options_, context_.runtime);
      written.push_back(path);
    }
  } catch (...) {
    for (const std::string& path : written) context_.io->remove_quietly(path);
    throw;
  }
  return {count, std::ssize(written)};
}

}  // namespace nunatak
