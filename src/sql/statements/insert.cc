#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "sql/session/relations.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

using Kind = Token::Kind;

struct PartitionValue {
  Name column;
  Tokens value;  // None for a column that the query gives.
};

// The cells of each row, if the query is nothing but VALUES.
std::optional<std::vector<std::vector<TokenSpan>>> cells_of(TokenSpan query) {
  if (!query[0].is("values")) return std::nullopt;
  std::vector<std::vector<TokenSpan>> rows;
  for (const TokenSpan row : split_at_commas(query.subspan(1))) {
    if (!token_at(row, 0).is("(") || group_end(row, 0) + 1 != row.size()) return std::nullopt;
    rows.push_back(split_at_commas(row.subspan(1, row.size() - 2)));
  }
  return rows.empty() ? std::nullopt : std::optional(std::move(rows));
}

void check_count(size_t given, const Fields& columns) {
  if (given == columns.size()) return;
  fail(kInvalidArgument, "expected a value for each of the {} columns ({}), but found {}",
       columns.size(), printable(join(names_of(columns), ", ")), given);
}

// Whether VALUES would find a type for the column that changes none of its cells.
bool is_uniform(const std::vector<std::vector<TokenSpan>>& rows, size_t column) {
  std::set<Kind> kinds;
  for (const auto& row : rows) {
    const TokenSpan cell = row[column].subspan(token_at(row[column], 0).is("-"));
    if (cell.size() != 1) return false;
    if (cell[0].is("null")) continue;
    const bool is_integer = cell[0].kind == Kind::kNumber && parse_number<int64_t>(cell[0].text);
    if (cell[0].kind != Kind::kString && !is_integer) return false;
    kinds.insert(cell[0].kind);
  }
  return kinds.size() < 2;
}

// Each cell goes to its column's type directly; or, as in Spark, through one that all rows share.
Tokens typed_values(Binder& binder, const std::vector<std::vector<TokenSpan>>& rows,
                    const Fields& columns, spark::Storing how) {
  for (const auto& row : rows) {
    binder.at(row.empty() || row[0].empty() ? kNowhere : row[0][0].offset, [&] {
      check_count(row.size(), columns);
      if (std::ranges::any_of(row, &TokenSpan::empty)) fail(kInvalidArgument, "a value is missing");
    });
  }
  std::vector<std::vector<Tokens>> typed(rows.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool stays = is_uniform(rows, i);
    const Tokens fallback = binder.constant(columns[i].type, write_default_of(columns[i]));
    for (size_t row = 0; row < rows.size(); ++row) {
      const TokenSpan cell = rows[row][i];
      const bool is_default = cell.size() == 1 && cell[0].is("default");
      typed[row].push_back(is_default                   ? binder.stored(fallback, columns[i], how)
                           : stays || binder.is_spark() ? Tokens() + cell
                                                        : binder.stored(cell, columns[i], how));
    }
  }
  std::vector<Tokens> lists;
  lists.reserve(typed.size());
  for (const auto& row : typed) lists.push_back(in_parentheses(joined(row)));
  return sql("VALUES") + joined(lists);
}

Tokens select_for_columns(Statement& statement, Tokens query, const Fields& columns,
                          spark::Storing how, std::vector<Tokens> list = {}) {
  Binder& binder = statement.binder;
  if (const auto rows = cells_of(query)) {
    Tokens first = typed_values(binder, *rows, columns, how);
    Tokens all = statement.all_rows != nullptr && rows->size() == 1
                     ? values_for_all_rows(statement, rows->at(0), columns, how)
                     : Tokens();
    query = std::move(all.empty() ? first : all);
  } else {
    const size_t count =
        binder.describe(statement.with + "SELECT * FROM" + in_parentheses(query)).size();
    binder.at(query[0].offset, [&] { check_count(count, columns); });
  }
  std::vector<Tokens> numbers;
  for (const Field& column : columns) {
    numbers.push_back(name_token(std::to_string(numbers.size())));
    list.push_back(binder.stored(numbers.back(), column, how) + "AS" + name_token(column.name));
  }
  return statement.with + "SELECT" + joined(list) + "FROM" + in_parentheses(query) + "AS given" +
         in_parentheses(joined(numbers));
}

// With any other column, a dynamic overwrite would replace more than the clause says.
void require_partition_column(const Table& table, const Parts& name) {
  const int id = resolve(table.schema().fields, name).back()->id;
  const auto is_its_identity = [&](const PartitionField& field) {
    return field.source_id == id && field.transform == Transform();
  };
  if (std::ranges::none_of(table.spec().fields, is_its_identity)) {
    fail(kInvalidArgument, "the table is not partitioned by {} itself; use REPLACE WHERE",
         excerpt(join(name, ".")));
  }
}

ArrowStream stream_of(QueryRows rows) {
  return export_stream({to_arrow(rows.fields), std::move(rows.next)});
}

