// Skipping never changes an answer, and it does happen.
#include "kernel/types/values.h"
#include "lake/random_values.h"

namespace nunatak::test {
namespace {

Properties small_units(const std::string& format, const std::vector<std::string>& bloom_columns) {
  Properties properties{{"format-version", "3"},
                        {"write.format.default", format},
                        {"write.delete.mode", "merge-on-read"},
                        {"write.parquet.row-group-size-bytes", "6000"},
                        {"write.parquet.page-row-limit", "40"},
                        {"write.orc.compression-codec", "none"},
                        {"write.orc.stripe-size-bytes", "1"}};
  for (const std::string& column : bloom_columns) {
    properties["write.parquet.bloom-filter-enabled.column." + column] = "true";
  }
  return properties;
}

int64_t skipped(const Scan& scan, std::string_view level) {
  for (const PruningLevel& each : scan.explain()) {
    if (each.level == level) return each.skipped;
  }
  return 0;
}

// The type of v, and ways to partition by it.
const std::vector<std::pair<std::string, std::vector<std::string>>> kTypes{
    {"boolean", {"v"}},
    {"int", {"bucket(3, v)", "truncate(1000, v)"}},
    {"long", {"bucket(3, v)", "truncate(1000, v)"}},
    {"float", {}},
    {"double", {}},
    {"decimal(4, 2)", {"truncate(5000, v)", "bucket(3, v)"}},
    {"decimal(18, 9)", {"bucket(3, v)"}},
    {"decimal(38, 20)", {"bucket(3, v)"}},
    {"date", {"bucket(3, v)"}},
    {"time", {"bucket(3, v)"}},
    {"timestamp", {"bucket(3, v)"}},
    {"timestamptz_ns", {"bucket(3, v)"}},
    {"string", {"truncate(1, v)", "bucket(3, v)"}},
    {"uuid", {"bucket(3, v)"}},
    {"fixed(2)", {"v"}},
    {"binary", {"truncate(1, v)"}},
};

void expect_exact_filters(const Lake& lake, const Records& rows, RandomValues& random, int filters,
                          std::map<std::string, int64_t>& skips) {
  const Table table = lake.table();
  while (filters-- > 0) {
    const RandomFilter filter = random.filter(table.schema().fields, rows);
    const Scan scan = table.scan({.filter = filter.expression});
    ASSERT_TRUE(same_rows(read(scan), filter.passing(rows))) << filter.text;
    for (const PruningLevel& level : scan.explain()) skips[level.level] += level.skipped;
  }
}

TEST(Pruning, InsideFilesNeverChangesAnAnswer) {
  for (const std::string format : {"parquet", "orc"}) {
    std::map<std::string, int64_t> skips;
    for (uint64_t seed = 0; const auto& [type, layouts] : kTypes) {
      SCOPED_TRACE(format + " " + type);
      RandomValues random(++seed);
      const Lake lake(str("id long, v {0}, s struct<v: {0}>", type), "",
                      small_units(format, {"v", "s.v"}));
      const Fields fields = lake.table().schema().fields;
      Records rows = random.rows(fields, 1200);
      std::ranges::sort(rows, [](const Row& a, const Row& b) {
        return !b[1].is_null() && (a[1].is_null() || compare(a[1], b[1]) < 0);
      });
      for (int64_t id = 0; Row& row : rows) row[0] = id++;
      lake.change([&](Transaction& tx) { tx.append(stream_of(fields, rows, 100)); });
      lake.delete_where("id IN (7, 640, 1199)");
      for (const int id : {1199, 640, 7}) rows.erase(rows.begin() + id);
      expect_exact_filters(lake, rows, random, 25, skips);
    }
    EXPECT_GT(skips["row groups"], 0) << format;
    if (format == "orc") continue;
    EXPECT_GT(skips["bloom filters"], 0);
    EXPECT_GT(skips["pages"], 0);
  }
}

TEST(Pruning, OfFilesNeverChangesAnAnswer) {
  std::map<std::string, int64_t> skips;
  for (uint64_t seed = 0; auto [type, layouts] : kTypes) {
    if (type == "date") layouts.insert(layouts.end(), {"year(v)", "month(v)", "day(v)"});
    if (type.starts_with("timestamp")) layouts.insert(layouts.end(), {"month(v)", "hour(v)"});
    if (type.starts_with("float") || type == "double") layouts.emplace_back("v");
    layouts.insert(layouts.end(), {"", "s.v"});
    SCOPED_TRACE(type);
    RandomValues random(++seed);
    const Lake lake(str("v {0}, s struct<v: {0}>", type), "", {{"format-version", "3"}});
    Records rows;
    for (const std::string& layout : layouts) {
      lake.change([&](Transaction& tx) {
        tx.set_partitioning(layout);
        for (int files = 0; files < 3; ++files) {
          const Records more = random.rows(tx.table().schema().fields, 3);
          tx.append(lake.stream(more));
          rows.insert(rows.end(), more.begin(), more.end());
        }
      });
    }
    expect_exact_filters(lake, rows, random, 25, skips);
  }
  for (const std::string level : {"manifests", "partitions", "files"}) {
    EXPECT_GT(skips[level], 0) << level;
  }
}

TEST(Pruning, InsideFilesFollowsPromotionsAndRenames) {
  for (const std::string format : {"parquet", "orc"}) {
    const Lake lake("n int, f float, d decimal(9, 2), born date", "",
                    small_units(format, {"n", "f", "d", "born"}));
    lake.append(numbered(
        3000, [](int64_t n) { return Row{static_cast<double>(n) / 2, Int128{-n}, n - 1500}; }));
    lake.evolve({WidenColumn{"n", TypeId::kLong}, WidenColumn{"f", TypeId::kDouble},
                 WidenColumn{"d", Type::decimal(30, 2)}, WidenColumn{"born", TypeId::kTimestamp},
                 RenameColumn{"n", "id"},
                 AddColumn{.name = "n", .type = TypeId::kInt, .default_value = 5}});
    for (const std::string filter : {"id = 2500", "f = 1250", "d = -25.00", "born = '1972-09-27'",
                                     "n = 5 AND id IN (2500, 6000000000)"}) {
      EXPECT_EQ(show(lake.scan(filter, {"id"})), "2500") << format << " " << filter;
    }
    EXPECT_GT(skipped(lake.scan("id = 2500"), "row groups"), 0) << format;
  }
}

TEST(Pruning, CountsAndLimitsOpenFewFiles) {
  const Lake lake("id long, part int", "part");
  lake.append(numbered(400, [](int64_t id) { return Row{id % 40}; }));
  const auto opened = [&] {
    return std::ranges::count_if(
        lake.files(), [&](const DataFile& file) { return lake.times_opened(file.path) > 0; });
  };
  EXPECT_EQ(lake.scan().count(), 400);
  EXPECT_EQ(lake.scan("part < 3").count(), 30);
  EXPECT_EQ(opened(), 0);
  EXPECT_EQ(read(lake.table().scan({.limit = 5})).size(), 5);
  EXPECT_LT(opened(), 10);
}

// Rounding these down leaves the range of the partition's type.
TEST(Pruning, KeepsTheValuesAtTheEndsOfAType) {
  const Int128 min_decimal = 1 - power_of_ten(38);
  const std::vector<std::tuple<std::string, std::string, Row>> cases{
      {"int", "truncate(1000, v)", {INT32_MIN, INT32_MAX}},
      {"long", "truncate(1000, v)", {INT64_MIN, INT64_MAX}},
      {"decimal(2, 0)", "truncate(100, v)", {Int128{-99}, Int128{99}}},
      {"decimal(38, 0)", "truncate(1000, v)", {min_decimal, -min_decimal}},
      {"date", "month(v)", {INT32_MIN, INT32_MAX}},
      {"timestamp", "hour(v)", {INT64_MIN, INT64_MAX}},
      {"timestamp", "day(v)", {INT64_MIN, INT64_MAX}}};
  for (const auto& [type, layout, values] : cases) {
    for (const Value& value : values) {
      const Literal literal(Type::parse(type), value);
      SCOPED_TRACE(str("{} by {}: {}", type, layout, literal.text));
      const Lake lake("v " + type, layout);
      lake.append({{value}});
      for (const Expression& filter :
           {col("v") == literal, col("v") <= literal, col("v") >= literal}) {
        EXPECT_TRUE(
            same_rows(read(lake.observer().table("db.t").scan({.filter = filter})), {{value}}));
      }
    }
  }
}

TEST(Pruning, NeverMeetsAPartitionValueThatWasCutToFit) {
  const Lake lake("v decimal(2, 0)", "truncate(2000, v)");
  EXPECT_ERROR(kInvalidArgument, "cannot hold -2000", lake.append({{Int128{-99}}}));
  EXPECT_EQ(lake.rows(), "");
}

}  // namespace
}  // namespace nunatak::test
