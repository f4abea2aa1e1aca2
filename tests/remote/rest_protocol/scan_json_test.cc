#include "remote/rest_protocol/scan_json.h"

#include <cmath>

#include "support/expectations.h"

namespace nunatak::rest {
namespace {

Fields columns() {
  Fields fields = Schema::parse("x double, day date, b binary, ns timestamp_ns, s string").fields;
  int last_id = 0;
  assign_ids(fields, last_id);
  return fields;
}

Predicate filter(const std::string& json) {
  return read_filter(Json::parse(json), columns(), true);
}

// For a filter on one column.
bool passes(const Predicate& predicate, const Value& value) {
  if (predicate.condition) return predicate.condition->holds_for(value);
  const auto one_passes = [&](const Predicate& one) { return passes(one, value); };
  return predicate.is_or ? std::ranges::any_of(predicate.operands, one_passes)
                         : std::ranges::all_of(predicate.operands, one_passes);
}

TEST(RestFilter, IsTwoValued) {
  const Value values[] = {1.0, 2.0, 3.0, {}, double{NAN}};
  // Which of those pass, by the spec.
  const std::pair<std::string, std::string> tests[] = {
      {"lt", "10000"},      {"lt-eq", "11000"},    {"gt", "00100"},     {"gt-eq", "01100"},
      {"eq", "01000"},      {"not-eq", "10111"},   {"in", "11000"},     {"not-in", "00111"},
      {"is-null", "00010"}, {"not-null", "11101"}, {"is-nan", "00001"}, {"not-nan", "11110"}};
  const std::string column = R"({"type":"reference","id":1})";
  for (const auto& [type, expected] : tests) {
    for (const std::string& sides : {std::string(R"("term":"x","value":2)"),
                                     str(R"("child":{0},"left":{0},"right":2)", column)}) {
      const std::string json = str(R"({{"type":"{}",{},"values":[1,2]}})", type, sides);
      const Predicate negation = filter(R"({"type":"not","child":)" + json + "}");
      for (int i = 0; i < 5; ++i) {
        // To Spark, NaN is greater than every number.
        EXPECT_EQ(passes(filter(json), values[i]), expected[i] == '1' || (i == 4 && type[0] == 'g'))
            << json << i;
        EXPECT_EQ(passes(negation, values[i]), expected[i] == '0') << json << i;
      }
    }
  }
  EXPECT_TRUE(passes(filter(R"({"type":"lt","left":2,"right":)" + column + "}"), 3.0));
}

TEST(RestFilter, ReadsConstantsByTheColumnsType) {
  for (const char* day : {"3", R"("1970-01-04")", R"({"type":"literal","value":"1970-01-04"})"}) {
    const Predicate read = filter(str(R"({{"type":"eq","term":"day","value":{}}})", day));
    EXPECT_TRUE(passes(read, 3) && !passes(read, 4)) << day;
  }
  EXPECT_TRUE(passes(filter(R"({"type":"eq","term":"b","value":"4142"})"), "AB"));
  EXPECT_ERROR(kInvalidArgument, "letter case", filter(R"({"type":"is-null","term":"X"})"));
  EXPECT_ERROR(kInvalidArgument, "no column", filter(R"({"type":"is-null","term":"y"})"));
  EXPECT_ERROR(kInvalidArgument, "string", filter(R"({"type":"eq","term":"s","value":1})"));
}

TEST(RestFilter, WhatItCannotJudgePrunesNothingEitherWay) {
  for (const std::string test :
       {R"({"type":"eq","term":{"type":"transform","transform":"month","term":"day"},"value":1})",
        R"({"type":"lt","term":"ns","value":1000})"}) {
    EXPECT_TRUE(filter(test).is_true());
    EXPECT_TRUE(filter(R"({"type":"not","child":)" + test + "}").is_true());
  }
}

TEST(RestTasks, ShareTheirDeleteFiles) {
  TableMetadata table{.current_schema_id = 0, .specs = {{0, {{2, 1000, "day"}}}}};
  table.schemas = {std::make_shared<Schema>(columns())};
  const DataFile data{.path = "d", .partition = {3}, .metrics = {{.field_id = 5, .lower = "A"}}};
  const auto deletes = std::make_shared<ManifestEntry>(ManifestEntry{
      .file = {.content = Content::kEqualityDeletes, .path = "e", .partition = {Value()}}});
  const TaskPtr task = std::make_shared<FileTask>(FileTask{{.file = data}, {deletes}});
  JsonWriter out;
  write_scan_tasks(out.begin_object(), table, std::vector{task, task}, {});
  const Json json = Json::parse(out.end_object().take());
  ASSERT_EQ(json["delete-files"].items().size(), 1);
  EXPECT_EQ(json["delete-files"].items()[0]["content"].string(), "equality-deletes");
  const Json& second = json["file-scan-tasks"].items().at(1);
  EXPECT_EQ(second["delete-file-references"].dump(), "[0]");
  EXPECT_EQ(second["data-file"]["partition"].dump(), R"(["1970-01-04"])");
  EXPECT_EQ(second["data-file"]["lower-bounds"].dump(), R"({"keys":[5],"values":["41"]})");
}

}  // namespace
}  // namespace nunatak::rest
