#include "kernel/base/limits.h"
#include "kernel/types/avro_types.h"
#include "kernel/types/name_mapping.h"
#include "kernel/types/type_json.h"
#include "support/expectations.h"

namespace nunatak::test {
namespace {

Schema numbered(std::string_view text) {
  Schema schema = Schema::parse(text);
  int last_id = 0;
  assign_ids(schema.fields, last_id);
  return schema;
}

template <typename Read, typename Write>
void expect_rewritten_as_it_is(std::string_view text, Read read, Write write) {
  const Json json = Json::parse(text);
  JsonWriter out;
  write(out, read(json));
  EXPECT_EQ(out.take(), json.dump());
}

TEST(TypeText, TakesSqlSpellings) {
  for (const auto& [written, canonical] :
       {std::pair("BIGINT", "long"),
        {"numeric(9)", "decimal(9, 0)"},
        {"varchar(10)", "string"},
        {"timestamp with time zone", "timestamptz"},
        {"fixed(3)", "fixed[3]"},
        {"geography(srid:4326, spherical)", "geography(srid:4326, spherical)"},
        {"map<text, array<struct<`a b` int not null>>>",
         "map<string, list<struct<\"a b\": int not null>>>"}}) {
    EXPECT_EQ(Type::parse(written).to_string(), canonical);
  }
  EXPECT_ERROR(kInvalidArgument, "character 3: unknown type 'strng'; did you mean 'string'?",
               Schema::parse("a strng"));
  EXPECT_ERROR(kInvalidArgument, "38 digits", Type::parse("decimal(39, 0)"));
  expect_limit(50, kInvalidArgument, [] { Type::parse(repeated("list<", 1'000'000)); });
}

TEST(Fields, AreNumberedAndFoundAsInJava) {
  const Fields fields =
      numbered("s struct<x: int, m: map<int, int>>, A int, a int, \"b.c\" int").fields;
  std::string ids;
  walk(fields,
       [&](const FieldPath& path) { ids += str("{}={} ", dotted_name(path), path.back()->id); });
  EXPECT_EQ(ids, "s=1 s.x=5 s.m=6 s.m.key=7 s.m.value=8 A=2 a=3 b.c=4 ");
  for (const auto& [name, id] : {std::pair("S.X", 5), {"A", 2}, {"a", 3}, {"b.c", 4}}) {
    EXPECT_EQ(resolve_name(fields, name).back()->id, id);
  }
  EXPECT_ERROR(kNotFound, "did you mean 's.x'", resolve_name(fields, "s.xx"));
}

TEST(Fields, AnUnsoundSchemaIsRefused) {
  for (const auto& [text, problem] : {std::pair("a int, a int", "two columns are named"),
                                      {"a struct<b: int>, \"a.b\" int", "full name"},
                                      {"a timestamp_ns", "format-version 3"},
                                      {"a list<variant>", "format-version 3"},
                                      {"a decimal(2, 3)", "scale"},
                                      {"\"\" int", "not empty"}}) {
    EXPECT_ERROR(kInvalidArgument, problem, validate_schema(numbered(text), 2));
  }
}

TEST(TypeJson, KeepsSchemasWithDefaults) {
  expect_rewritten_as_it_is(
      R"json({"type":"struct","schema-id":3,"identifier-field-ids":[1],"fields":[
      {"id":1,"name":"id","required":true,"type":"decimal(9, 2)","doc":"d","initial-default":"14.20","write-default":"-0.01"},
      {"id":2,"name":"t","required":false,"type":"timestamptz","write-default":"2017-11-16T22:31:08.123456+00:00"},
      {"id":3,"name":"m","required":false,"type":{"type":"map","key-id":5,"key":"string","value-id":6,
        "value":{"type":"list","element-id":7,"element":"fixed[2]","element-required":true},"value-required":false},
        "initial-default":{"keys":["a"],"values":[["00FF"]]}},
      {"id":4,"name":"s","required":false,"type":{"type":"struct","fields":[
        {"id":8,"name":"x","required":false,"type":"double","initial-default":1.5}]},"initial-default":{}}]})json",
      read_schema, write_schema);
}

TEST(TypeJson, KeepsSpecsAndOrdersWithUnknownTransforms) {
  expect_rewritten_as_it_is(R"({"spec-id":1,"fields":[
      {"name":"b","transform":"bucket[16]","source-id":4,"field-id":1000},
      {"name":"z","transform":"zorder","source-ids":[1,2],"field-id":1003}]})",
                            read_spec, write_spec);
  expect_rewritten_as_it_is(R"({"order-id":1,"fields":[
      {"transform":"identity","source-id":2,"direction":"desc","null-order":"nulls-last"}]})",
                            read_sort_order, write_sort_order);
}

TEST(TypeJson, RefusesWhatItCannotRead) {
  const auto read = [](const std::string& type) {
    read_schema(
        Json::parse(R"({"fields":[{"id":1,"name":"a","required":true,"type":)" + type + "}]}"));
  };
  const std::string list = R"({"type":"list","element-id":1,"element-required":true,"element":)";
  EXPECT_ERROR(kUnsupported, "'interval'", read("\"interval\""));
  EXPECT_ERROR(kCorrupt, "the id 1", read(list + "\"int\"}"));
  EXPECT_ERROR(kCorrupt, "limit",
               read(repeated(list, kMaxNesting) + "\"int\"" + repeated("}", kMaxNesting)));
}

TEST(AvroTypes, AreNamedAsInJava) {
  EXPECT_EQ(to_avro_schema(numbered("\"1 a\" uuid not null, b uuid").fields, "row"),
            Json::parse(R"({"type":"record","name":"row","fields":[
      {"name":"_1_x20a","type":{"type":"fixed","name":"uuid_fixed","size":16,"logicalType":"uuid"},"iceberg-field-name":"1 a","field-id":1},
      {"name":"b","type":["null",{"type":"fixed","name":"uuid_fixed_n1","size":16,"logicalType":"uuid"}],"default":null,"field-id":2}]})")
                .dump());
}

TEST(NameMapping, LeavesANameWithItsFirstField) {
  NameMapping mapping = parse_name_mapping(R"([{"field-id":1,"names":["a","b"]}])");
  extend_mapping(mapping, numbered("c int, b struct<x: int>").fields);
  EXPECT_EQ(
      to_json(mapping),
      R"([{"field-id":1,"names":["a","b","c"]},{"field-id":2,"names":[],"fields":[{"field-id":3,"names":["x"]}]}])");
}

}  // namespace
}  // namespace nunatak::test
