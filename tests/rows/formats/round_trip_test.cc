// What is written reads back, for every type, file format and format version.
#include "kernel/base/limits.h"
#include "kernel/types/values.h"
#include "lake/random_values.h"
#include "rows/formats/file_format.h"

namespace nunatak::test {
namespace {

const std::string kPrimitives =
    "flag boolean, small int, big long not null, single float, wide double, d9 decimal(9, 2), "
    "d18 decimal(18, 0), d38 decimal(38, 10), born date, clock time, moment timestamp, "
    "instant timestamptz, words string, guid uuid, code fixed(3), bytes binary";
const std::string kNested =
    "point struct<x: double not null, inside: struct<guid: uuid, moment: timestamp>>, "
    "tags list<string>, grid list<list<int>>, people list<struct<name: string not null, born: "
    "date>>, "
    "prices map<string, decimal(20, 2)>, by_day map<date, list<boolean>>, "
    "by_pair map<struct<a: int not null, b: string>, struct<code: fixed(2)>>, "
    "\"1 odd.name é\" int";
const std::string kNewInV3 =
    "nanos timestamp_ns, nanos_utc timestamptz_ns, nothing unknown, "
    "partly struct<nothing: unknown, nanos: timestamp_ns>";

class RoundTrip : public testing::TestWithParam<std::string> {
 protected:
  static Properties properties(int version) {
    return {{"format-version", std::to_string(version)}, {"write.format.default", GetParam()}};
  }
};
INSTANTIATE_TEST_SUITE_P(Each, RoundTrip, testing::ValuesIn(kFormats),
                         [](const auto& format) { return format.param; });

TEST_P(RoundTrip, EveryType) {
  for (const int version : {1, 2, 3}) {
    SCOPED_TRACE(version);
    const Lake lake(kPrimitives + ", " + kNested + (version == 3 ? ", " + kNewInV3 : ""), "",
                    properties(version));
    const Fields fields = lake.table().schema().fields;
    const Records rows = RandomValues(version).rows(fields, 1500);
    lake.change([&](Transaction& tx) { tx.append(stream_of(fields, rows, 1111)); });

    EXPECT_EQ(lake.files().at(0).format, parse_file_format(GetParam()));
    EXPECT_TRUE(same_rows(read(lake.scan()), rows));
  }
}

TEST_P(RoundTrip, EachColumnAlone) {
  const Lake lake(kPrimitives + ", " + kNested + ", " + kNewInV3, "", properties(3));
  const Fields fields = lake.table().schema().fields;
  const Records rows = RandomValues(4).rows(fields, 50);
  lake.append(rows);
  for (size_t i = 0; i < fields.size(); ++i) {
    Records expected;
    for (const Row& row : rows) expected.push_back({row[i], std::ssize(expected)});
    EXPECT_TRUE(same_rows(read(lake.scan("true", {fields[i].name, "_pos"})), expected))
        << fields[i].name;
  }
}

TEST_P(RoundTrip, EveryTypeAsAnIdentityPartition) {
  for (const Field& field : Schema::parse(kPrimitives + ", nanos timestamp_ns").fields) {
    const Lake lake(str("id int, v {}", field.type.to_string()), "v", properties(3));
    const Records rows = RandomValues(5).rows(lake.table().schema().fields, 20);
    lake.append(rows);
    EXPECT_TRUE(same_rows(read(lake.scan()), rows)) << field.name;
  }
}

TEST_P(RoundTrip, EveryTypeAsAKey) {
  for (const Field& field : Schema::parse(kPrimitives).fields) {
    const Lake lake(str("id int, v {}", field.type.to_string()), "", properties(2));
    if (is_floating(field.type)) {
      EXPECT_ERROR(kInvalidArgument, "part of a key", lake.delete_keys({"v"}, {{1.5}}));
      continue;
    }
    RandomValues random(6);
    Records rows = random.rows(lake.table().schema().fields, 40);
    lake.append(rows);
    const Row keys{random.value(field.type), rows[0][1], rows[1][1], kNull};
    lake.delete_keys({"v"}, {{keys[0]}, {keys[1]}, {keys[2]}, {keys[3]}});
    std::erase_if(rows, [&](const Row& row) { return std::ranges::count(keys, row[1]) > 0; });
    EXPECT_TRUE(same_rows(read(lake.scan()), rows)) << field.name;
  }
}

TEST_P(RoundTrip, OldFilesFollowTheSchema) {
  const Lake lake(
      "n int, f float, d decimal(5, 2), born date, s struct<a: int, b: string>, "
      "l list<struct<x: int, y: int>>, m map<string, struct<p: float, q: int>>",
      "", properties(3));
  lake.append({{-4, 1.5, Int128{-125}, -1, Value(Row{1, "b"}), Value(Row{Value(Row{2, 3}), kNull}),
                Value(Row{"k", Value(Row{0.5, 9})})},
               Row(7)});
  lake.evolve(
      {WidenColumn{"n", TypeId::kLong}, WidenColumn{"f", TypeId::kDouble},
       WidenColumn{"d", Type::decimal(30, 2)}, WidenColumn{"born", TypeId::kTimestamp},
       DropColumn{"s.a"}, AddColumn{"a", TypeId::kInt, "s"}, RenameColumn{"s.b", "c"},
       AddColumn{.name = "z", .type = TypeId::kInt, .parent = "l.element", .default_value = 7},
       DropColumn{"l.element.x"}, DropColumn{"l.element.y"},
       WidenColumn{"m.value.p", TypeId::kDouble}, MoveColumn{"m.value.q"}, MoveColumn{"f"}});

  EXPECT_TRUE(same_rows(read(lake.scan()),
                        {{1.5, -4, Int128{-125}, -86'400'000'000, Value(Row{"b", kNull}),
                          Value(Row{Value(Row{7}), kNull}), Value(Row{"k", Value(Row{9, 0.5})})},
                         Row(7)}));
  EXPECT_EQ(show(lake.scan("born = '1969-12-31'", {"n"})), "-4");
  EXPECT_TRUE(same_rows(read(lake.scan("true", {"s.a"})), {{Value(Row{kNull})}, {kNull}}));
}

TEST_P(RoundTrip, LargeFilesKeepTheirOrderOnManyThreads) {
  Properties small = properties(2);
  small.insert({{"write.parquet.row-group-size-bytes", "1000000"},
                {"write.orc.stripe-size-bytes", "1000000"},
                {"write.orc.compression-codec", "none"},
                {"write.avro.compression-codec", "uncompressed"}});
  const Lake lake("id long, filler string", "", small);
  lake.runtime->set_threads(4);
  lake.append(numbered(40'000, [](int64_t id) { return Row{str("{:250}", id)}; }));

  ASSERT_EQ(lake.files().size(), 1);
  EXPECT_TRUE(read(lake.scan("true", {"id", "_pos"})) ==
              numbered(40'000, [](int64_t id) { return Row{id}; }));
  EXPECT_EQ(read(lake.table().scan({.limit = 33'000})).size(), 33'000);
}

TEST(OrcTimestamps, TheLastSecondBefore1970IsRefusedAndTheOnesAroundItAreExact) {
  const Lake lake("t timestamp", "", {{"write.format.default", "orc"}});
  const Records around{{-1'000'001}, {-1'000'000}, {-999'001}, {0}, {1}, {-1'500'000}};
  lake.append(around);
  for (const int micros : {-1, -500'000, -999'000}) {
    EXPECT_TRUE(fails(kUnsupported, "1969-12-31", [&] { lake.append({{micros}}); }));
  }
  EXPECT_TRUE(same_rows(read(lake.scan()), around));
}

TEST_P(RoundTrip, TheDeepestTypesThatATableTakes) {
  for (const std::string opening : {"list<", "struct<s: ", "map<int, "}) {
    SCOPED_TRACE(opening);
    const int depth = kMaxNesting - 1;
    const Lake lake("v " + repeated(opening, depth) + "int" + repeated(">", depth), "",
                    properties(2));
    Value value = 1;
    for (int i = 0; i < depth; ++i) value = Value(opening[0] == 'm' ? Row{i, value} : Row{value});
    lake.append({{value}});
    EXPECT_TRUE(same_rows(read(lake.scan()), {{value}}));
  }
}

// What a reader would refuse as past a limit must never become part of a table.
TEST(Limits, AlsoRefuseWrites) {
  const Lake wordy("id long");
  wordy.evolve({SetColumnDoc{"id", std::string(kMaxAvroHeaderBytes, 'x')}});
  EXPECT_ERROR(kInvalidArgument, "limit", wordy.append({{1}}));
  EXPECT_EQ(wordy.rows(), "");

  Fields many;
  for (int id = 1; id <= kMaxSchemaNodes / 3 + 1; ++id)
    many.push_back({id, str("c{}", id), TypeId::kInt});
  EXPECT_ERROR(kInvalidArgument, "limit",
               create_avro(wordy.bare_io->create("/wide"), {many, {}, wordy.runtime}));
}

}  // namespace
}  // namespace nunatak::test
