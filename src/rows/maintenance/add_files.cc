// Each file is read once, so that its metrics and partition are what its rows say, and a file that
// the table could not read is refused now.

#include "rows/maintenance/add_files.h"

#include <ranges>

#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/catalog/ownership_records.h"
#include "kernel/catalog/table_folders.h"
#include "kernel/commit/conflicts.h"
#include "kernel/io/concurrency.h"
#include "kernel/io/path.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/ownership.h"
#include "kernel/retention/neighbours.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "rows/arrow/arrow_types.h"
#include "rows/formats/old_calendar.h"
#include "rows/maintenance/file_survey.h"

namespace nunatak {
namespace {

using enum TypeId;

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte =
        text[at] == '%' && at + 2 < text.size() ? from_hex(text.substr(at + 1, 2)) : std::nullopt;
    plain += byte ? (*byte)[0] : text[at];
    if (byte) at += 2;
  }
  return plain;
}

using FolderValues = std::vector<std::pair<std::string, std::string>>;

FolderValues values_in_order(std::string_view path) {
  FolderValues values;
  for (const std::string& part : split(parent_of(path), '/')) {
    const size_t mark = part.find('=');
    if (mark != part.npos)
      values.emplace_back(percent_decoded(part.substr(0, mark)),
                          percent_decoded(part.substr(mark + 1)));
  }
  return values;
}

constexpr std::string_view kNullFolder = "__HIVE_DEFAULT_PARTITION__";

std::vector<ListedFile> files_below(FileIO& io, const std::string& location,
                                    const Properties& filter) {
  std::vector<ListedFile> files;
  io.walk(location, [&](ListedFile file) {
    const std::string_view relative = std::string_view(file.path).substr(location.size());
    if (relative.find("/_delta_log/") != relative.npos ||
        relative.find("/.hoodie/") != relative.npos)
      fail(kUnsupported,
           "{} holds a Delta Lake or Hudi table, of whose files only some are current", location);
    if (!is_hidden(relative)) files.push_back(std::move(file));
  });
  if (files.empty()) {
    try {
      files.push_back({location, io.open(location)->size()});
    } catch (const Error& error) {
      if (error.code() != kNotFound && error.code() != kInvalidArgument) throw;
      fail(kNotFound, "there is no file at or below {}", location);
    }
  }
  std::erase_if(files, [&](const ListedFile& file) {
    const Properties values = folder_values(file.path);
    return std::ranges::any_of(filter, [&](const auto& wanted) {
      const auto found = values.find(to_lower(wanted.first));
      return found == values.end() || found->second != wanted.second;
    });
  });
  if (files.empty()) fail(kNotFound, "no folder below {} matches the partition filter", location);
  std::ranges::sort(files, {}, &ListedFile::path);
  return files;
}

// Our reader converts whatever fits, but a file must also mean the same to other engines. Spark
// takes milliseconds and nanoseconds for microseconds, and fails on the rest of what is refused.
void check_encodings(const arrow::DataType& type, const std::string& column) {
  using Id = arrow::Type;
  if (type.id() == Id::DICTIONARY)
    return check_encodings(*static_cast<const arrow::DictionaryType&>(type).value_type(), column);
  const bool has_odd_unit =
      (type.id() == Id::TIMESTAMP &&
       static_cast<const arrow::TimestampType&>(type).unit() < arrow::TimeUnit::MICRO) ||
      type.id() == Id::TIME32 || type.Equals(arrow::time64(arrow::TimeUnit::NANO));
  if (has_odd_unit || arrow::is_unsigned_integer(type.id()) || type.id() == Id::HALF_FLOAT ||
      type.id() == Id::NA) {
    fail(kInvalidArgument, "its column {} has type {}, which Iceberg lacks; load it instead",
         excerpt(column), type.ToString());
  }
  for (const auto& child : type.fields()) check_encodings(*child->type(), column);
}

