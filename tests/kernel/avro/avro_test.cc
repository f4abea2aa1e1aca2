#include "kernel/avro/container.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/manifest/manifest_cache.h"
#include "kernel/types/avro_types.h"
#include "support/expectations.h"
#include "support/memory_io.h"
#include "support/seeded_runtime.h"

namespace nunatak::test {
namespace {

constexpr const char* kOneLong =
    R"({"type":"record","name":"r","fields":[{"name":"n","type":"long"}]})";

std::string encoded(std::initializer_list<int64_t> numbers) {
  std::string bytes;
  for (const int64_t number : numbers) avro::write_long(bytes, number);
  return bytes;
}

std::string container(Codec codec, int records) {
  const auto io = make_memory_io();
  SeededRuntime runtime;
  avro::ContainerWriter file(io->create("f"), runtime, kOneLong, {{"note", "kept"}}, codec);
  for (int i = 0; i < records; ++i) {
    avro::write_long(file.buffer(), i);
    file.end_record();
  }
  file.close();
  return io->read_file("f", SIZE_MAX);
}

AvroRecords read(std::string_view bytes) {
  const auto io = make_memory_io();
  io->write_file("input.avro", bytes);
  return AvroRecords::read(*io, "input.avro");
}

TEST(Avro, EncodesNumbersAsItsSpecDoes) {
  EXPECT_EQ(to_hex(encoded({0, -1, 1, -2, 2, -64, 64})), "00010203047F8001");
  const std::string extremes = encoded({INT64_MIN, INT64_MAX, int64_t{1} << 31});
  avro::Decoder decoder(extremes);
  EXPECT_EQ(decoder.read_long(), INT64_MIN);
  EXPECT_EQ(decoder.read_long(), INT64_MAX);
  EXPECT_ERROR(kCorrupt, "32 bits", decoder.read_int());
  EXPECT_ERROR(kCorrupt, "ends inside", decoder.read_long());
}

TEST(Avro, SkippingNumbersEndsWhereReadingDoes) {
  std::mt19937_64 random(1);
  std::string bytes;
  for (int i = 0; i < 200; ++i)
    avro::write_long(bytes, static_cast<int64_t>(random()) >> random() % 64);
  avro::Decoder reader(bytes);
  for (int count = 1; count <= 200; ++count) {
    reader.read_long();
    avro::Decoder skipper(bytes);
    skipper.skip_longs(count);
    ASSERT_EQ(skipper.remaining(), reader.remaining());
  }
  EXPECT_ERROR(kCorrupt, "ends inside", avro::Decoder(bytes).skip_longs(201));
}

TEST(Avro, ReadsNamedTypesAndArraysInSizedRuns) {
  const avro::Node schema =
      avro::parse_schema(R"({"type":"record","name":"r","namespace":"n","fields":[
      {"name":"a","type":{"type":"fixed","name":"two","size":2}},
      {"name":"b","type":["n.two","null"]},
      {"name":"c","type":{"type":"array","items":"long"}}]})");
  const std::string bytes = "ab" + encoded({0}) + "cd" + encoded({-2, 2, 5, 6, 1, 7, 0});
  avro::Decoder decoder(bytes);
  EXPECT_EQ(decode_avro(schema, decoder),
            Value(Value::List{"ab", "cd", Value(Value::List{5, 6, 7})}));
  avro::Decoder skipper(bytes);
  avro::skip(schema, skipper);
  EXPECT_EQ(skipper.remaining(), 0);
}

