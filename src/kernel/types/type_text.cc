// Types and schemas as people write them.
#include "kernel/types/type_text.h"

#include "kernel/base/error.h"
#include "kernel/base/lexer.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/types/geospatial/geometry.h"
#include "nunatak/schema.h"

namespace nunatak {
namespace {

using enum TypeId;

// The spec's name for a type comes first.
constexpr std::pair<std::string_view, TypeId> kNames[] = {
    {"boolean", kBoolean},
    {"int", kInt},
    {"long", kLong},
    {"float", kFloat},
    {"double", kDouble},
    {"decimal", kDecimal},
    {"date", kDate},
    {"time", kTime},
    {"timestamp", kTimestamp},
    {"timestamptz", kTimestampTz},
    {"timestamp_ns", kTimestampNs},
    {"timestamptz_ns", kTimestampTzNs},
    {"string", kString},
    {"uuid", kUuid},
    {"fixed", kFixed},
    {"binary", kBinary},
    {"unknown", kUnknown},
    {"variant", kVariant},
    {"geometry", kGeometry},
    {"geography", kGeography},
    {"struct", kStruct},
    {"list", kList},
    {"map", kMap},
    {"bool", kBoolean},
    {"integer", kInt},
    {"smallint", kInt},
    {"tinyint", kInt},
    {"bigint", kLong},
    {"real", kFloat},
    {"numeric", kDecimal},
    {"dec", kDecimal},
    {"timestamp_ntz", kTimestamp},
    {"timestamp_ltz", kTimestampTz},
    {"varchar", kString},
    {"char", kString},
    {"text", kString},
    {"varbinary", kBinary},
    {"blob", kBinary},
    {"array", kList},
    {"row", kStruct},
    {"short", kInt},
    {"byte", kInt},
};

Field parse_unnamed_field(Lexer& lexer) {
  Field field{.type = parse_type(lexer)};
  field.required = lexer.accept("not");
  if (field.required) lexer.expect("null");
  return field;
}

std::vector<Field> parse_fields(Lexer& lexer) {
  std::vector<Field> fields;
  do {
    std::string name = lexer.take_name();
    lexer.accept(":");
    Field& field = fields.emplace_back(parse_unnamed_field(lexer));
    field.name = std::move(name);
    if (lexer.accept("comment")) {
      if (lexer.peek().kind != Token::Kind::kString) lexer.fail_expected("a comment in quotes");
      field.doc = lexer.take().text;
    }
  } while (lexer.accept(","));
  return fields;
}

TypeId parse_type_name(Lexer& lexer) {
  std::vector<std::string> known;
  for (const auto& [name, id] : kNames) {
    if (lexer.accept(name)) return id;
  }
  if (!lexer.at_name()) lexer.fail_expected("a type");
  for (const auto& entry : kNames) known.emplace_back(entry.first);
  const Token& token = lexer.peek();
  lexer.fail_at(token.offset,
                "unknown type " + excerpt(token.text) + suggestion(token.text, known));
}

Type parse_nested(Lexer& lexer, TypeId id) {
  const Lexer::Nested nested(lexer);
  const bool is_round = lexer.accept("(");  // As DuckDB and Trino write it.
  if (!is_round) lexer.expect("<");
  Type type;
  if (id == kStruct) {
    type = Type::struct_of(parse_fields(lexer));
  } else if (id == kList) {
    type = Type::list_of(parse_unnamed_field(lexer));
  } else {
    Field key = parse_unnamed_field(lexer);
    lexer.expect(",");
    type = Type::map_of(std::move(key), parse_unnamed_field(lexer));
  }
  lexer.expect(is_round ? ")" : ">");
  return type;
}

// A coordinate system is written bare or in quotes, or as Spark's number for it.
Type parse_geospatial(Lexer& lexer, TypeId id) {
  std::string parameters;
  for (bool is_first = true; !lexer.accept(")"); is_first = false) {
    if (lexer.at_end() || lexer.at("("))
      lexer.fail_expected("a coordinate system, as in EPSG:3857");
    const Token token = lexer.take();
    if (token.is("any")) lexer.fail_at(token.offset, "a column has one coordinate system");
    if (!is_first || token.kind != Token::Kind::kNumber) {
      parameters += token.text;
    } else if (token.text != "4326") {
      parameters = (token.text == "0" ? "SRID:" : "EPSG:") + token.text;
    }
  }
  return geospatial_type(id, parameters);
}

Type parse_single(Lexer& lexer) {
  const bool says_timestamp = lexer.at("timestamp");
  const TypeId id = parse_type_name(lexer);
  if (Type(id).is_nested()) return parse_nested(lexer, id);
  if (is_geospatial(id) && lexer.accept("(")) return parse_geospatial(lexer, id);
  const bool is_spark = lexer.quoting() == Quoting::kSpark;
  if (id == kDecimal) {
    if (is_spark && !lexer.at("(")) return Type::decimal(10, 0);
    if (!lexer.accept("(")) lexer.fail_expected("a precision and scale, as in decimal(9, 2)");
    const int precision = lexer.take_int();
    const int scale = lexer.accept(",") ? lexer.take_int() : 0;
    lexer.expect(")");
    return Type::decimal(precision, scale);
  }
  if (id == kFixed) {
    const bool square = lexer.accept("[");
    if (!square) lexer.expect("(");
    const int length = lexer.take_int();
    lexer.expect(square ? "]" : ")");
    return Type::fixed(length);
  }
  if (id == kString && lexer.accept("(")) {  // Iceberg has no limit on a string's length.
    lexer.take_int();
    lexer.expect(")");
  }
  if (id == kDouble) lexer.accept("precision");
  if (id == kTimestamp && (lexer.at("with") || lexer.at("without"))) {
    const bool zoned = equals_ignoring_case(lexer.take().text, "with");
    lexer.expect("time");
    lexer.expect("zone");
    return zoned ? kTimestampTz : kTimestamp;
  }
  return is_spark && says_timestamp ? kTimestampTz : id;
}

}  // namespace

Type parse_type(Lexer& lexer) {
  Type type = parse_single(lexer);
  for (int depth = 0; lexer.at("["); ++depth) {
    if (depth == kMaxNesting) lexer.fail_expected("fewer levels of lists");
    lexer.take();
    lexer.expect("]");
    type = Type::list_of({.type = std::move(type)});
  }
  return type;
}

Type::Type(TypeId type_id) : id(type_id), length(type_id == kUuid ? 16 : 0) {}

Type Type::decimal(int precision, int scale) {
  if (precision < 1 || precision > 38 || scale < 0 || scale > 38) {
    fail(kInvalidArgument, "decimal({}, {}) is invalid: a decimal has 1 to 38 digits", precision,
         scale);
  }
  Type type(kDecimal);
  type.precision = precision;
  type.scale = scale;
  return type;
}

Type Type::fixed(int length) {
  if (length < 1 || length > kMaxFixedLength) {
    fail(kInvalidArgument, "fixed[{}] is invalid: the limit is {} bytes", length, kMaxFixedLength);
  }
  Type type(kFixed);
  type.length = length;
  return type;
}

Type Type::struct_of(std::vector<Field> fields) {
  Type type(kStruct);
  type.fields = std::move(fields);
  return type;
}

Type Type::list_of(Field element) {
  element.name = "element";
  Type type(kList);
  type.fields.push_back(std::move(element));
  return type;
}

Type Type::map_of(Field key, Field value) {
  key.name = "key";
  key.required = true;
  value.name = "value";
  Type type(kMap);
  type.fields.push_back(std::move(key));
  type.fields.push_back(std::move(value));
  return type;
}

bool Type::operator==(const Type& other) const = default;

Type Type::parse(std::string_view text) {
  // A coordinate system's name may hold any character.
  for (const auto& [name, id] : {std::pair("geometry(", kGeometry), {"geography(", kGeography}}) {
    if (!to_lower(text).starts_with(name) || !text.ends_with(')')) continue;
    const size_t start = text.find('(') + 1;
    return geospatial_type(id, text.substr(start, text.size() - start - 1));
  }
  Lexer lexer(text, "type");
  Type type = parse_type(lexer);
  lexer.expect_end();
  return type;
}

std::string Type::to_string() const {
  std::string text;
  for (const auto& [name, named_id] : kNames) {
    if (text.empty() && named_id == id) text = name;
  }
  if (id == kDecimal) return str("decimal({}, {})", precision, scale);
  if (id == kFixed) return str("fixed[{}]", length);
  if (!parameters.empty()) return text + "(" + parameters + ")";
  if (!is_nested()) return text;
  std::vector<std::string> parts;
  for (const Field& field : fields) {
    const bool is_key = id == kMap && parts.empty();
    parts.push_back((id == kStruct ? quote_name(field.name) + ": " : "") + field.type.to_string() +
                    (field.required && !is_key ? " not null" : ""));
  }
  return text + "<" + join(parts, ", ") + ">";
}

Schema Schema::parse(std::string_view text) {
  Lexer lexer(text, "schema");
  Schema schema{.fields = parse_fields(lexer)};
  lexer.expect_end();
  return schema;
}

}  // namespace nunatak