bool is_readable_as(const Type& from, const Type& to, FileFormat format) {
  const auto is_among = [](const Type& type, std::initializer_list<TypeId> ids) {
    return std::ranges::count(ids, type.id) > 0;
  };
  const auto both_among = [&](std::initializer_list<TypeId> ids) {
    return is_among(from, ids) && is_among(to, ids);
  };
  if (can_promote(from, to, 2)) return true;
  if (format == FileFormat::kOrc) return both_among({kUuid, kFixed, kBinary});
  return both_among({kTimestamp, kTimestampTz}) || both_among({kTimestampNs, kTimestampTzNs}) ||
         (from.id == kFixed && is_among(to, {kUuid, kBinary}));
}

void check_types(const SourceColumns& columns, const Fields& stored, const Fields& fields,
                 bool by_position, FileFormat format) {
  for (size_t i = 0; i < columns.size() && i < stored.size(); ++i) {
    const auto field = by_position ? fields.begin() + std::min(i, fields.size())
                                   : std::ranges::find(fields, columns[i].id, &Field::id);
    if (field == fields.end()) continue;  // It is read only to tell where its struct is null.
    const Type from = columns[i].is_enum ? kString : stored[i].type;
    const Type& to = field->type;
    if (!is_readable_as(from, to, format)) {
      fail(kInvalidArgument, "its column {} has type {}, but the table's has {}; load it instead",
           excerpt(field->name), from.to_string(), to.to_string());
    }
    if (to.is_nested())
      check_types(columns[i].children, from.fields, to.fields, to.id != kStruct, format);
  }
}

void check_names(const SourceColumns& columns, const Fields& fields) {
  for (const SourceColumn& column : columns) {
    const Field* named = find_child(fields, column.name);
    if (named == nullptr) continue;
    if (named->id != column.id) {
      fail(kInvalidArgument, "its column {} would not be read as {}: {}", excerpt(column.name),
           excerpt(named->name),
           column.name == named->name
               ? "the table's name mapping gives that name to an earlier column"
               : "letter case matters");
    }
    check_names(column.children, named->type.fields);
  }
}

// Ids in the file outrank the name mapping, so they must be this table's, at every depth.
void check_ids(const SourceColumns& columns, const Fields& fields, const Fields& all,
               bool by_position) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const SourceColumn& column = columns[i];
    const Field* named = !by_position        ? find_child(fields, column.name)
                         : i < fields.size() ? &fields[i]
                                             : nullptr;
    const bool is_right =
        column.id == SourceColumn::kNoId ? named == nullptr : named == find_field(all, column.id);
    if (!is_right) {
      fail(kInvalidArgument,
           "its column {} has {}, which is not that column's in the table; load it instead",
           excerpt(column.name),
           column.id == SourceColumn::kNoId ? "no field id" : str("the field id {}", column.id));
    }
    const bool is_alike = named != nullptr && named->type.id == column.nesting;
    if (is_alike) check_ids(column.children, named->type.fields, all, column.nesting != kStruct);
  }
}

// Iceberg's readers would take other times from the file than its writer meant.
void check_times(const FileReader& file) {
  if (file.drops_nanoseconds())
    fail(kInvalidArgument,
         "its INT96 timestamps have nanoseconds, which Iceberg would drop; load it instead");
  const ReadRequest request{.columns = in_old_calendar(file.columns())};
  for (size_t segment = 0; segment < file.segment_count() && !request.columns.empty(); ++segment) {
    file.read(segment, request, [&](const Batch& batch, int64_t) {
      if (to_gregorian(request.columns, batch) == batch) return;
      fail(kInvalidArgument,
           "it has dates of the Julian calendar, which Iceberg would misread; load it instead");
    });
  }
}

