#include "nunatak/load.h"

#include "base/text.h"
#include "ingest/csv_tokenizer.h"
#include "ingest/namespaces.h"
#include "ingest/read_sources.h"
#include "metadata/evolution.h"
#include "table/impl.h"

namespace nunatak {
namespace {

std::string describe_columns(const Schema& schema) {
  const std::string text = Type::struct_of(schema.fields).to_string();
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
  if (options.schema)
    compare("schema", describe_columns(schema), describe_columns(*options.schema));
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

class Loader {
 public:
  Loader(const Catalog& catalog, std::string_view name, const std::vector<std::string>& paths,
         const LoadOptions& options)
      : catalog_(catalog),
        runtime_(*catalog.impl().context.runtime),
        name_(TableName::parse(name).to_string()),
        options_(options),
        sources_(find_sources(catalog.impl().context, paths, options.format)) {}

  LoadResult run() {
    if (!catalog_.has_table(name_)) {
      try {
        return create();
      } catch (const Error& error) {
        const bool lost_race = error.code() == kAlreadyExists || error.code() == kConflict;
        if (!lost_race || !catalog_.has_table(name_)) throw;
      }
    }
    const Table table = catalog_.table(name_);
    check_agreement(table, options_);
    Transaction transaction = table.begin();
    const WriteResult rows = write(transaction, options_.mode, /*is_guess=*/false);
    return {transaction.commit(), false, rows};
  }

 private:
  LoadResult create() {
    if (options_.schema) return create_as(*options_.schema, false);
    const Target sampled = infer_target(sources_, options_, runtime_, Extent::kSample);
    try {
      return create_as({sampled.fields}, sampled.is_guess);
    } catch (const Error&) {
      if (!sampled.is_guess || !met_bad_row_) throw;
    }
    // Looking at every row, and not only at the one that did not fit, makes this the last try.
    const Sources sources = with_progress(sources_, options_.on_progress);
    return create_as({infer_target(sources, options_, runtime_, Extent::kEveryRow).fields}, false);
  }

  LoadResult create_as(const Schema& schema, bool is_guess) {
    Transaction transaction =
        begin_create_ahead_of_namespace(catalog_, TableName::parse(name_),
                                        {.schema = schema,
                                         .partition_by = options_.partition_by.value_or(""),
                                         .sort_by = options_.sort_by.value_or(""),
                                         .properties = options_.properties});
    // An upsert still checks that no key comes twice.
    const LoadMode mode = options_.mode == LoadMode::kUpsert ? options_.mode : LoadMode::kAppend;
    const WriteResult rows = write(transaction, mode, is_guess);
    warn_of_folder_columns(schema);
    ensure_namespace_of(catalog_, name_);
    return {transaction.commit(), true, rows};
  }

  // Hive keeps a partition's value in the folder's name alone.
  void warn_of_folder_columns(const Schema& schema) const {
    const std::vector<std::string> parts = split(sources_[0].name, '/');
    for (size_t i = 0; i + 1 < parts.size(); ++i) {
      const std::string column = parts[i].substr(0, parts[i].find('='));
      if (column == parts[i] || find_child(schema.fields, column) != nullptr) continue;
      runtime_.warn(str("the folder {} gives the table no column; add_files reads such folders",
                        excerpt(parts[i])));
    }
  }

  WriteResult write(Transaction& transaction, LoadMode mode, bool is_guess) {
    const Target target{transaction.table().schema().fields, is_guess};
    const Sources sources = with_progress(sources_, options_.on_progress);
    Rows rows = read_sources(sources, options_, runtime_, target);
    rows.next = [this, next = std::move(rows.next)] {
      try {
        return next();
      } catch (const Error& error) {
        met_bad_row_ = error.code() == kInvalidArgument;
        throw;
      }
    };
    ArrowStream stream = export_stream(std::move(rows));
    switch (mode) {
      case LoadMode::kOverwrite:
        return transaction.overwrite({}, std::move(stream), options_.write);
      case LoadMode::kUpsert:
        return transaction.upsert(std::move(stream), options_.key, options_.write);
      default: return transaction.append(std::move(stream), options_.write);
    }
  }

  const Catalog& catalog_;
  const Runtime& runtime_;
  std::string name_;
  const LoadOptions& options_;
  Sources sources_;
  bool met_bad_row_ = false;
};

}  // namespace

LoadResult load(const Catalog& catalog, std::string_view table,
                const std::vector<std::string>& paths, const LoadOptions& options) {
  if (options.delimiter != 0 && !is_valid_delimiter(options.delimiter)) {
    fail(kInvalidArgument, "{} cannot be a delimiter", excerpt({&options.delimiter, 1}));
  }
  if (!options.key.empty() && options.mode != LoadMode::kUpsert) {
    fail(kInvalidArgument, "a key is only for an upsert");
  }
  return Loader(catalog, table, paths, options).run();
}

}  // namespace nunatak
