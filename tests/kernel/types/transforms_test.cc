#include "kernel/types/transforms.h"

#include "kernel/base/bytes.h"
#include "kernel/types/value_text.h"
#include "support/expectations.h"

namespace nunatak::test {
namespace {

Value transformed(const char* transform, const char* type_name, const char* text) {
  const Type type = Type::parse(type_name);
  return apply_transform(parse_transform(transform), type, parse_value(type, text).value());
}

TEST(Bucket, MatchesTheSpecsHashes) {
  const std::tuple<const char*, const char*, int32_t> cases[] = {
      {"int", "34", 2017239379},
      {"long", "34", 2017239379},
      {"decimal(9,2)", "14.20", -500754589},
      {"date", "2017-11-16", -653330422},
      {"time", "22:31:08", -662762989},
      {"timestamp", "2017-11-16T22:31:08", -2047944441},
      {"timestamp", "2017-11-16T22:31:08.000001", -1207196810},
      {"timestamptz", "2017-11-16T14:31:08-08:00", -2047944441},
      {"timestamptz", "2017-11-16T14:31:08.000001-08:00", -1207196810},
      {"timestamp_ns", "2017-11-16T22:31:08", -2047944441},
      {"timestamp_ns", "2017-11-16T22:31:08.000001001", -1207196810},
      {"timestamptz_ns", "2017-11-16T14:31:08.000001001-08:00", -1207196810},
      {"string", "iceberg", 1210000089},
      {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
      {"fixed[4]", "00010203", -188683207},
      {"binary", "00010203", -188683207},
  };
  for (const auto& [type, text, hash] : cases) {
    // So many buckets leave all of the hash but its sign.
    EXPECT_EQ(transformed("bucket[2147483647]", type, text).integer(), hash & INT32_MAX)
        << type << " " << text;
  }
  EXPECT_EQ(static_cast<int32_t>(murmur3({"\0\1\2\3", 4})), -188683207);
}

TEST(Bucket, HashesTheShortestBytesOfADecimal) {
  for (const auto& [text, bytes] :
       {std::pair("-0.01", "FF"), {"-1.28", "80"}, {"1.28", "0080"}, {"-327.68", "8000"}}) {
    EXPECT_EQ(transformed("bucket[9999]", "decimal(9,2)", text),
              transformed("bucket[9999]", "binary", bytes));
  }
  EXPECT_EQ(transformed("bucket[16]", "decimal(9,2)", "-1.28").integer(), 13);
}

TEST(Transform, TimesRoundDown) {
  const std::tuple<const char*, const char*, std::array<int, 4>> cases[] = {
      {"timestamp", "1969-11-30 22:30", {-1, -2, -32, -746}},
      {"timestamp", "1969-12-31 23:59:59.999999", {-1, -1, -1, -1}},
      {"timestamp_ns", "1969-12-31 23:59:59.999999999", {-1, -1, -1, -1}},
      {"timestamptz", "1970-01-01 01:00+01:00", {0, 0, 0, 0}},
      {"timestamp", "2021-03-01 00:00", {51, 614, 18687, 448488}},
  };
  for (const auto& [type, text, expected] : cases) {
    for (size_t i = 0; const char* unit : {"year", "month", "day", "hour"}) {
      EXPECT_EQ(transformed(unit, type, text).integer(), expected[i++]) << unit << " of " << text;
    }
  }
}

TEST(Transform, GivesPartitionsAsJavaNamesThem) {
  const std::array<const char*, 4> cases[] = {
      {"truncate[10]", "int", "1", "0"},
      {"truncate[10]", "long", "-1", "-10"},
      {"truncate[10]", "int", "-2147483648", "2147483646"},
      {"truncate[50]", "decimal(9,2)", "10.65", "10.50"},
      {"truncate[50]", "decimal(9,2)", "-0.01", "-0.50"},
      {"truncate[3]", "string", "iceberg", "ice"},
      {"truncate[2]", "string", "é😀x", "é😀"},
      {"truncate[3]", "binary", "0102030405", "AQID"},
      {"year", "date", "1969-12-31", "1969"},
      {"month", "date", "1969-12-31", "1969-12"},
      {"day", "timestamp", "2024-03-05 07:30", "2024-03-05"},
      {"hour", "timestamp", "1969-12-31 07:30", "1969-12-31-07"},
      {"void", "int", "5", "null"},
  };
  for (const auto& [name, type, text, expected] : cases) {
    const Transform transform = parse_transform(name);
    EXPECT_EQ(format_partition_value(transform, result_type(transform, Type::parse(type)),
                                     transformed(name, type, text)),
              expected);
  }
}

TEST(Transform, AnUnknownOneIsKeptButNeverApplied) {
  for (const char* name : {"zorder", "bucket", "bucket[0]", "bucket[x]", "day[2]"}) {
    const Transform transform = parse_transform(name);
    EXPECT_EQ(transform.to_string(), name);
    EXPECT_ERROR(kUnsupported, name, apply_transform(transform, TypeId::kInt, 1));
  }
}

}  // namespace
}  // namespace nunatak::test
