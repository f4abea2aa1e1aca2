// Files as tables. Each is a query in Spark's SQL over lines or cells, which the host reads.

#include "kernel/base/text.h"
#include "sql/spark/binder/compiler.h"
#include "sql/spark/values/json.h"

namespace nunatak::spark {
namespace {

class Files {
 public:
  Files(const Properties& options, const std::optional<DataType>& schema, Host& host)
      : schema_(schema), host_(host) {
    for (const auto& [key, value] : options) options_[to_lower(key)] = value;
    path_ = quoted_text(take("path", ""));
    if (path_ == "''") fail(kInvalidArgument, "the option path must name the files");
    if (schema && schema->kind != kStruct) fail(kInvalidArgument, "files need a list of columns");
  }

  std::string query(const std::string& format) {
    std::string text = format == "json"   ? json()
                       : format == "csv"  ? csv()
                       : format == "text" ? str("SELECT * FROM `files:lines`({})", path_)
                       : format == "parquet" || format == "orc" ? typed(format)
                                                                : "";
    if (text.empty()) refuse("the file format {}", excerpt(format));
    if (!options_.empty()) refuse("the option {} for {}", excerpt(options_.begin()->first), format);
    return text;
  }

 private:
  std::string take(const std::string& key, const std::string& fallback) {
    const auto found = options_.extract(key);
    return found ? found.mapped() : fallback;
  }
  bool take_flag(const std::string& key) { return equals_ignoring_case(take(key, ""), "true"); }

  Translated bound(const std::string& query) { return translate(tokens_of(query), host_, true); }

  // Spark writes its instants as INT96, which says nothing of a zone.
  static DataType with_instants(DataType type, const std::string& name, const Value::List& int96) {
    if (type.kind == kTimestampNtz && std::ranges::count(int96, Value(name)) > 0) return kTimestamp;
    for (size_t i = 0; i < type.items.size(); ++i) {
      type.items[i] = with_instants(type.items[i],
                                    type.kind == kStruct  ? type.names[i]
                                    : type.kind == kArray ? "element"
                                    : i == 0              ? "key"
                                                          : "value",
                                    int96);
    }
    return type;
  }

  std::string typed(const std::string& format) {
    const std::string table = str("`files:typed`({}, '{}')", path_, format);
    const Translated found = bound("SELECT * FROM " + table);
    const DataType stored = DataType::struct_of(found.names, found.types);
    const Value int96 =
        format == "parquet" && stored.contains(kTimestampNtz)
            ? host_.evaluate(
                  bound(str("SELECT collect_set(name) FROM `files:int96`({})", path_)).sql)
            : Value(Value::List());
    const DataType own = with_instants(stored, "", int96.list());
    const DataType& wanted = schema_ ? *schema_ : own;
    Names columns;
    for (const std::string& name : wanted.names) {
      const auto place = own.find_field(name);
      const bool differs = place && own.items[*place] != stored.items[*place];
      const std::string value = differs ? str("`files:as`({}, {})", quoted_name(name),
                                              quoted_text(own.items[*place].to_sql()))
                                : place ? quoted_name(name)
                                        : "NULL";
      columns.push_back(str("CAST({} AS {}) AS {}", value, wanted.items[columns.size()].to_sql(),
                            quoted_name(name)));
    }
    return str("SELECT {} FROM {}", join(columns, ", "), table);
  }

  std::string json() {
    const std::string lines = str("FROM `files:{}`({}) WHERE value RLIKE '\\\\S'",
                                  take_flag("multiline") ? "texts" : "lines", path_);
    DataType row = schema_.value_or(kNull);
    if (!schema_) {
      const Value types = host_.evaluate(
          bound("SELECT collect_list(t) FROM (SELECT DISTINCT `files:json_type`(value) AS t " +
                lines + ")")
              .sql);
      for (const Value& text : types.list()) {
        const DataType type = parse_schema(text.bytes());
        row = merge_inferred(row, type.kind == kArray ? type.items[0] : type);
      }
      row = finish_inferred(row);
      if (row.names.empty()) fail(kInvalidArgument, "{} must hold JSON objects", path_);
    }
    return str(
        "SELECT inline(from_json(value, {}, map('mode', 'FAILFAST', 'dateFormat', {}, "
        "'timestampFormat', {}))) {}",
        quoted_text(DataType::array_of(row).to_sql()), quoted_text(take("dateformat", "")),
        quoted_text(take("timestampformat", "")), lines);
  }

  // The first of Spark's guesses that every value of the column fits.
  DataType inferred(const std::string& column, const std::string& cells) {
    constexpr std::pair<Kind, std::string_view> kGuesses[] = {{kInt, R"(^[+-]?\d+$)"},
                                                              {kLong, R"(^[+-]?\d+$)"},
                                                              {kDouble, R"(^(?![+-]?\d{19,38}$))"},
                                                              {kDate, R"(^\d{4}-\d\d-\d\d$)"},
                                                              {kTimestamp, R"(^\d{4}-\d\d?-\d)"},
                                                              {kBoolean, "^(?i)(true|false)$"}};
    std::string cases;
    for (size_t i = 0; const auto& [kind, form] : kGuesses)
      cases += str(" WHEN every({0} RLIKE {1} AND try_cast({0} AS {2}) IS NOT NULL) THEN {3}",
                   column, quoted_text(form), DataType(kind).to_sql(), i++);
    const Value place = host_.evaluate(
        bound(str("SELECT CASE{} END FROM {} WHERE {} IS NOT NULL", cases, cells, column)).sql);
    return place.is_null() ? kString : kGuesses[place.integer()].first;
  }

  std::string csv() {
    const bool has_header = take_flag("header");
    const bool infers = take_flag("inferschema");
    const std::string cells =
        str("`files:cells`({}, '{}', {}, {}, {}, {})", path_, has_header,
            quoted_text(take("sep", take("delimiter", ","))), quoted_text(take("quote", "\"")),
            quoted_text(take("escape", "\\")), quoted_text(take("nullvalue", "")));
    take("multiline", "");
    const Names names = bound("SELECT * FROM " + cells).names;
    if (schema_ && schema_->names.size() != names.size())
      refuse("a schema of {} for a file of {}", counted(std::ssize(schema_->names), "column"),
             names.size());
    Names columns;
    for (const std::string& name : names) {
      const size_t i = columns.size();
      const DataType type = schema_  ? schema_->items[i]
                            : infers ? inferred(quoted_name(name), cells)
                                     : kString;
      columns.push_back(str("CAST({} AS {}) AS {}", quoted_name(name), type.to_sql(),
                            quoted_name(schema_      ? schema_->names[i]
                                        : has_header ? name
                                                     : str("_c{}", i))));
    }
    return str("SELECT {} FROM {}", join(columns, ", "), cells);
  }

  Properties options_;
  std::string path_;
  const std::optional<DataType>& schema_;
  Host& host_;
};

}  // namespace

std::string query_for_files(const std::string& format, const Properties& options,
                            const std::optional<DataType>& schema, Host& host) {
  return Files(options, schema, host).query(to_lower(format));
}

}  // namespace nunatak::spark
