// COPY table | (query) TO 'path' [(option value, ...)]

#include "kernel/base/text.h"
#include "rows/export/export.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

bool take_flag(Parser& parser) {
  if (parser.accept_any({"false", "off"})) return false;
  if (parser.peek().kind == Token::Kind::kNumber) return parser.take_int() != 0;
  parser.accept_any({"true", "on"});
  return true;
}

void take_option(Parser& parser, ExportOptions& options) {
  const Token key = parser.peek();
  parser.take_name();
  if (key.is("format")) {
    options.format = to_lower(parser.take_name_or_string());
  } else if (key.is("compression")) {
    options.compression = to_lower(parser.take_name_or_string());
  } else if (key.is("header")) {
    options.has_header = take_flag(parser);
  } else if (key.is("append")) {
    options.appends = take_flag(parser);
  } else if (key.is("partition_by")) {
    const auto take_column = [&] { options.partition_by.push_back(parser.take_name_or_string()); };
    parser.at("(") ? parser.take_list_in_parentheses(take_column) : take_column();
  } else {
    parser.fail_at(
        key.offset,
        is_any(key, {"overwrite", "overwrite_or_ignore"})
            ? "COPY never overwrites or deletes a file. Remove the old ones first, or APPEND"
            : str("COPY has no option {}; it has FORMAT, COMPRESSION, HEADER, PARTITION_BY and "
                  "APPEND",
                  excerpt(key.text)));
  }
}

}  // namespace

SqlResult run_copy(Statement& statement) {
  Parser& parser = statement.parser;
  Tokens query;
  if (parser.accept("(")) {
    query = parser.take_until({}, "a query");
    parser.expect(")");
  } else {
    query = select_all(parser.take_dotted_name());
    if (parser.at("(")) query = sql("SELECT") + parser.take_group() + TokenSpan(query).subspan(2);
  }
  if (parser.at("from"))
    parser.fail_at(parser.peek().offset,
                   "COPY only writes files. To read one, write INSERT INTO table FROM 'file'");
  parser.expect("to");
  const Tokens target = parser.take_until({"(", "with"}, "a path");
  ExportOptions options;
  if (parser.accept("with") || parser.at("("))
    parser.take_list_in_parentheses([&] { take_option(parser, options); });
  statement.end();
  statement.refuse_in_transaction("COPY");

  Binder& binder = statement.binder;
  const Value path =
      binder.evaluate_as(target, {.name = "path", .type = TypeId::kString, .required = true});
  if (path.is_null() || path.bytes().empty())
    parser.fail_at(target[0].offset, "the path cannot be empty");
  const Catalog& catalog = statement.session.scope.catalog;
  const Fields fields = binder.describe(query);
  const Export files =
      binder.at(target[0].offset, [&] { return Export(catalog, path.bytes(), fields, options); });
  if (statement.only_explain) return plan_result(binder.explain(query, false));
  const ExportResult done = files.write(binder.run(query).next);
  return said(str("Wrote {} to {}{}", counted(done.rows, "row"),
                  options.partition_by.empty() ? "" : counted(done.files, "file") + " in ",
                  printable(path.bytes())));
}

}  // namespace nunatak::sql
