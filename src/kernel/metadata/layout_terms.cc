// Partitionings and sort orders as people write them.
#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/metadata/evolution.h"
#include "kernel/types/transforms.h"

namespace nunatak {
namespace {

using Kind = Transform::Kind;

struct Term {
  FieldPath column;
  Transform transform;
};

Kind kind_named(const Lexer& lexer, const std::string& written, size_t offset) {
  const std::vector<std::string> names{"identity", "bucket", "truncate", "year",
                                       "month",    "day",    "hour",     "void"};
  const std::string name = to_lower(written);
  for (size_t i = 0; i < names.size(); ++i) {
    if (name == names[i] || name == names[i] + "s") return static_cast<Kind>(i);
  }
  if (name == "date") return Kind::kDay;
  if (name == "date_hour") return Kind::kHour;
  lexer.fail_at(offset, "unknown transform " + excerpt(written) + suggestion(name, names));
}

// "c", "day(c)", and a width in any of the places that engines put it: "bucket(16, c)",
// "bucket(c, 16)" and "bucket[16](c)".
Term parse_term(Lexer& lexer, const Schema& schema) {
  const size_t offset = lexer.peek().offset;
  std::vector<std::string> name = lexer.take_path();
  Transform transform;
  if (name.size() == 1 && (lexer.at("(") || lexer.at("["))) {
    transform.kind = kind_named(lexer, name[0], offset);
    if (lexer.accept("[")) {
      transform.width = lexer.take_int();
      lexer.expect("]");
    }
    lexer.expect("(");
    if (lexer.peek().kind == Token::Kind::kNumber) {
      transform.width = lexer.take_int();
      lexer.expect(",");
    }
    name = lexer.take_path();
    if (lexer.accept(",")) transform.width = lexer.take_int();
    lexer.expect(")");
    const bool takes_width = transform.kind == Kind::kBucket || transform.kind == Kind::kTruncate;
    if (takes_width != (transform.width > 0)) {
      lexer.fail_at(offset, takes_width
                                ? "this transform needs a number above 0, as in bucket(16, id)"
                                : "this transform takes only a column");
    }
  }
  return {resolve(schema.fields, name), transform};
}

void parse_list(std::string_view text, std::string_view description,
                const std::function<void(Lexer&)>& parse_item) {
  Lexer lexer(text, description);
  if (lexer.at_end()) return;
  do {
    parse_item(lexer);
  } while (lexer.accept(","));
  lexer.expect_end();
}

// Java adds the width only to fields that come after the table's creation.
std::string default_name(const Term& term, bool with_width) {
  std::string column = dotted_name(term.column);
  const std::string width = with_width ? str("_{}", term.transform.width) : "";
  switch (term.transform.kind) {
    case Kind::kIdentity: return column;
    case Kind::kBucket: return column + "_bucket" + width;
    case Kind::kTruncate: return column + "_trunc" + width;
    case Kind::kVoid: return column + "_null";
    default: return column + "_" + term.transform.to_string();
  }
}

bool same_values(const PartitionField& a, const PartitionField& b) {
  return a.source_id == b.source_id && a.transform == b.transform;
}

// In v1 a field may be reused only from the current spec, since ids follow positions.
const PartitionField* earlier_field(const TableMetadata& table, const PartitionField& wanted) {
  const PartitionField* found = nullptr;
  for (const PartitionSpec& spec : table.specs) {
    const bool is_current = spec.id == table.default_spec_id;
    for (const PartitionField& field : spec.fields) {
      if (!same_values(field, wanted)) continue;
      if (is_current) return &field;
      if (table.format_version > 1) found = &field;
    }
  }
  return found;
}

// v1 keeps a removed field in its place, as void.
PartitionSpec keep_positions(const PartitionSpec& current, PartitionSpec wanted) {
  PartitionSpec spec;
  for (PartitionField old : current.fields) {
    const auto kept = std::ranges::find(wanted.fields, old.field_id, &PartitionField::field_id);
    if (kept != wanted.fields.end()) {
      old = *kept;
    } else {
      old.transform = {Kind::kVoid};
      if (std::ranges::count(wanted.fields, old.name, &PartitionField::name) > 0) {
        old.name += str("_{}", old.field_id);
      }
    }
    spec.fields.push_back(std::move(old));
  }
  for (PartitionField& field : wanted.fields) {
    if (std::ranges::count(current.fields, field.field_id, &PartitionField::field_id) == 0) {
      spec.fields.push_back(std::move(field));
    }
  }
  return spec;
}

std::string describe_term(const Schema& schema, int source_id, const Transform& transform) {
  std::vector<std::string> names;
  for (const Field* field : find_path(schema.fields, source_id)) {
    names.push_back(quote_name(field->name));
  }
  std::string column = names.empty() ? str("#{}", source_id) : join(names, ".");
  if (transform.kind == Kind::kIdentity) return column;
  const std::string name = transform.to_string();
  if (transform.width == 0) return str("{}({})", name, column);
  return str("{}({}, {})", name.substr(0, name.find('[')), transform.width, column);
}

}  // namespace

PartitionSpec parse_spec(const TableMetadata& table, const Schema& schema, std::string_view terms) {
  PartitionSpec spec;
  int last_id = table.last_partition_id;
  parse_list(terms, "partitioning", [&](Lexer& lexer) {
    const size_t offset = lexer.peek().offset;
    const Term term = parse_term(lexer, schema);
    PartitionField field{.source_id = term.column.back()->id, .transform = term.transform};
    const auto is_time = [](Kind kind) { return kind >= Kind::kYear && kind <= Kind::kHour; };
    bool needs_width = !table.specs.empty();
    for (const PartitionField& other : spec.fields) {
      if (other.source_id != field.source_id) continue;
      needs_width |= other.transform.kind == field.transform.kind;
      // As in Java, a second unit of time may join one that the table has already.
      const bool is_kept =
          !table.specs.empty() && std::ranges::count(table.spec().fields, other) > 0;
      if (same_values(other, field) ||
          (!is_kept && is_time(other.transform.kind) && is_time(field.transform.kind))) {
        lexer.fail_at(offset, "this repeats the partition field " + excerpt(other.name));
      }
    }
    const PartitionField* earlier = earlier_field(table, field);
    field.field_id = earlier != nullptr ? earlier->field_id : ++last_id;
    field.name = lexer.accept("as")   ? lexer.take_name()
                 : earlier != nullptr ? earlier->name
                                      : default_name(term, needs_width);
    spec.fields.push_back(std::move(field));
  });
  if (table.format_version == 1 && !table.specs.empty()) return keep_positions(table.spec(), spec);
  return spec;
}

SortOrder parse_sort_order(const Schema& schema, std::string_view terms) {
  SortOrder order;
  parse_list(terms, "sort order", [&](Lexer& lexer) {
    const Term term = parse_term(lexer, schema);
    SortField& field = order.fields.emplace_back(term.column.back()->id, term.transform);
    field.descending = !lexer.accept("asc") && lexer.accept("desc");
    field.nulls_first = !field.descending;
    if (lexer.accept("nulls")) {
      field.nulls_first = lexer.accept("first");
      if (!field.nulls_first) lexer.expect("last");
    }
  });
  return order;
}

std::string describe_spec(const Schema& schema, const PartitionSpec& spec) {
  std::vector<std::string> terms;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind == Kind::kVoid) continue;
    terms.push_back(describe_term(schema, field.source_id, field.transform));
  }
  return join(terms, ", ");
}

std::string describe_sort_order(const Schema& schema, const SortOrder& order) {
  std::vector<std::string> terms;
  for (const SortField& field : order.fields) {
    std::string& term = terms.emplace_back(describe_term(schema, field.source_id, field.transform));
    if (field.descending) term += " DESC";
    if (field.nulls_first == field.descending) {
      term += field.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    }
  }
  return join(terms, ", ");
}

}  // namespace nunatak
