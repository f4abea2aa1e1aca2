// INSERT ... VALUES with many rows of parameters, as one query, so that it writes one snapshot.

#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "sql/session/relations.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

std::optional<size_t> parameter_in(const Token& token) {
  if (token.kind != Token::Kind::kSymbol || !token.text.starts_with('$')) return std::nullopt;
  const auto number = parse_number<size_t>(std::string_view(token.text).substr(1));
  return number && *number > 0 ? std::optional(*number - 1) : std::nullopt;
}

bool is_plain(TokenSpan cell) {
  return cell.size() == 1 &&
         (parameter_in(cell[0]) || cell[0].kind == Token::Kind::kString ||
          cell[0].kind == Token::Kind::kNumber || is_any(cell[0], {"null", "true", "false"}));
}

std::pair<Type, Value> typed(const Literal& literal) {
  using enum Literal::Kind;
  if (literal.kind == kTyped && literal.type.id == TypeId::kDecimal)
    return {Type::decimal(38, literal.type.scale), literal.value};
  if (literal.kind == kTyped) return {literal.type, literal.value};
  if (literal.kind == kText) return {TypeId::kString, literal.text};
  if (literal.kind == kBoolean) return {TypeId::kBoolean, literal.text == "true"};
  if (const auto whole = parse_number<int64_t>(literal.text)) return {TypeId::kLong, *whole};
  return {TypeId::kDouble, parse_number<double>(literal.text).value()};
}

// A parameter has a column for each type that it comes in, so no value changes before it is stored.
class ParameterColumns {
 public:
  explicit ParameterColumns(const ParameterRows& all) : all_(all) {}

  // Gives the names of its columns. In each row at most one of them is not null.
  std::vector<std::string> add(size_t parameter) {
    const size_t first = fields_.size();
    for (size_t row = 0; row < all_.rows.size(); ++row) {
      const Literal& literal = all_.rows[row].at(parameter);
      if (literal.kind == Literal::Kind::kNull) continue;
      auto [type, value] = typed(literal);
      size_t column = first;
      while (column < fields_.size() && fields_[column].type != type) ++column;
      if (column == fields_.size()) add_column(std::move(type));
      arrow::ArrayBuilder& builder = *builders_[column];
      check(builder.AppendNulls(static_cast<int64_t>(row) - builder.length()));
      append_value(builder, value);
    }
    return names_of(Fields(fields_.begin() + static_cast<std::ptrdiff_t>(first), fields_.end()));
  }

  Frame finish() {
    const int64_t rows = std::ssize(all_.rows);
    if (fields_.empty()) add_column(TypeId::kLong);
    arrow::ArrayVector arrays;
    for (const auto& builder : builders_) {
      check(builder->AppendNulls(rows - builder->length()));
      arrays.push_back(unwrap(builder->Finish()));
    }
    const Batch batch = arrow::RecordBatch::Make(to_arrow(fields_), rows, std::move(arrays));
    return {[batch] { return export_stream({batch->schema(), each_batch_of({batch})}); }, rows};
  }

 private:
  void add_column(Type type) {
    builders_.push_back(unwrap(arrow::MakeBuilder(to_arrow(type))));
    fields_.push_back({.name = str("p{}", fields_.size()), .type = std::move(type)});
  }

  const ParameterRows& all_;
  Fields fields_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
};

}  // namespace

Tokens values_for_all_rows(Statement& statement, const std::vector<TokenSpan>& cells,
                           const Fields& columns, spark::Storing how) {
  if (!std::ranges::all_of(cells, is_plain)) return {};
  Binder& binder = statement.binder;
  ParameterColumns parameters(*statement.all_rows);
  std::vector<Tokens> list;
  for (const TokenSpan cell : cells) {
    const Field& column = columns.at(list.size());
    const auto parameter = parameter_in(cell[0]);
    std::vector<Tokens> choices;
    if (!parameter) choices.push_back(binder.stored(cell, column, how));
    for (std::string& name : parameter ? parameters.add(*parameter) : std::vector<std::string>())
      choices.push_back(binder.stored(name_token(std::move(name)), column, how));
    list.push_back(choices.empty()       ? sql("NULL")
                   : choices.size() == 1 ? choices[0]
                                         : sql("coalesce") + in_parentheses(joined(choices)));
  }
  statement.all_rows->are_used_up = true;
  const auto rows = frame_relation("parameters", parameters.finish(), *statement.session.runtime);
  return sql("SELECT") + joined(list) + "FROM" + binder.source(rows, {"parameters"});
}

}  // namespace nunatak::sql
