// The text that users write: predicates, types, schemas, partitionings, values and names.
#include "fuzz/fuzzing.h"
#include "kernel/expr/evaluator.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/types/transforms.h"
#include "kernel/types/value_text.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

// A row that holds one of the condition's own constants is judged as it is tested.
Match check_condition(const Condition& condition) {
  for (const Value& value : condition.values) {
    const Match truth = condition.holds_for(value) ? Match::kAll : Match::kNone;
    require(judge(condition, ColumnStats::of(value)) == truth, "a constant is judged exactly");
    for (const char* name : {"bucket[7]", "truncate[3]", "year", "month", "day", "hour"}) {
      const Transform transform = parse_transform(name);
      if (!applies_to(transform, condition.type)) continue;
      const Value partition = apply_transform(transform, condition.type, value);
      const Match match = judge(condition, transform, ColumnStats::of(partition));
      require(match == truth || match == Match::kSome, "a partition never misleads");
    }
  }
  return Match::kSome;
}

void define(const TableDefinition& definition) {
  TableMetadata table;
  if (!is_accepted([&] { table = apply_updates({}, "", define_table({}, definition, "id"), 0); })) {
    return;
  }
  require(parse_metadata(to_json(table)).schema() == table.schema(), "a new table can be loaded");
}

void fuzz(std::string_view input) {
  static const MetadataPtr kTable =
      MemoryTable(kFuzzSchema, "", {{"format-version", "3"}}).metadata();
  static const Properties kV3{{"format-version", "3"}};
  const Schema& schema = kTable->schema();

  is_accepted(
      [&] { residual(bind_filter(Expression::parse(input), schema.fields), check_condition); });
  if (Type type; is_accepted([&] { type = Type::parse(input); })) {
    require(Type::parse(type.to_string()).to_string() == type.to_string(), "a type reads back");
  }
  if (Schema parsed; is_accepted([&] { parsed = Schema::parse(input); })) {
    define({.schema = parsed, .properties = kV3});
  }
  if (is_accepted([&] { parse_spec(*kTable, schema, input); })) {
    define({.schema = schema, .partition_by = std::string(input), .properties = kV3});
  }
  if (is_accepted([&] { parse_sort_order(schema, input); })) {
    define({.schema = schema, .sort_by = std::string(input), .properties = kV3});
  }
  if (Namespace name; is_accepted([&] { name = parse_name(input); })) {
    require(parse_name(format_name(name)) == name, "a name reads back");
  }
  for (const Field& field : schema.fields) {
    const auto value = parse_value(field.type, input);
    if (!value) continue;
    require(parse_value(field.type, format_value(field.type, *value)) == value,
            "a value reads back");
  }
}

}  // namespace
}  // namespace nunatak::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nunatak::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
