#include <thread>

#include "kernel/base/bytes.h"
#include "kernel/base/compression.h"
#include "kernel/base/json.h"
#include "kernel/base/limits.h"
#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "support/expectations.h"

namespace nunatak::test {
namespace {

constexpr Codec kCodecs[] = {Codec::kDeflate, Codec::kGzip, Codec::kSnappy, Codec::kZstd};

TEST(Bytes, BigEndianIsTheShortestTwosComplement) {
  for (const auto& [value, hex] : std::map<int, std::string>{
           {0, "00"}, {-1, "FF"}, {127, "7F"}, {-128, "80"}, {128, "0080"}, {-32768, "8000"}}) {
    EXPECT_EQ(to_hex(to_big_endian(value)), hex);
    EXPECT_TRUE(from_big_endian(*from_hex(hex)) == value);
  }
  EXPECT_EQ(to_hex(to_big_endian(-2, 3)), "FFFFFE");
  EXPECT_ERROR(kCorrupt, "38 digits", from_big_endian(std::string(17, '\x01')));
}

TEST(Bytes, CrcIsTheOneOfZlib) { EXPECT_EQ(crc32("123456789"), 0xCBF43926); }

TEST(Text, EncodesAndEscapes) {
  EXPECT_EQ(to_base64("foob"), "Zm9vYg==");
  EXPECT_EQ(form_encode("a b/é"), "a+b%2F%C3%A9");
  EXPECT_EQ(printable("a\n\x1B[1mé\xFF"), "a\\n\\x1B[1mé\\xFF");
  EXPECT_EQ(first_code_points("é😀x", 2), "é😀");
  EXPECT_EQ(suggestion("trps", {"users", "trips"}), "; did you mean 'trips'?");
  EXPECT_EQ(suggestion("zebra", {"users", "trips"}), "");
}

TEST(Json, KeepsEveryDigitAndEscape) {
  const std::string text =
      R"({"id":9223372036854775807,"s":"a\"\\\n\u0001é","l":[1.50,null,true]})";
  const Json json = Json::parse(text);
  EXPECT_EQ(json["id"].int64(), INT64_MAX);
  EXPECT_EQ(json["s"].string(), "a\"\\\n\x01é");
  EXPECT_EQ(json.dump(), text);
  EXPECT_ERROR(kCorrupt, "'id' is too large", json["id"].int32());
  EXPECT_ERROR(kCorrupt, "'s' must be a number", json["s"].int64());
  EXPECT_ERROR(kCorrupt, "'absent' is missing", json["absent"]);
}

TEST(Json, RefusesWhatIsNotJson) {
  for (const char* text : {"", "{", "[1,]", "{\"a\":01}", "[1e]", "[nul]", "{} x", "1 2", "[1 2]",
                           "\"\xFF\"", "{\"a\" 1}", "[NaN]", "[\"\\x\"]", "[1]]"}) {
    EXPECT_ERROR(kCorrupt, "invalid JSON", Json::parse(text)) << text;
  }
}

TEST(Json, RefusesPastItsLimits) {
  const std::string deep = repeated("[", 100'000) + repeated("]", 100'000);
  expect_limit(50, kCorrupt, [&] { Json::parse(deep); });
  const std::string wide = "[" + repeated(repeated("0,", 1000), kMaxJsonValues / 1000) + "0]";
  expect_limit(50, kCorrupt, [&] { Json::parse(wide); });
}

TEST(Compression, AppendsWhatWasCompressedAndRefusesDamage) {
  const std::string text = repeated("glacier ", 100'000);
  for (const Codec codec : kCodecs) {
    SCOPED_TRACE(static_cast<int>(codec));
    const std::string packed = compress(codec, text);
    std::string out = "x";
    decompress(codec, packed, text.size(), out);
    EXPECT_TRUE(out == "x" + text);
    EXPECT_ERROR(kCorrupt, "limit", decompress(codec, packed, text.size() - 1, out));
    EXPECT_ERROR(kCorrupt, "",
                 decompress(codec, packed.substr(0, packed.size() / 2), 1 << 20, out));
  }
}

TEST(Compression, StopsInflatingAtTheLimit) {
  for (const Codec codec : {Codec::kGzip, Codec::kZstd}) {
    const std::string ten_gigabytes = repeated(compress(codec, std::string(10 << 20, 'a')), 1000);
    std::string out;
    expect_limit(200, kCorrupt, [&] { decompress(codec, ten_gigabytes, 32 << 20, out); });
  }
  std::string out;
  expect_limit(10, kCorrupt,
               [&] { decompress(Codec::kSnappy, "\xFF\xFF\xFF\xFF\x0F", 1 << 30, out); });
}

}  // namespace
}  // namespace nunatak::test