void check_columns(const StoredFile& file, const Fields& fields, FileFormat format) {
  if (has_any_id(file.reader().columns()))
    check_ids(file.reader().columns(), fields, fields, false);
  check_times(file.reader());
  check_names(file.columns(), fields);
  const ReadRequest request{.columns = select_columns(file.columns(), fields), .wanted = fields};
  if (request.columns.empty()) fail(kInvalidArgument, "it has none of the table's columns");
  struct Enough {};
  try {
    for (size_t segment = 0; segment < file.segment_count(); ++segment) {
      file.reader().read(segment, request, [&](const Batch& batch, int64_t) {
        for (int i = 0; i < batch->num_columns(); ++i)
          check_encodings(*batch->column(i)->type(), request.columns.at(i).name);
        check_types(request.columns, from_arrow(*batch->schema()), fields, false, format);
        throw Enough();  // NOLINT(bugprone-std-exception-baseclass)
      });
    }
  } catch (const Enough&) {
    return;
  }
}

// A folder's value serves for an identity column that the file lacks.
std::map<int, Value> constants_for(const StoredFile& file, const std::string& path,
                                   const TableMetadata& table) {
  std::map<int, Value> constants;
  const Properties values = folder_values(path);
  for (const Field& column : table.schema().fields) {
    const auto given = values.find(to_lower(column.name));
    if (given == values.end() || find_column(file.columns(), column.id) != nullptr) continue;
    const auto is_its_identity = [&](const PartitionField& field) {
      return field.source_id == column.id && field.transform == Transform();
    };
    if (std::ranges::none_of(table.spec().fields, is_its_identity)) {
      fail(kInvalidArgument,
           "only its folder gives the column {}, so the table must be partitioned by that",
           excerpt(column.name));
    }
    const auto value =
        given->second == kNullFolder ? Value() : parse_value(column.type, given->second);
    if (!value)
      fail(kInvalidArgument, "{} is not a value for the column {}", excerpt(given->second),
           excerpt(column.name));
    constants[column.id] = *value;
  }
  return constants;
}

DataFile describe_file(const Context& context, const TableMetadata& table, const ListedFile& listed,
                       FileFormat format) {
  DataFile file{.path = listed.path,
                .format = format,
                .spec_id = table.default_spec_id,
                .record_count = -1,
                .size_bytes = listed.size};
  const StoredFile stored(context, file, &table);
  const Fields& fields = table.schema().fields;
  check_columns(stored, fields, format);
  const MetricsModes modes = metrics_modes(table, fields);
  MetricsCollector metrics(fields, modes);
  const PartitionSpec& spec = table.spec();
  const FileSurvey survey(stored, fields, spec, constants_for(stored, file.path, table),
                          [&](const Batch& batch) { metrics.add(batch); });
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind == Transform::Kind::kUnknown)
      fail(kUnsupported, "the transform of {} is unknown", excerpt(field.name));
    const auto value = survey.partition_value(file.partition.size());
    if (!value)
      fail(kInvalidArgument, "its rows lie in more than one partition of {}; load it instead",
           excerpt(field.name));
    file.partition.push_back(*value);
  }
  file.record_count = stored.row_count();
  file.metrics = metrics.finish({});
  // Of a column that the file lacks, what was measured is a default or a folder's name.
  std::erase_if(file.metrics, [&](const ColumnMetrics& one) {
    return find_column(stored.columns(), one.field_id) == nullptr;
  });
  return file;
}

// The other table's upkeep would delete them once it no longer needs them.
void refuse_others_files(const LoadedTable& table, const std::vector<std::string>& locations,
                         const std::vector<ListedFile>& files) {
  const auto refuse = [](std::string_view location, std::string_view owner) {
    fail(kDenied, "{} holds files of {}; insert its rows, or copy the table", location, owner);
  };
  std::map<std::string, bool> folders;  // Whether an engine may have written one of its files.
  for (const ListedFile& file : files) {
    if (is_metadata_file(file.path)) refuse(parent_of(parent_of(file.path)), "a table");
    folders[std::string(parent_of(file.path))] |= is_engine_file_name(file_name_of(file.path));
  }
  // A table may keep its data far from its metadata, and then only the catalog knows.
  LoadedTable remembering = table;
  remembering.backend = remembering_neighbours(table.backend);
  for (const auto& [folder, is_written] : folders) {
    if (const auto other = neighbour_sharing(remembering, folder, /*counts_inner=*/is_written))
      refuse(folder, *other);
  }
  for (const std::string& location : locations) {
    if (const auto other = other_table_around(table, location, /*counts_dropped=*/true))
      refuse(location, "the table in " + *other);
  }
}

