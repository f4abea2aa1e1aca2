#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/puffin/deletion_vector.h"
#include "support/expectations.h"
#include "support/memory_io.h"

namespace nunatak::test {
namespace {

using Positions = std::vector<int64_t>;

Positions listed(const PositionSet& set) {
  Positions positions;
  set.for_each(0, INT64_MAX, [&](int64_t position) { positions.push_back(position); });
  return positions;
}

std::string framed(std::string_view bitmap_hex) {
  const std::string body = *from_hex("D1D33964" + std::string(bitmap_hex));
  return to_big_endian(std::ssize(body), 4) + body + to_big_endian(crc32(body), 4);
}

Positions read(const std::string& blob, std::optional<BlobPlace> place = {}) {
  const auto io = make_memory_io();
  io->write_file("v.puffin", blob);
  return listed(
      read_deletion_vector(*io->open("v.puffin"), place.value_or(BlobPlace{0, std::ssize(blob)})));
}

// One bucket, of key 0, whose one array container holds 1, 3 and 5.
constexpr std::string_view kOddNumbers =
    "0100000000000000"
    "00000000"
    "3A30000001000000"
    "00000200"
    "10000000"
    "010003000500";

TEST(Puffin, WritesTheLayoutOfTheSpec) {
  const auto io = make_memory_io();
  DeletionVectorWriter writer(io->create("v"));
  PositionSet odd;
  for (const int position : {5, 1, 3, 1}) odd.add(position);
  PositionSet far;
  for (int64_t i = 0; i < 100'000; ++i) far.add((int64_t{1} << 32) - 50 + i);
  const BlobPlace first = writer.add("a.parquet", odd);
  const BlobPlace second = writer.add("b.parquet", far);
  const int64_t size = writer.close();

  const std::string file = io->read_file("v", SIZE_MAX);
  EXPECT_EQ(std::ssize(file), size);
  EXPECT_EQ(to_hex(file.substr(0, first.offset + first.size)),
            to_hex("PFA1" + framed(kOddNumbers)));
  EXPECT_EQ(read(file, second), listed(far));
  EXPECT_LT(second.size, 100);

  const std::string footer = file.substr(second.offset + second.size);
  const std::string payload = footer.substr(4, footer.size() - 16);
  std::string expected = "PFA1" + payload;
  append_little_endian(expected, static_cast<int64_t>(payload.size()));  // With the flags.
  EXPECT_EQ(footer, expected + "PFA1");
  EXPECT_EQ(
      Json::parse(payload)["blobs"].items().at(0).dump(),
      R"({"type":"deletion-vector-v1","fields":[2147483645],"snapshot-id":-1,"sequence-number":-1,)"
      R"("properties":{"cardinality":"3","referenced-data-file":"a.parquet"},"offset":4,"length":46})");
}

TEST(Puffin, ReadsTheEmptyBucketsAndRunsThatJavaWrites) {
  const int64_t high = int64_t{1} << 32;
  EXPECT_EQ(read(framed("0200000000000000"
                        "00000000"
                        "3A30000000000000"
                        "01000000"
                        "3B30000001"
                        "00000200"
                        "010007000200")),
            (Positions{high + 7, high + 8, high + 9}));
}

TEST(Puffin, AnyDamageNamesTheFile) {
  const std::string blob = framed(kOddNumbers);
  for (size_t i = 0; i < blob.size(); ++i) {
    std::string damaged = blob;
    damaged[i] ^= 0x10;
    EXPECT_ERROR(kCorrupt, "v.puffin", read(damaged));
    EXPECT_ERROR(kCorrupt, "v.puffin", read(blob.substr(0, i)));
    EXPECT_ERROR(kCorrupt, "v.puffin", read(blob.substr(0, i), BlobPlace{0, std::ssize(blob)}));
  }
  EXPECT_ERROR(kCorrupt, "v.puffin: the bitmap", read(framed("FFFFFFFF00000000")));
  expect_limit(10, kCorrupt, [&] { read(blob, BlobPlace{0, int64_t{1} << 40}); });
}

TEST(PositionSet, ClearsOnlyItsRange) {
  PositionSet set;
  for (const int position : {99, 100, 102, 104}) set.add(position);
  std::vector<uint8_t> keep(4, 1);
  set.clear_in(keep, 100);
  EXPECT_EQ(keep, (std::vector<uint8_t>{0, 1, 0, 1}));
}

}  // namespace
}  // namespace nunatak::test
