#include "sql/session/binder.h"

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "rows/arrow/cells.h"
#include "sql/session/spark_host.h"

namespace nunatak::sql {
namespace {

std::pair<Fields, Value::List> only_row(const QueryRows& rows) {
  const Batch batch = rows.next();
  Value::List values;
  for (const ArrayPtr& column : batch->columns()) values.push_back(value_at(*column, 0));
  return {rows.fields, std::move(values)};
}

}  // namespace

const Value& Arguments::operator[](std::string_view name) const {
  return values.at(std::string(name));
}

std::optional<int64_t> Arguments::integer(std::string_view name) const {
  return (*this)[name].is_null() ? std::nullopt : std::optional((*this)[name].integer());
}

std::optional<int64_t> Arguments::milliseconds(std::string_view name) const {
  const auto microseconds = integer(name);
  return microseconds ? std::optional(floor_div<int64_t>(*microseconds, 1000)) : std::nullopt;
}

std::string Arguments::text(std::string_view name) const {
  return (*this)[name].is_null() ? "" : (*this)[name].bytes();
}

Parts Arguments::table_name() const {
  Parts parts = parse_name(text("table"));
  if (parts.empty()) fail(kInvalidArgument, "the argument table cannot be empty");
  return parts;
}

bool Arguments::flag(std::string_view name, bool fallback) const {
  return (*this)[name].is_null() ? fallback : (*this)[name].boolean();
}

std::vector<std::string> Arguments::texts(std::string_view name) const {
  std::vector<std::string> all;
  if ((*this)[name].is_null()) return all;
  for (const Value& item : (*this)[name].list()) {
    if (item.is_null()) fail(kInvalidArgument, "the argument {} cannot hold a NULL", name);
    all.push_back(item.bytes());
  }
  return all;
}

Properties Arguments::map(std::string_view name) const {
  const std::vector<std::string> all = texts(name);
  Properties pairs;
  for (size_t i = 0; i < all.size(); i += 2) pairs[all[i]] = all[i + 1];
  return pairs;
}

void Binder::rethrow_placed(const Error& error, size_t offset) const {
  const bool has_place = std::string_view(error.what()).starts_with("line ");
  if (has_place || offset == kNowhere || error.code() == kCancelled) throw error;
  fail(error.code(), "{}: {}", text_->place_of(offset), error.what());
}

Rendered Binder::translate(TokenSpan query) {
  for (size_t at = 0; !session_.macros.empty() && !is_in_stored_view() && at < query.size(); ++at) {
    if (query[at].is_name() && token_at(query, at + 1).is("("))
      this->at(query[at].offset, [&] { add_macro(to_lower(query[at].text)); });
  }
  const Tokens bound = bind_tables(*this, without_spark_spellings(query));
  try {
    return render(with_columns_shortened(bound, written_names_));
  } catch (const QueryError& error) {
    rethrow_placed(error, error.offset);
  }
}

// Like a temporary view's, its tables are looked up anew for each statement.
void Binder::add_macro(const std::string& name) {
  const auto found = session_.macros.find(name);
  if (found == session_.macros.end() ||
      std::ranges::count(query_.macros, name, &std::pair<std::string, std::string>::first) > 0)
    return;
  const Macro& macro = found->second;
  const std::string body = expand({nullptr, name + "()"}, "macro " + name, macro.body,
                                  Quoting::kStandard, macro.scope, std::identity());
  query_.macros.emplace_back(name, macro.head + body);
}

void Binder::check_macro(const std::string& name) {
  add_macro(name);
  describe(sql("SELECT 1"));
}

spark::Translated Binder::translate_spark(TokenSpan query, bool for_user) {
  try {
    SparkHost host(*this);
    return spark::translate(query, host, for_user);
  } catch (const spark::PlacedError& error) {
    rethrow_placed(error, error.offset);
  }
}

spark::Variable Binder::evaluate_in_spark(TokenSpan query) {
  const spark::Translated translated = translate_spark(query, false);
  return {translated.types.at(0), SparkHost(*this).evaluate(translated.sql)};
}

template <typename Use>
auto Binder::with_query(TokenSpan query, Use&& use) {
  const spark::Translated translated =
      is_spark() ? translate_spark(query, true) : spark::Translated();
  const Rendered rendered = is_spark() ? Rendered{translated.sql} : translate(query);
  query_.text = rendered.text;
  query_.names = translated.names;
  query_.is_stored_view = is_in_stored_view();
  query_.is_foreign_view = false;
  try {
    return use(session_.engine());
  } catch (const QueryError& error) {
    rethrow_placed(error, rendered.origin_of(error.offset));
  }
}

QueryRows Binder::run(TokenSpan query) {
  return with_query(query, [&](const SqlEngine& engine) { return engine.run(query_); });
}

Fields Binder::describe(TokenSpan query, bool is_foreign_view) {
  return with_query(query, [&](const SqlEngine& engine) {
    query_.is_foreign_view = is_foreign_view;
    return engine.describe(query_);
  });
}

Fields Binder::describe_for_table(TokenSpan query) {
  const spark::Translated bound = is_spark() ? translate_spark(query, true) : spark::Translated();
  for (size_t i = 0; i < bound.types.size(); ++i) {
    if (bound.types[i].contains(spark::kYearMonth) || bound.types[i].contains(spark::kDayTime))
      fail(kUnsupported, "Iceberg has no type for the interval in the column {}; cast it",
           excerpt(bound.names[i]));
  }
  return describe(query);
}

std::string Binder::explain(TokenSpan query, bool analyze) {
  return with_query(query,
                    [&](const SqlEngine& engine) { return engine.explain(query_, analyze); });
}

std::optional<Expression> Binder::exact_filter(TokenSpan source, TokenSpan condition) {
  return with_query(sql("SELECT 1 FROM") + source + "WHERE" + in_parentheses(condition),
                    [&](const SqlEngine& engine) { return engine.exact_filter(query_); });
}

bool Binder::is_constant(TokenSpan expression) {
  return with_query(sql("SELECT") + in_parentheses(expression),
                    [&](const SqlEngine& engine) { return engine.is_constant(query_); });
}

Literal Binder::evaluate(TokenSpan expression) {
  const auto [fields, values] = only_row(run(sql("SELECT") + in_parentheses(expression)));
  return {fields[0].type, values[0]};
}

Value Binder::evaluate_as(TokenSpan expression, const Field& field) {
  return at(expression[0].offset,
            [&] { return evaluate(stored(expression, field, spark::Storing::kAsArgument)).value; });
}

Arguments Binder::evaluate_arguments(TokenSpan arguments, std::string_view callee,
                                     std::string_view parameters) {
  const Fields known = Schema::parse(parameters).fields;
  Arguments bound;
  bool by_name = false;
  for (TokenSpan argument : split_at_commas(arguments)) {
    at(token_at(argument, 0).offset, [&] {
      const Field* field = nullptr;
      if (is_any(token_at(argument, 1), {"=>", ":=", "="}) && argument[0].is_name()) {
        by_name = true;
        field = find_child(known, argument[0].text);
        if (field == nullptr) {
          fail(kInvalidArgument, "{} has no argument {}{}", callee, excerpt(argument[0].text),
               suggestion(argument[0].text, names_of(known)));
        }
        argument = argument.subspan(2);
      } else if (by_name) {
        fail(kInvalidArgument, "an argument without a name cannot follow one with a name");
      } else if (bound.values.size() == known.size()) {
        fail(kInvalidArgument, "{} takes at most {} arguments", callee, known.size());
      } else {
        field = &known[bound.values.size()];
      }
      if (argument.empty()) fail(kInvalidArgument, "the argument {} has no value", field->name);
      if (!bound.values.emplace(field->name, evaluate_as(argument, *field)).second) {
        fail(kInvalidArgument, "the argument {} is given twice", field->name);
      }
    });
  }
  for (const Field& field : known) {
    if (bound.values[field.name].is_null() && field.required) {
      fail(kInvalidArgument, "{} needs the argument {}", callee, field.name);
    }
  }
  return bound;
}

Tokens Binder::stored(TokenSpan expression, const Field& field, spark::Storing how) {
  Fields& slots = query_.slots;
  const auto slot = std::ranges::find(slots, field) - slots.begin();
  if (slot == std::ssize(slots)) slots.push_back(field);
  Tokens call = name_token(std::string(kStoreFunction));
  call[0].offset = expression[0].offset;
  return std::move(call) + "((" + expression + ")," + number_token(slot) + "," +
         (is_spark() ? number_token(static_cast<int>(how))
                     : sql(how == spark::Storing::kByCast ? "true" : "false")) +
         ")";
}

Tokens Binder::constant(const Type& type, const Value& value) {
  if (value.is_null()) return sql("NULL");
  query_.parameters.emplace_back(type, value);
  return parameter_token(query_.parameters.size());
}

Tokens Binder::add_source(Query::Source source, const std::string& alias) {
  if (const auto* relation = std::get_if<std::shared_ptr<const Relation>>(&source)) {
    refuse_names_alike((*relation)->columns);
  }
  query_.sources.push_back(std::move(source));
  return name_token(str("{}{}", kSourcePrefix, query_.sources.size() - 1)) + "." +
         name_token(alias);
}

Tokens Binder::source(std::shared_ptr<const Relation> relation, const Parts& written) {
  const Tokens tokens = add_source(std::move(relation), written.back());
  note_written(written, tokens, true);
  return tokens;
}

void Binder::note_written(const Parts& written, const Tokens& source, bool has_alias) {
  const std::string& first = source[0].text;
  if (!first.starts_with(kSourcePrefix) ||
      std::ranges::count(written_names_, first, &WrittenTable::source) > 0)
    return;
  Parts whole = written.size() == 1 ? scope_->space : Parts();
  if (written.size() < 3 || !session_.catalogs.contains(written[0]))
    whole.insert(whole.begin(), scope_->catalog_name);
  whole.insert(whole.end(), written.begin(), written.end());
  written_names_.push_back({written, std::move(whole), first, has_alias});
}

}  // namespace nunatak::sql
