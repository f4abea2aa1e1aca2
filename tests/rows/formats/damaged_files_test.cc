// A damaged file is an error that names it. A wrong figure that does no harm is a warning.
#include "kernel/types/reserved_fields.h"
#include "lake/random_values.h"

namespace nunatak::test {
namespace {

bool warned_about(const Lake& lake, const std::string& path) {
  return std::ranges::any_of(lake.runtime->warnings, [&](const std::string& warning) {
    return warning.find(path) != warning.npos;
  });
}

class DamagedFile : public testing::TestWithParam<std::string> {
 protected:
  DataFile write_ids(int64_t count) const {
    return lake_.write_file(lake_.table().schema().fields, numbered(count), GetParam());
  }

  const Lake lake_{"id long", "", {{"write.format.default", GetParam()}}};
};
INSTANTIATE_TEST_SUITE_P(Each, DamagedFile, testing::ValuesIn(kFormats),
                         [](const auto& format) { return format.param; });

TEST_P(DamagedFile, WithOtherRowsThanItsEntryIsAnError) {
  lake_.append(numbered(3));
  const std::string path = lake_.files().at(0).path;
  for (const int rows : {2, 4}) {
    lake_.replace_file(path, lake_.bytes_of_file(write_ids(rows).path));
    EXPECT_TRUE(fails(kCorrupt, path, [&] { read(lake_.scan()); }));
    EXPECT_TRUE(fails(kCorrupt, path, [&] { lake_.delete_where("id = 1"); }));
  }
}

TEST_P(DamagedFile, ThatIsMissingOrCutShortIsAnError) {
  lake_.append(numbered(500));
  const std::string path = lake_.files().at(0).path;
  const std::string whole = lake_.bytes_of_file(path);
  for (size_t size = 0; size < whole.size(); size += 1 + size / 20) {
    lake_.replace_file(path, whole.substr(0, size));
    EXPECT_TRUE(fails(kCorrupt, path, [&] { read(lake_.scan()); })) << size;
  }
  lake_.bare_io->remove(path);
  EXPECT_TRUE(fails(kNotFound, path, [&] { read(lake_.scan()); }));
}

TEST_P(DamagedFile, WithAWrongRecordedSizeIsReadWithAWarning) {
  for (const int error : {-9, 9}) {
    DataFile file = write_ids(1);
    file.size_bytes += error;
    lake_.commit({.added = {file}});
    EXPECT_EQ(lake_.rows(), error < 0 ? "0" : "0 0");
    EXPECT_TRUE(warned_about(lake_, file.path));
  }
}

TEST_P(DamagedFile, OfDeletesWithWrongFiguresIsAppliedWithAWarning) {
  lake_.append(numbered(6));
  const std::string target = lake_.files().at(0).path;
  DataFile positions =
      lake_.write_file(reserved::position_delete(), {{target, 0}, {target, 1}}, GetParam());
  positions.content = Content::kPositionDeletes;
  positions.record_count = 1;
  DataFile keys = lake_.write_file(lake_.table().schema().fields, {{4}, {5}}, GetParam());
  keys.content = Content::kEqualityDeletes;
  keys.equality_ids = {1};
  keys.record_count = 7;
  keys.size_bytes -= 3;
  lake_.commit({.added = {positions, keys}});

  EXPECT_EQ(lake_.rows(), "2 3");
  EXPECT_TRUE(warned_about(lake_, positions.path));
  EXPECT_TRUE(warned_about(lake_, keys.path));
}

TEST_P(DamagedFile, OfEqualityDeletesWithoutItsKeyIsAnError) {
  lake_.append({{kNull}, {1}});
  DataFile keys = lake_.write_file({{9, "other", TypeId::kLong}}, {{1}}, GetParam());
  keys.content = Content::kEqualityDeletes;
  keys.equality_ids = {1};
  lake_.commit({.added = {keys}});
  EXPECT_TRUE(fails(kCorrupt, keys.path, [&] { read(lake_.scan()); }));
}

// ORC and Avro have no checksums, so all that can be asked is valid rows or an error.
TEST_P(DamagedFile, WithAnyByteChangedNeverCrashes) {
#if __has_feature(thread_sanitizer)
  if (GetParam() == "orc") GTEST_SKIP() << "TSan dies when ORC throws through pthread_once";
#endif
  // The ORC library takes many seconds to rescale a wide decimal whose stored scale is damaged.
  const int precision = GetParam() == "orc" ? 18 : 30;
  const Lake lake(str("n int, t timestamp, d decimal({}, 2), s struct<b: boolean, u: uuid>, "
                      "l list<binary>, m map<int, double>",
                      precision),
                  "",
                  {{"write.format.default", GetParam()},
                   {"write.parquet.compression-codec", "uncompressed"},
                   {"write.orc.compression-codec", "none"},
                   {"write.avro.compression-codec", "uncompressed"}});
  RandomValues random(1);
  lake.append(random.rows(lake.table().schema().fields, 20));
  const std::string path = lake.files().at(0).path;
  const std::string whole = lake.bytes_of_file(path);
  const Scan scan = lake.scan("n > 0 OR t IS NULL OR d = 1");
  int refusals = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 + random.below(255)));
    lake.replace_file(path, damaged);
    try {
      const Rows rows = import_stream(scan.read());
      while (const Batch batch = rows.next()) EXPECT_TRUE(batch->Validate().ok()) << at;
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find(path), std::string::npos) << error.what();
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 100);
}

TEST(DamagedParquet, FailsItsPageChecksum) {
  const Lake lake("s string", "", {{"write.parquet.compression-codec", "uncompressed"}});
  lake.append({{"a"}, {"middle"}, {"z"}});
  const std::string path = lake.files().at(0).path;
  std::string bytes = lake.bytes_of_file(path);
  bytes.replace(bytes.find("middle"), 6, "muddle");
  lake.replace_file(path, bytes);
  EXPECT_TRUE(fails(kCorrupt, path, [&] { read(lake.scan()); }));
}

TEST(DamagedDeletionVector, IsAnError) {
  const Lake lake("id long", "", write_mode(3, "merge-on-read"));
  lake.append(numbered(10));
  lake.delete_where("id = 4");
  const DataFile vector = lake.files(Content::kPositionDeletes).at(0);
  std::string bytes = lake.bytes_of_file(vector.path);
  bytes[*vector.content_offset + *vector.content_size - 6] ^= 1;
  lake.replace_file(vector.path, bytes);
  EXPECT_TRUE(fails(kCorrupt, vector.path, [&] { read(lake.scan()); }));
}

}  // namespace
}  // namespace nunatak::test