// A reader's batches have no names.
Fields named_after(Fields fields, const SourceColumns& columns, TypeId parent) {
  for (size_t i = 0; i < fields.size() && i < columns.size(); ++i) {
    Type& type = fields[i].type;
    if (parent == kStruct) fields[i].name = columns[i].name;
    if (columns[i].is_enum) type = kString;
    if (columns[i].is_int96) type = kTimestampTz;
    type.fields = named_after(type.fields, columns[i].children, type.id);
  }
  return fields;
}

Fields columns_in(const Context& context, const ListedFile& file) {
  const auto reader = open_parquet(context.io->open_expecting(file.path, file.size));
  const ReadRequest request{.columns = reader->columns()};
  for (size_t segment = 0; segment < reader->segment_count(); ++segment) {
    if (const Batch batch = reader->open(segment, request)().batch)
      return named_after(from_arrow(*batch->schema()), request.columns, kStruct);
  }
  return {};
}

// Types that are not alike are left for the check of each file.
void unite(Fields& all, const Fields& more, TypeId parent = kStruct) {
  for (size_t i = 0; i < more.size(); ++i) {
    const Field& field = more[i];
    const size_t at =
        parent == kStruct ? std::ranges::find(all, field.name, &Field::name) - all.begin() : i;
    if (at == all.size()) all.push_back(field);
    all[at].required = parent == kMap && i == 0;
    Type& type = all[at].type;
    if (type.is_nested() && type.id == field.type.id)
      unite(type.fields, field.type.fields, type.id);
    if (!type.is_nested() && can_promote(type, field.type, 2)) type = field.type;
  }
}

// Only one that gives back the very text of each, so that 007 stays.
Type type_for(const std::set<std::string>& texts) {
  for (const Type type : {kInt, kLong, kDate}) {
    const auto fits = [&](const std::string& text) {
      const auto value = parse_value(type, text);
      return value && format_value(type, *value) == text;
    };
    if (!texts.empty() && std::ranges::all_of(texts, fits)) return type;
  }
  return kString;
}

}  // namespace

Properties folder_values(const std::string& path) {
  Properties values;
  for (const auto& [name, value] : values_in_order(path)) values[to_lower(name)] = value;
  return values;
}

TableDefinition definition_for_parquet(const Context& context, const std::string& location) {
  const std::vector<ListedFile> files = files_below(*context.io, location, {});
  std::vector<Fields> columns(files.size());
  parallel_for(
      *context.runtime, threads_for(*context.io, *context.runtime, location, 2 * kBatchBytes),
      files.size(), [&](size_t i) {
        columns[i] = at_place(files[i].path, [&] { return columns_in(context, files[i]); });
      });
  TableDefinition definition;
  Fields& fields = definition.schema.fields;
  for (const Fields& more : columns) unite(fields, more);
  if (fields.empty()) fail(kInvalidArgument, "no file below {} has a row", location);

  const FolderValues first = values_in_order(files[0].path.substr(location.size()));
  std::vector<std::set<std::string>> texts(first.size());
  for (const ListedFile& file : files) {
    const FolderValues own = values_in_order(file.path.substr(location.size()));
    if (!std::ranges::equal(own | std::views::keys, first | std::views::keys))
      fail(kInvalidArgument, "{} and {} lie in folders of different partition columns",
           files[0].path, file.path);
    for (size_t i = 0; i < own.size(); ++i) {
      if (own[i].second != kNullFolder) texts[i].insert(own[i].second);
    }
  }
  std::vector<std::string> terms;
  for (size_t i = 0; i < first.size(); ++i) {
    if (find_child(fields, first[i].first) == nullptr)
      fields.push_back({.name = first[i].first, .type = type_for(texts[i])});
    terms.push_back(quote_name(first[i].first));
  }
  definition.partition_by = join(terms, ", ");
  return definition;
}

