// SHOW CREATE TABLE. What it gives can be run again.

#include "kernel/base/text.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/ownership.h"
#include "kernel/types/value_text.h"
#include "kernel/types/values.h"
#include "sql/dialects/dialects.h"
#include "sql/statements/statement.h"

namespace nunatak::sql {
namespace {

using enum TypeId;

struct Speller {
  std::string spell_text(std::string_view text) const {
    return is_spark ? spark::quoted_text(text) : in_quotes(text, '\'');
  }

  std::string spell_word(std::string_view name) const {
    return is_spark ? spark::quoted_name(name) : quote_name(name);
  }

  // Terms, and dotted names, have no quotes but those of names.
  std::string requoted(const std::string& terms) const {
    std::string text;
    size_t done = 0;
    for (Lexer lexer(terms); is_spark && !lexer.at_end(); lexer.take()) {
      const Token& token = lexer.peek();
      if (token.kind != Token::Kind::kQuotedName) continue;
      text += terms.substr(done, token.offset - done) + in_quotes(token.text, '`');
      done = token.offset + token.written.size();
    }
    return text + terms.substr(done);
  }

  std::string spell_value(const Type& type, const Value& value) const {
    if (value.is_null()) return "NULL";
    if (type.is_nested()) {
      std::vector<std::string> items;
      for (const Value& item : value.list()) {
        const Field& field = type.fields[items.size() % type.fields.size()];
        items.push_back((type.id == kStruct ? spell_text(field.name) + ", " : "") +
                        spell_value(field.type, item));
      }
      return str("{}({})",
                 type.id == kStruct ? "named_struct"
                 : type.id == kList ? "array"
                                    : "map",
                 join(items, ", "));
    }
    const std::string text = format_value(type, value);
    if (type.id == kBinary || type.id == kFixed) return "X" + spell_text(text);
    return is_boolean_or_number(type) && !is_floating(type) ? text : spell_text(text);
  }

  std::string spell_field(const Field& field, std::string_view separator) const {
    std::string text = str("{}{}{}", spell_word(field.name), separator, spell_type(field.type));
    if (field.required) text += " NOT NULL";
    if (separator == " " && !field.write_default.is_null()) {
      text += " DEFAULT " + spell_value(field.type, write_default_of(field));
    }
    return field.doc.empty() ? text : text + " COMMENT " + spell_text(field.doc);
  }

  static std::string in_lines(const std::vector<std::string>& items) {
    return "(\n  " + join(items, ",\n  ") + ")";
  }

  std::string spell_properties(Properties properties) const {
    std::string text;
    if (const auto comment = properties.extract("comment"))
      text = "\nCOMMENT " + spell_text(comment.mapped());
    std::vector<std::string> pairs;
    for (const auto& [key, value] : properties)
      pairs.push_back(spell_text(key) + " = " + spell_text(value));
    return pairs.empty() ? text : text + "\nTBLPROPERTIES " + in_lines(pairs);
  }

  static std::string spell_partitioning(const Schema& schema, const PartitionSpec& spec) {
    std::vector<std::string> terms;
    for (const PartitionField& field : spec.fields) {
      if (field.transform.kind == Transform::Kind::kVoid) continue;
      const std::string term = describe_spec(schema, {0, {field}});
      const bool is_usual = field.transform.kind == Transform::Kind::kUnknown ||
                            parse_spec({}, schema, term).fields[0].name == field.name;
      terms.push_back(is_usual ? term : term + " AS " + quote_name(field.name));
    }
    return join(terms, ", ");
  }

  std::string table_definition(const Table& table) const {
    const Schema& schema = table.schema();
    std::vector<std::string> columns;
    for (const Field& field : schema.fields) columns.push_back(spell_field(field, " "));
    std::vector<std::string> identifiers;
    for (const int id : schema.identifier_field_ids) {
      Parts path;
      for (const Field* step : find_path(schema.fields, id)) path.push_back(step->name);
      identifiers.push_back(spell_name(path));
    }
    std::string text = in_lines(columns) + "\nUSING iceberg";
    for (const auto& [clause, terms] :
         {std::pair("PARTITIONED BY", spell_partitioning(schema, table.spec())),
          {"ORDERED BY", describe_sort_order(schema, table.sort_order())},
          {"IDENTIFIER FIELDS", join(identifiers, ", ")}}) {
      if (!terms.empty()) text += str("\n{} ({})", clause, requoted(terms));
    }
    Properties properties = without_ownership(table.properties());
    std::erase_if(properties, [](const auto& one) { return one.first.starts_with(kLoadedKey); });
    properties["format-version"] = std::to_string(table.format_version());
    return text + "\nLOCATION " + spell_text(table.location()) +
           spell_properties(std::move(properties));
  }

  std::string view_definition(const ViewMetadata& view) const {
    std::vector<std::string> columns;
    for (const Field& field : view.schema().fields) {
      columns.push_back(spell_word(field.name) +
                        (field.doc.empty() ? "" : " COMMENT " + spell_text(field.doc)));
    }
    Properties properties = view.properties;
    properties.erase(kQueryColumnsProperty);
    const std::vector<ViewText>& texts = view.version().texts;
    if (texts.empty()) fail(kUnsupported, "the view has no SQL");
    const auto own =
        std::ranges::find(texts, is_spark ? kSparkDialect : kOwnDialect, &ViewText::dialect);
    const ViewText& text = own == texts.end() ? texts[0] : *own;
    return in_lines(columns) + spell_properties(std::move(properties)) + "\nAS " +
           (own == texts.end() ? str("/* in the dialect {} */ ", form_encode(text.dialect)) : "") +
           text.sql;
  }

  std::string spell_type(const Type& type) const {
    if (!type.is_nested()) {
      if (type.id == kLong) return "BIGINT";
      if (is_spark && (type.id == kTimestamp || type.id == kTimestampTz))
        return spark::DataType::of(type).to_sql();
      if (type.id == kFixed) return str("FIXED({})", type.length);
      std::string name = type.to_string();
      for (size_t i = 0; i < name.size() && name[i] != '('; ++i)
        name[i] = static_cast<char>(std::toupper(name[i]));
      return name;
    }
    std::vector<std::string> parts;
    for (const Field& field : type.fields) {
      const bool is_key = type.id == kMap && parts.empty();
      parts.push_back(type.id == kStruct ? spell_field(field, ": ")
                                         : spell_type(field.type) +
                                               (field.required && !is_key ? " NOT NULL" : ""));
    }
    return str("{}<{}>",
               type.id == kStruct ? "STRUCT"
               : type.id == kList ? "ARRAY"
                                  : "MAP",
               join(parts, ", "));
  }

  bool is_spark;
};

}  // namespace

std::string spell_type(const Type& type, Quoting quoting) {
  return Speller{quoting == Quoting::kSpark}.spell_type(type);
}

std::string definition_of(const Found& found, Quoting quoting) {
  const Speller speller{quoting == Quoting::kSpark};
  Parts name = found.name.name.space;
  name.push_back(found.name.name.name);
  return found.view ? str("CREATE VIEW {} {}", speller.requoted(spell_name(name)),
                          speller.view_definition(found.view->metadata))
                    : str("CREATE TABLE {} {}", speller.requoted(spell_name(name)),
                          speller.table_definition(found.table.value()));
}

}  // namespace nunatak::sql
