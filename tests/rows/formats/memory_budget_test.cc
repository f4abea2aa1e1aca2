// With far less memory than the rows need, the answers are the same.
#include "lake/random_values.h"
#include "nunatak/maintenance.h"

namespace nunatak::test {
namespace {

constexpr int64_t kTinyBudget = 256 << 10;
constexpr int64_t kRows = 20'000;

Records shuffled_rows(int64_t groups) {
  Records rows = numbered(kRows, [&](int64_t id) { return Row{id % groups, str("{:40}", id)}; });
  std::ranges::shuffle(rows, std::mt19937(1));
  return rows;
}

class TinyBudget : public testing::TestWithParam<int> {
 protected:
  static constexpr std::string_view kSchema = "id long, grp int, label string";
  static void squeeze(const Lake& lake) {
    lake.runtime->set_memory(kTinyBudget);
    lake.runtime->set_threads(GetParam());
  }
};
INSTANTIATE_TEST_SUITE_P(Threads, TinyBudget, testing::Values(1, 3));

TEST_P(TinyBudget, ManyPartitionsGetFewFilesEach) {
  const Records rows = shuffled_rows(100);
  for (const std::string& format : kFormats) {
    const Lake lake(kSchema, "grp", {{"write.format.default", format}});
    squeeze(lake);
    lake.append(rows);
    EXPECT_LE(lake.files().size(), 200) << format;
    EXPECT_TRUE(same_rows(read(lake.scan()), rows)) << format;
    EXPECT_EQ(read(lake.scan("grp = 7")).size(), kRows / 100) << format;
  }
}

TEST_P(TinyBudget, FilesAreSorted) {
  const Lake lake(kSchema, "grp");
  squeeze(lake);
  const Records rows = shuffled_rows(3);
  lake.change([](Transaction& tx) { tx.set_sort_order("label DESC"); });
  lake.append(rows);

  EXPECT_TRUE(same_rows(read(lake.scan()), rows));
  std::map<std::string, int64_t> last_in_file;
  for (const Row& row : read(lake.scan("true", {"_file", "id"}))) {
    int64_t& last = last_in_file.try_emplace(row[0].bytes(), kRows).first->second;
    ASSERT_LT(row[1].integer(), last);
    last = row[1].integer();
  }
  EXPECT_EQ(last_in_file.size(), 3);
}

TEST_P(TinyBudget, EqualityDeletesApply) {
  const Lake lake(kSchema);
  Records rows = shuffled_rows(3);
  for (int64_t first = 0; first < kRows; first += kRows / 4) {
    lake.append({rows.begin() + first, rows.begin() + first + kRows / 4});
  }
  squeeze(lake);
  for (const int remainder : {0, 1}) {
    Records keys;
    for (const Row& row : rows) {
      if (row[0].integer() % 3 == remainder) keys.push_back({row[2]});
    }
    lake.delete_keys({"label"}, keys);
  }
  const Row revived{0, 0, str("{:40}", 0)};
  lake.append({revived});

  std::erase_if(rows, [](const Row& row) { return row[0].integer() % 3 != 2; });
  rows.push_back(revived);
  EXPECT_TRUE(same_rows(read(lake.scan()), rows));
}

TEST_P(TinyBudget, UpsertsApplyAndFindDuplicates) {
  for (const Properties& mode : {write_mode(2, "copy-on-write"), write_mode(2, "merge-on-read"),
                                 write_mode(3, "merge-on-read")}) {
    const Lake lake(kSchema, "bucket(4, id)", mode);
    Records rows = shuffled_rows(3);
    lake.append({rows.begin(), rows.begin() + kRows * 3 / 4});
    squeeze(lake);
    for (int64_t i = kRows / 4; i < kRows; ++i) rows[i][1] = -1;
    Records source(rows.begin() + kRows / 4, rows.end());
    const auto upsert = [&](Transaction& tx) { tx.upsert(lake.stream(source), {"label"}); };
    lake.change(upsert);
    EXPECT_TRUE(same_rows(read(lake.scan()), rows));

    source.front()[2] = source.back()[2] = "twice";
    EXPECT_TRUE(fails(kInvalidArgument, "twice", [&] { lake.change(upsert); }));
  }
}

TEST(Budget, MaintenanceTakesManyFilesInPasses) {
  const Lake lake("id long, grp long", "grp");
  const Records rows = numbered(250, [](int64_t id) { return Row{id}; });
  for (int i = 0; i < 5; ++i) lake.append(rows);
  lake.runtime->set_memory(kTinyBudget);
  const std::string reason = maintain(lake.table(), {.dry_run = true}).steps.at(0).reason;
  EXPECT_EQ(reason, "small files (1,000 files), and 250 more files in later passes");
  maintain(lake.table());
  EXPECT_EQ(lake.files().size(), 250);
  EXPECT_EQ(lake.scan().count(), 1250);
}

TEST(Budget, LongListsComeInShortBatches) {
  const Lake lake("id long, values list<double>");
  lake.append(numbered(400, [](int64_t) { return Row{Value(Value::List(1000, 1.5))}; }));
  lake.runtime->set_memory(kTinyBudget);
  const Rows source = import_stream(lake.scan().read());
  while (const Batch batch = source.next()) EXPECT_LE(bytes_of(batch), kTinyBudget);
}

TEST(Budget, LongListsThatLieTogetherComeInShortBatches) {
  const Lake lake("id long, values list<double>");
  lake.append(numbered(
      30'000, [](int64_t id) { return Row{Value(Value::List(id < 29'000 ? 0 : 500, 1.5))}; }));
  lake.runtime->set_memory(kTinyBudget);
  const Rows source = import_stream(lake.scan().read());
  int64_t rows = 0;
  for (; const Batch batch = source.next(); rows += batch->num_rows())
    EXPECT_LE(bytes_of(batch), 3 * kTinyBudget);
  EXPECT_EQ(rows, 30'000);
}

TEST(Budget, AReadThatCannotFitSaysWhatItNeeds) {
  std::string columns = "c int";
  for (int i = 0; i < 1000; ++i) columns += str(", c{} int", i);
  const Lake lake(columns);
  lake.append({Row(1001, 1)});
  lake.runtime->set_memory(kTinyBudget);
  EXPECT_ERROR(kIo, "needs about 20 MB", read(lake.scan()));
  EXPECT_EQ(show(lake.scan("true", {"c"})), "1");
}

TEST(DeleteFiles, AreOpenedOncePerScan) {
  for (const int threads : {1, 4}) {
    const Lake lake("id long", "", write_mode(2, "merge-on-read"));
    lake.runtime->set_threads(threads);
    lake.change(
        [](Transaction& tx) { tx.set_properties({{"write.delete.granularity", "partition"}}); });
    for (int file = 0; file < 8; ++file) lake.append(numbered(4));
    lake.delete_where("id = 1");
    lake.delete_keys({"id"}, {{2}});

    std::map<std::string, int> opened_before;
    for (const EntryPtr& entry : lake.entries()) {
      opened_before[entry->file.path] = lake.times_opened(entry->file.path);
    }
    int64_t rows = 0;
    const Rows source = import_stream(lake.scan().read());
    while (const Batch batch = source.next()) rows += batch->num_rows();

    EXPECT_EQ(rows, 16);
    EXPECT_GE(opened_before.size(), 10);
    for (const auto& [path, before] : opened_before) {
      EXPECT_EQ(lake.times_opened(path) - before, 1) << path;
    }
  }
}

}  // namespace
}  // namespace nunatak::test