TEST(AvroContainer, HoldsManyBlocksInEachCodec) {
  for (const Codec codec : {Codec::kNone, Codec::kDeflate, Codec::kSnappy, Codec::kZstd}) {
    const auto io = make_memory_io();
    io->write_file("f", container(codec, 200'000));
    const avro::ContainerReader reader(io->open("f"), 0);
    EXPECT_EQ(reader.metadata().at("note"), "kept");
    EXPECT_EQ(reader.blocks().size(), 3);
    std::string bytes;
    for (const avro::Block& block : reader.blocks()) reader.read_block(block, bytes);
    avro::Decoder decoder(bytes);
    decoder.skip_longs(199'999);
    EXPECT_EQ(decoder.read_long(), 199'999);
    EXPECT_EQ(decoder.remaining(), 0);
  }
}

TEST(AvroContainer, RefusesByNameWhatItLacks) {
  std::string file = container(Codec::kDeflate, 1);
  file.replace(file.find("deflate"), 7, "brotli2");
  EXPECT_ERROR(kUnsupported, "input.avro: the Avro codec 'brotli2'", read(file));
  EXPECT_ERROR(kUnsupported, "encrypted", read("AGS1 and so on"));
  EXPECT_ERROR(kCorrupt, "not an Avro file", read("PAR1"));
}

TEST(AvroContainer, ChecksTheChecksumOfSnappyBlocks) {
  std::string file = container(Codec::kSnappy, 5);
  file[file.size() - 17] ^= 1;
  EXPECT_ERROR(kCorrupt, "checksum", read(file));
}

TEST(AvroContainer, NoFlippedBitOfADeflateBlockChangesItsRecords) {
  const std::string file = container(Codec::kDeflate, 50);
  const std::string whole = read(file).bytes;
  // After the header, and the block's two counts.
  for (size_t bit = 8 * (container(Codec::kDeflate, 0).size() + 3); bit < 8 * file.size(); ++bit) {
    std::string damaged = file;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    // A stream that ends at once gives no bytes for its records, which their reader refuses.
    std::string records;
    tolerating({kCorrupt}, [&] { records = read(damaged).bytes; });
    EXPECT_TRUE(records.empty() || records == whole) << bit;
  }
}

TEST(AvroContainer, RefusesDeclaredAndInflatedSizesPastTheLimits) {
  const std::string header = container(Codec::kZstd, 0);
  const std::string sync = header.substr(header.size() - 16);
  expect_limit(10, kCorrupt, [&] { read(header + encoded({1, int64_t{1} << 40}) + sync); });
  expect_limit(10, kCorrupt, [&] { read(header + encoded({int64_t{1} << 40, 0}) + sync); });
  expect_limit(10, kCorrupt, [&] { read(header + encoded({1, -1}) + sync); });

  const std::string frame = compress(Codec::kZstd, std::string(16 << 20, '\0'));
  const auto block = [&](const std::string& body) {
    return encoded({1, std::ssize(body)}) + body + sync;
  };
  expect_limit(1000, kCorrupt, [&] { read(header + block(repeated(frame, 1000))); });
  expect_limit(2000, kCorrupt, [&] { read(header + repeated(block(frame), 1000)); });

  const std::string endless_header =
      "Obj\x01" + encoded({1, int64_t{1} << 40}) + std::string(kMaxAvroHeaderBytes * 2, 'x');
  expect_limit(200, kCorrupt, [&] { read(endless_header); });
}

// Each level has two fields of the level below.
std::string doubling_schema(int levels, const char* leaf) {
  std::string schema =
      str(R"({{"type":"record","name":"r0","fields":[{{"name":"a","type":"{}"}}]}})", leaf);
  for (int i = 1; i <= levels; ++i) {
    schema = str(
        R"({{"type":"record","name":"r{}","fields":[{{"name":"a","type":{}}},{{"name":"b","type":"r{}"}}]}})",
        i, schema, i - 1);
  }
  return schema;
}

TEST(AvroSchema, RefusesRecursionAndExpansion) {
  for (const std::string& schema :
       {std::string(
            R"({"type":"record","name":"r","fields":[{"name":"next","type":["null","r"]}]})"),
        std::string(R"({"type":"fixed","name":"f","size":2000000000})"),
        doubling_schema(60, "long"), doubling_schema(12, "null")}) {
    expect_limit(200, kCorrupt, [&] { avro::parse_schema(schema); });
  }
}

TEST(AvroSchema, AFewBytesCannotDemandMuchWork) {
  const std::string bytes = encoded({3, 0, 0, 0, 0});
  avro::Decoder decoder(bytes);
  EXPECT_ERROR(kCorrupt, "take no bytes",
               avro::skip(avro::parse_schema(R"({"type":"array","items":"null"})"), decoder));
  const avro::Node longs = avro::parse_schema(R"({"type":"array","items":"long"})");
  EXPECT_ERROR(kCorrupt, "limit", decode_avro(longs, decoder = avro::Decoder(bytes), 3));
  const std::string huge = encoded({int64_t{1} << 50});
  EXPECT_ERROR(kCorrupt, "more items than bytes",
               decode_avro(longs, decoder = avro::Decoder(huge)));
}

TEST(AvroSchema, TheDeepestTypeThatATableTakesCanBeReadBack) {
  Fields fields = Schema::parse("c " + repeated("map<int, ", kMaxNesting - 1) + "date" +
                                repeated(">", kMaxNesting - 1))
                      .fields;
  int last_id = 0;
  assign_ids(fields, last_id);
  validate_schema({fields}, 2);
  EXPECT_EQ(avro::parse_schema(to_avro_schema(fields, "row")).children.size(), 1);
}

}  // namespace
}  // namespace nunatak::test
