#include "sql/session/spark_host.h"

#include <filesystem>

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "rows/arrow/cells.h"

namespace nunatak::sql {
namespace {

// As in Spark, a folder stands for its files, but for those whose names mark them as no data.
std::string pattern_for(const std::string& path) {
  const bool is_folder =
      is_local(path) ? std::filesystem::is_directory(local_path(path))
                     : path.ends_with('/') || file_name_of(path).find_first_of(".*") == path.npos;
  std::string pattern = is_folder ? path + (path.ends_with('/') ? "*" : "/*") : path;
  if (const size_t name = pattern.rfind('/') + 1; pattern[name] == '*')
    pattern.insert(name, "[!_.]");
  return in_quotes(pattern, '\'');
}

std::string reading_of(const std::string& function, const std::vector<std::string>& given) {
  const std::string files = pattern_for(given.at(0));
  if (function == "files:texts") return str("(SELECT content AS value FROM read_text({}))", files);
  if (function == "files:schema") {
    const std::string deep =
        files.ends_with("[!_.]*'") ? files.substr(0, files.rfind('/')) + "/**/[!_.]*'" : files;
    return str("(SELECT name, type FROM parquet_schema({}))", deep);
  }
  return str(
      "(SELECT coalesce(value, '') AS value FROM read_csv({}, columns = {{'value': 'VARCHAR'}}, "
      "sep = chr(1) || chr(2), quote = '', escape = '', header = {}, auto_detect = false, "
      "strict_mode = false, hive_partitioning = false))",
      files, given.back() == "1");
}

template <typename Map>
auto* found_in(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace

Query SparkHost::query_of(std::string text) const {
  Query query = binder_.query_;
  query.text = std::move(text);
  query.names.clear();
  query.is_stored_view = binder_.is_in_stored_view();
  query.is_foreign_view = false;
  return query;
}

spark::Source SparkHost::source_of(std::string sql, Parts name) {
  Fields columns = binder_.session_.engine().describe(query_of("SELECT * FROM " + sql));
  return {.sql = std::move(sql),
          .name = std::move(name),
          .columns = std::move(columns),
          .has_loose_types = true};
}

spark::Source SparkHost::source_of(const Tokens& tokens, Parts name) {
  const auto index = tokens[0].text.starts_with(kSourcePrefix)
                         ? parse_number<size_t>(tokens[0].text.substr(kSourcePrefix.size()))
                         : std::nullopt;
  if (index >= binder_.query_.sources.size())
    fail(kNotFound, "there is no table {}", excerpt(format_name(name)));
  std::string sql = render(tokens).text;
  const auto* relation = index ? std::get_if<0>(&binder_.query_.sources[*index]) : nullptr;
  if (relation != nullptr)
    return {std::move(sql), std::move(name), (*relation)->columns, (*relation)->hidden};
  const auto* view =
      index ? found_in(binder_.spark_views_, std::get<std::string>(binder_.query_.sources[*index]))
            : nullptr;
  if (view == nullptr) return source_of(std::move(sql), std::move(name));
  spark::Source source{.sql = std::move(sql), .name = std::move(name), .types = view->types};
  for (const std::string& column : view->names)
    source.columns.push_back({.name = column, .type = TypeId::kInt});
  return source;
}

spark::Source SparkHost::table(const spark::FromNode& table) {
  const Parts& parts = table.name;
  const Scope& scope = *binder_.scope_;
  if (parts.size() == 2 && parts[0].starts_with(kSourcePrefix)) {
    const auto written = std::ranges::find(binder_.written_names_, parts[0], &WrittenTable::source);
    return source_of(name_token(parts[0]) + "." + name_token(parts[1]),
                     written == binder_.written_names_.end() ? Parts{parts[1]} : written->whole);
  }
  const bool names_format = parts.size() == 2 && is_any({Token::Kind::kWord, parts[0]},
                                                        {"parquet", "orc", "json", "csv", "text"});
  if (names_format && !find_object(binder_.session_, scope, parts)) {
    const TemporaryView files{spark::query_for_files(parts[0], {{"path", parts[1]}}, {}, *this),
                              scope,
                              {},
                              Quoting::kSpark};
    return source_of(
        binder_.add_source(binder_.expand_temporary(format_name(parts), files), "files"), {});
  }
  const auto when =
      table.tokens.empty() ? std::nullopt : std::optional(TimeTravel{table.by_time, table.tokens});
  Parts whole = parts.size() == 1 ? scope.space : Parts();
  whole.insert(whole.begin(), scope.catalog_name);
  whole.insert(whole.end(), parts.begin(), parts.end());
  return source_of(binder_.source_named({parts, table.offset}, when), std::move(whole));
}

std::optional<spark::Source> SparkHost::table_function(const spark::FromNode& call) {
  const std::string& name = call.name[0];
  if (!name.starts_with("files:")) {
    const auto tokens = binder_.source_called({call.name, call.offset}, call.tokens);
    return tokens ? std::optional(source_of(*tokens, call.name)) : std::nullopt;
  }
  std::vector<std::string> given;
  for (const TokenSpan argument : split_at_commas(call.tokens))
    given.push_back(token_at(argument, 0).text);
  if (binder_.is_in_stored_view()) refuse_in_stored_view(given.at(0));
  return name == "files:typed" ? source_of(binder_.source_of_file(given.at(0), given.at(1)), {})
                               : source_of(reading_of(name, given), {});
}

Value SparkHost::evaluate(const std::string& query) {
  return value_at(*binder_.session_.engine().run(query_of(query)).next()->column(0), 0);
}

// A stored view outlives the session, so it cannot see what that has defined.
const spark::Variable* SparkHost::variable(const std::string& lower_name) const {
  return binder_.is_in_stored_view() ? nullptr : found_in(binder_.session_.declared, lower_name);
}

const spark::SqlFunction* SparkHost::function(const std::string& lower_name) const {
  return binder_.is_in_stored_view() ? nullptr
                                     : found_in(binder_.session_.spark_functions, lower_name);
}

spark::Names SparkHost::current_namespace() const {
  spark::Names names = binder_.scope_->space;
  names.insert(names.begin(), binder_.scope_->catalog_name);
  return names;
}

}  // namespace nunatak::sql
