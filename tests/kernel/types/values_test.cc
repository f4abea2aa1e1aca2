#include "kernel/types/values.h"

#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "support/expectations.h"

namespace nunatak::test {
namespace {

using enum TypeId;

TEST(Values, HaveTheSpecsTextAndBytes) {
  const std::array<const char*, 3> cases[] = {
      {"boolean", "true", "01"},
      {"int", "-2", "FEFFFFFF"},
      {"long", "9223372036854775807", "FFFFFFFFFFFFFF7F"},
      {"float", "1.1", "CDCC8C3F"},
      {"double", "-0.0", "0000000000000080"},
      {"double", "-Infinity", "000000000000F0FF"},
      {"decimal(9,2)", "14.20", "058C"},
      {"decimal(9,2)", "-0.01", "FF"},
      {"decimal(38,0)", "99999999999999999999999999999999999999",
       "4B3B4CA85A86C47A098A223FFFFFFFFF"},
      {"date", "1969-12-31", "FFFFFFFF"},
      {"date", "+5881580-07-11", "FFFFFF7F"},
      {"time", "00:00:00.000001", "0100000000000000"},
      {"timestamp", "1969-12-31T23:59:59.999999", "FFFFFFFFFFFFFFFF"},
      {"timestamptz", "1970-01-01T00:00:01+00:00", "40420F0000000000"},
      {"timestamp_ns", "2262-04-11T23:47:16.854775807", "FFFFFFFFFFFFFF7F"},
      {"string", "é", "C3A9"},
      {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", "F79C3E09677C4BBDA4793F349CB785E7"},
      {"fixed[2]", "00FF", "00FF"},
      {"binary", "", ""},
  };
  for (const auto& [type_name, text, hex] : cases) {
    const Type type = Type::parse(type_name);
    EXPECT_EQ(to_hex(encode_bound(type, parse_value(type, text).value())), hex) << text;
    EXPECT_EQ(format_value(type, decode_bound(type, *from_hex(hex))), text);
  }
}

TEST(Values, TextThatWouldLoseSomethingIsRefused) {
  const std::pair<const char*, const char*> cases[] = {
      {"int", "2147483648"},
      {"int", "1.5"},
      {"int", ""},
      {"int", "--1"},
      {"long", "1e19"},
      {"long", "1e2147483647"},
      {"float", "1e39"},
      {"decimal(3,2)", "10"},
      {"decimal(3,2)", "0.001"},
      {"date", "2023-02-29"},
      {"date", "2024-01-01 00:01"},
      {"time", "24:00"},
      {"timestamp", "2024-01-01 00:00+01:00"},
      {"timestamp", "2024-01-01 00:00:00.0000001"},
      {"timestamp_ns", "2263-01-01"},
      {"string", "\xFF"},
      {"uuid", "f79c3e09"},
      {"fixed[2]", "00"},
      {"binary", "0G"},
      {"binary", "-1"},
      {"boolean", "2"},
  };
  for (const auto& [type, text] : cases)
    EXPECT_FALSE(parse_value(Type::parse(type), text)) << type << " " << text;
}

TEST(Bounds, WrittenBeforeAPromotionKeepTheirValue) {
  EXPECT_EQ(decode_bound(kLong, encode_bound(kInt, -4)), Value(-4));
  EXPECT_EQ(decode_bound(kDouble, encode_bound(kFloat, 1.5)), Value(1.5));
  EXPECT_EQ(decode_bound(kTimestamp, encode_bound(kDate, -1)), Value(int64_t{-86'400'000'000}));
  EXPECT_TRUE(decode_bound(kTimestampNs, encode_bound(kDate, INT32_MAX)).is_null());
  EXPECT_TRUE(decode_bound(kLong, "abc").is_null());
}

TEST(Bounds, AShortenedUpperBoundIsStillAbove) {
  const std::tuple<TypeId, Value, Value> cases[] = {
      {kString, "ab", "ab"},
      {kString, "abc", "ac"},
      {kString, "a\uD7FFz", "a\uE000"},
      {kString, "a\x7Fz", "a\u0080"},
      {kString, "a\U0010FFFFz", "b"},
      {kString, "\U0010FFFF\U0010FFFFz", {}},
      {kBinary, "\x01\xFF\x01", "\x02"},
      {kBinary, "\xFF\xFF\x01", {}},
      {kFixed, "abc", "abc"},
  };
  for (const auto& [type, value, expected] : cases) {
    EXPECT_EQ(truncate_upper_bound(type, value, 2), expected) << printable(value.bytes());
  }
  EXPECT_EQ(truncate_lower_bound(kString, "é😀x", 2).bytes(), "é😀");
}

TEST(Values, OrderAsInSqlButAreIdenticalByTheirBits) {
  EXPECT_LT(compare(Value("z"), Value("é")), 0);
  EXPECT_GT(compare(double{NAN}, double{INFINITY}), 0);
  EXPECT_EQ(compare(-0.0, 0.0), 0);
  EXPECT_TRUE(bound_less(-0.0, 0.0));
  EXPECT_NE(Value(-0.0), Value(0.0));
  EXPECT_EQ(Value(double{NAN}), Value(-double{NAN}));
}

}  // namespace
}  // namespace nunatak::test