AddFilesResult stage_added_files(PendingCommit& pending, const std::vector<std::string>& paths,
                                 const AddFilesOptions& options, const WriteOptions& write) {
  LoadedTable table = pending.table();
  table.state.metadata = pending.current();
  refuse_if_encrypted(table.metadata(), "add_files",
                      "the files are in clear, so load them instead");
  const Context& context = table.context;
  const FileFormat format = parse_file_format(
      choice_property({{"format", options.format}}, "format", {"parquet", "orc", "avro"}));
  std::vector<ListedFile> listed;
  std::vector<std::string> locations;
  for (const std::string& path : paths) {
    locations.push_back(absolute_location(path));
    std::ranges::move(files_below(*context.io, locations.back(), options.partition_filter),
                      std::back_inserter(listed));
  }
  refuse_others_files(table, locations, listed);
  std::unordered_set<std::string> seen;
  std::erase_if(listed, [&](const ListedFile& file) { return !seen.insert(file.path).second; });
  std::vector<std::string> added;
  for (const ListedFile& file : listed) added.push_back(file.path);
  if (options.check_duplicate_files)
    refuse_duplicates(context, table.metadata(), parent_for(table.metadata(), write.branch), added);

  Updates updates;
  if (!table.metadata().properties.contains(kNameMappingProperty)) {
    NameMapping mapping;
    extend_mapping(mapping, table.metadata().schema().fields);
    // Setting the schema that it has makes a concurrent rename a conflict.
    updates = {update::SetProperties{{{std::string(kNameMappingProperty), to_json(mapping)}}},
               update::SetCurrentSchema{table.metadata().current_schema_id}};
  }
  FileChange change{
      .read = std::make_shared<TableMetadata>(apply_updates(table.metadata(), "", updates, 0)),
      .branch = write.branch,
      .staged_only = !write.wap_id.empty(),
      .owns_added_files = false,
      .adds_each_file_once = options.check_duplicate_files,
      .summary = write.summary};
  change.added.resize(listed.size());
  constexpr int64_t kMaxHeldBytes = 256 << 20;
  int64_t largest = 0;
  for (const ListedFile& file : listed) largest = std::clamp(file.size, largest, kMaxHeldBytes);
  const int threads =
      threads_for(*context.io, *context.runtime, listed.empty() ? "" : listed[0].path, 2 * largest);
  parallel_for(*context.runtime, threads, listed.size(), [&](size_t i) {
    change.added[i] = at_place(
        listed[i].path, [&] { return describe_file(context, *change.read, listed[i], format); });
  });
  std::erase_if(change.added, [](const DataFile& file) { return file.record_count == 0; });
  std::set<std::string> partitions;
  for (const DataFile& file : change.added) partitions.insert(file.partition_key());
  const AddFilesResult result{std::ssize(change.added), std::ssize(partitions)};
  if (result.files == 0) return result;
  record_added_files(*context.io, *context.runtime, table.metadata(), added);
  pending.add(std::move(updates), std::move(change));
  return result;
}

AddFilesResult add_files(const Table& table, const std::vector<std::string>& paths,
                         const AddFilesOptions& options) {
  const LoadedTable newest = table.impl().newest();
  PendingCommit pending(newest.context, newest.backend, newest.name, newest.state);
  const AddFilesResult result = stage_added_files(pending, paths, options);
  pending.commit();
  return result;
}

}  // namespace nunatak
