#include "rows/load/load_plan.h"

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/evolution.h"
#include "kernel/retention/load_record.h"
#include "rows/load/columns.h"
#include "rows/load/fills.h"
#include "rows/load/sources/find_sources.h"
#include "rows/load/sources/formats.h"
#include "rows/load/text/csv_tokenizer.h"
#include "rows/table/impl.h"
#include "rows/table/transaction_impl.h"

namespace nunatak {
namespace {

constexpr size_t kMaxSchemaFileBytes = 16 << 20;

void check_options(const LoadOptions& options) {
  const auto refuse_if = [](bool is_wrong, std::string_view why) {
    if (is_wrong) fail(kInvalidArgument, "{}", why);
  };
  if (options.delimiter != 0 && !is_valid_delimiter(options.delimiter)) {
    fail(kInvalidArgument, "{} cannot be a delimiter", excerpt({&options.delimiter, 1}));
  }
  if (!options.format.empty() && !format_named(options.format)) {
    fail(kUnsupported,
         "the format {} cannot be loaded; only csv, json, xlsx, parquet, orc, avro and arrow can",
         excerpt(options.format));
  }
  for (const char mark : {options.quote, options.escape}) {
    const bool is_usable = (mark & 0x80) == 0 && mark > ' ' && mark != options.delimiter &&
                           std::string_view(",;|").find(mark) == std::string_view::npos;
    if (mark != 0 && !is_usable)
      fail(kInvalidArgument, "{} cannot be a quote or an escape", excerpt({&mark, 1}));
  }
  check_date_format(options.date_format);
  refuse_if(!options.date_columns.empty() && !is_epoch_format(options.date_format),
            "`date_columns` needs `date_format=excel`, excel-1904, epoch-s or epoch-ms");
  refuse_if(options.partial && options.mode != LoadMode::kUpsert, "only an upsert can be partial");
  for (const std::string& pattern : options.from_path) check_fill_pattern(pattern);
  for (const std::string& pattern : options.from_line) check_fill_pattern(pattern);
  const char mark = options.decimal_mark;
  refuse_if(mark != 0 && mark != '.' && mark != ',', "the decimal mark is a point or a comma");
  refuse_if(options.skip_lines.value_or(0) < 0 || options.skip_trailer < 0 || options.watch_ms < 0,
            "lines to skip, and the time to wait, cannot be negative");
  refuse_if(options.batch_files < 1 || options.batch_bytes < 1, "a batch cannot be empty");
  refuse_if(options.schema && !options.schema_file.empty(),
            "give a schema or a schema file, not both");
  refuse_if(!options.key.empty() && options.mode != LoadMode::kUpsert,
            "a key is only for an upsert");
  refuse_if(options.once && options.mode == LoadMode::kOverwrite,
            "`once` cannot overwrite, since that would delete the files that it skips");
  refuse_if(options.once && !options.write.wap_id.empty(),
            "`once` cannot stage under a WAP id; load to a branch, and fast-forward to it");
  refuse_if(options.write.summary.contains(kLoadedKey),
            "the summary key nunatak.loaded is kept for the record of `once`");
  refuse_if(options.watch_ms > 0 && options.path_list == "-", "`watch` cannot read standard input");
  refuse_if(options.executor && options.mode == LoadMode::kUpsert,
            "an upsert cannot use an executor");
}

// Else the user would get numbers for the dates that they asked for.
void check_date_columns(const Fields& fields, const LoadOptions& options, bool has_known_types) {
  if (is_epoch_format(options.date_format) && options.date_columns.empty() && !has_known_types) {
    fail(kInvalidArgument,
         "say which columns `date_format={}` is for, with `date_columns` or `schema`",
         options.date_format);
  }
  for (const std::string& name : options.date_columns) {
    bool is_there = false;
    walk(fields, [&](const FieldPath& path) {
      is_there |= loose_name(path.back()->name) == loose_name(name);
    });
    if (!is_there)
      fail(kInvalidArgument, "`date_columns`: there is no column {}{}", excerpt(name),
           suggestion(name, names_of(fields)));
  }
}

std::string describe_columns(const Fields& fields) {
  const std::string text = Type::struct_of(fields).to_string();
  const size_t start = text.find('<') + 1;
  return text.substr(start, text.size() - start - 1);
}

void check_agreement(const Table& table, const LoadOptions& options) {
  const auto compare = [&](std::string_view what, const std::string& own,
                           const std::string& given) {
    if (own == given) return;
    fail(kInvalidArgument, "the table {} exists, and its {} is '{}', not '{}'", table.name(), what,
         own, given);
  };
  const Schema& schema = table.schema();
  if (options.schema && !options.evolve)
    compare("schema", describe_columns(schema.fields), describe_columns(options.schema->fields));
  if (options.partition_by) {
    compare("partitioning", describe_spec(schema, table.spec()),
            describe_spec(schema, parse_spec({}, schema, *options.partition_by)));
  }
  if (options.sort_by) {
    compare("sort order", describe_sort_order(schema, table.sort_order()),
            describe_sort_order(schema, parse_sort_order(schema, *options.sort_by)));
  }
  Properties properties = table.properties();
  properties["format-version"] = std::to_string(table.format_version());
  for (const auto& [key, value] : options.properties) {
    compare("property " + key, properties[key], value);
  }
}

}  // namespace

LoadPlan::LoadPlan(const Catalog& given_catalog, std::string_view table_name, LoadOptions given)
    : catalog(given_catalog),
      context(catalog.impl().context),
      name(TableName::parse(table_name).to_string()),
      options(std::move(given)),
      notes([this](const std::string&, const std::string& message) {
        context.runtime->warn(message);
      }) {
  options.once |= options.watch_ms > 0;
  if (options.escape == options.quote) options.escape = 0;  // A doubled quote always is one.
  check_options(options);
  if (options.schema_file.empty()) return;
  const std::string text = context.io->read_file(options.schema_file, kMaxSchemaFileBytes);
  options.schema = at_place(options.schema_file, [&] { return parse_schema_file(text); });
}

void LoadPlan::find_table() {
  table.reset();
  if (!catalog.has_table(name)) return;
  table = catalog.table(name);
  check_agreement(*table, options);
}

SourceList LoadPlan::list(const std::vector<std::string>& paths) {
  OwnFolders own{.table = table ? table->location() : ""};
  const std::string usual = catalog.impl().backend->usual_location({{"any"}, "any"});
  if (!usual.empty()) own.warehouse = parent_of(parent_of(usual));
  return find_sources(reading(), paths, own);
}

Target LoadPlan::target(const SourceList& sources, std::optional<Extent> extent,
                        std::function<void(int64_t)> on_read) {
  const int version = table ? table->format_version() : version_of_new_table(options.properties);
  Target known{table ? table->schema().fields : Fields(), version};
  if (options.schema && !table) known.fields = options.schema->fields;
  if (options.schema && table && options.evolve) {
    widen_columns(known.fields, options.schema->fields, version);
  }
  const bool is_known = table || options.schema;
  if (is_known && (!options.evolve || !extent)) {
    known.may_widen = options.evolve;
    return known;
  }
  Reading look = reading(is_known ? &known : nullptr);
  look.on_read = std::move(on_read);
  Target inferred = infer_target(look, sources, extent.value_or(Extent::kSample), version);
  check_date_columns(inferred.fields, options, is_known);
  return inferred;
}

TableDefinition LoadPlan::definition(const Fields& columns) const {
  Schema schema = options.schema.value_or(Schema());
  schema.fields = columns;
  return {.schema = schema,
          .partition_by = options.partition_by.value_or(""),
          .sort_by = options.sort_by.value_or(""),
          .properties = options.properties};
}

Schema LoadPlan::schema_with(const Fields& columns) {
  if (table) return begin(columns).table().schema();
  const Updates updates = define_table({}, definition(columns), context.runtime->random_uuid());
  return apply_updates({}, "", updates, 0).schema();
}

Transaction LoadPlan::begin(const Fields& columns) {
  if (table) {
    Transaction transaction = table->begin();
    if (columns != table->schema().fields) transaction.update_schema({UnionByName{{columns}}});
    return transaction;
  }
  const TableName parsed = TableName::parse(name);
  if (created_empty.metadata)
    return begin_defining(catalog, parsed, created_empty, definition(columns));
  Transaction transaction = begin_create_ahead_of_namespace(catalog, parsed, definition(columns));
  const TableState base = transaction.impl().pending.table().state;
  if (!base.location.empty()) created_empty = base;
  return transaction;
}

}  // namespace nunatak