class Insert {
 public:
  explicit Insert(Statement& statement) : statement_(statement), binder_(statement.binder) {
    Parser& parser = statement.parser;
    overwrites_ = parser.accept("overwrite");
    if (!overwrites_) parser.expect("into");
    parser.accept("table");
    name_ = parser.take_dotted_name();
    if (parser.accept("partition")) {
      parser.take_list_in_parentheses([&] {
        partition_.push_back({parser.take_dotted_name()});
        if (parser.accept("=")) partition_.back().value = parser.take_until({","}, "a value");
      });
    }
    if (parser.at("(") && lists_columns(parser)) {
      parser.take_list_in_parentheses([&] { listed_.push_back(parser.take_dotted_name()); });
    } else if (parser.accept("by")) {
      by_name_ = parser.accept("name");
      if (!by_name_) parser.expect("position");
    }
    if (!overwrites_ && parser.accept_phrase("replace where")) {
      replaced_ = parser.take_until({"select", "values", "with", "from", "table"}, "a condition");
    }
    if (!starts_query(parser.peek()) && !parser.at("(")) parser.fail_expected("VALUES or a query");
    query_ = parser.take_until({}, "a query");
    statement.end();
  }

  SqlResult run() {
    Target target(statement_, name_);
    const Table table = target.transaction.table();
    std::vector<Tokens> constants;
    Expression filter;
    for (const auto& [name, written] : partition_) {
      binder_.at(name.offset, [&] { require_partition_column(table, name.parts); });
      if (written.empty()) continue;
      const Field& field = claim(table, name);
      const Value value = binder_.evaluate_as(written, field);
      constants.push_back(binder_.stored(binder_.constant(field.type, value), field) + "AS" +
                          name_token(field.name));
      const Column column({field.name});
      filter.operands.push_back(value.is_null() ? column.is_null()
                                                : column == Literal(field.type, value));
    }
    if (!replaced_.empty()) filter.operands.push_back(replaced_rows(table));

    // Only appends come to the same whether they are made one by one or all at once.
    if (overwrites_ || !replaced_.empty() || !constants.empty() || !statement_.with.empty())
      statement_.all_rows = nullptr;
    const Fields columns = given_columns(table);
    const Tokens query = select_for_columns(statement_, query_, columns,
                                            by_name_          ? spark::Storing::kByName
                                            : listed_.empty() ? spark::Storing::kByPosition
                                                              : spark::Storing::kByListedColumns,
                                            constants);
    if (statement_.only_explain) return plan_result(binder_.explain(query, false));
    ArrowStream rows = stream_of(binder_.run(query));
    Transaction& transaction = target.transaction;
    const bool is_dynamic = overwrites_ && statement_.session.settings.overwrite_mode == "dynamic";
    const WriteResult result =
        is_dynamic ? transaction.overwrite_partitions(std::move(rows), target.options)
        : overwrites_ || !replaced_.empty()
            ? transaction.overwrite(filter, std::move(rows), target.options)
            : transaction.append(std::move(rows), target.options);
    return changed_rows(result.rows_added, 0, result.rows_deleted);
  }

 private:
  // A column may be called `values`.
  static bool lists_columns(Parser ahead) {
    ahead.take();
    return ahead.at_name() &&
           (!starts_query(ahead.peek()) || is_any(ahead.peek_second(), {",", ")"}));
  }

  const Field& claim(const Table& table, const Name& name) {
    return *binder_.at(name.offset, [&] {
      const FieldPath path = resolve(table.schema().fields, name.parts);
      if (path.size() > 1) fail(kInvalidArgument, "INSERT gives whole columns, not their fields");
      if (!claimed_.insert(path[0]->id).second) {
        fail(kInvalidArgument, "the column {} is given twice", excerpt(path[0]->name));
      }
      return path[0];
    });
  }

  Fields given_columns(const Table& table) {
    if (by_name_) {
      for (const Field& field :
           binder_.describe(statement_.with + "SELECT * FROM" + in_parentheses(query_))) {
        listed_.push_back({{field.name}, query_[0].offset});
      }
    }
    Fields columns;
    for (const Name& name : listed_) columns.push_back(claim(table, name));
    if (!listed_.empty()) return columns;
    std::ranges::copy_if(table.schema().fields, std::back_inserter(columns),
                         [&](const Field& field) { return !claimed_.contains(field.id); });
    return columns;
  }

  Expression replaced_rows(const Table& table) {
    const auto filter =
        binder_.exact_filter(binder_.source(rows_relation(table, {}), name_.parts), replaced_);
    if (filter) return *filter;
    statement_.parser.fail_at(replaced_[0].offset,
                              "REPLACE WHERE only compares columns with constants");
  }

  Statement& statement_;
  Binder& binder_;
  bool overwrites_ = false;
  Name name_;
  std::vector<PartitionValue> partition_;
  std::vector<Name> listed_;
  bool by_name_ = false;
  Tokens replaced_;
  Tokens query_;
  std::set<int> claimed_;
};

}  // namespace

ArrowStream rows_for_columns(Statement& statement, const Tokens& query, const Fields& columns) {
  statement.all_rows = nullptr;
  const Tokens select = select_for_columns(statement, query, columns, spark::Storing::kByPosition);
  if (!statement.session.is_checking) return stream_of(statement.binder.run(select));
  statement.binder.explain(select, false);
  return stream_of({columns, each_batch_of({})});
}

SqlResult run_insert(Statement& statement) { return Insert(statement).run(); }

}  // namespace nunatak::sql
