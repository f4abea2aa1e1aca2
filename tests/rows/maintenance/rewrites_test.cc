// Compaction and the rewrites of deletes, alone and in races.
#include "kernel/catalog/loaded_table.h"
#include "lake/lake.h"
#include "nunatak/maintenance.h"
#include "support/races.h"

namespace nunatak::test {
namespace {

using enum Content;

const RewriteOptions kAll{.options = {{"rewrite-all", "true"}}};
const RewriteOptions kAllInParts{
    .options = {{"rewrite-all", "true"}, {"partial-progress.enabled", "true"}}};

// Ids 1 to 6 in two files, of a table of each format version that has deletes.
struct Rewrite : testing::TestWithParam<int>, Lake {
  Rewrite() : Lake("id long, part string", "part", write_mode(GetParam(), "merge-on-read")) {
    append({{1, "a"}, {2, "a"}, {3, "a"}});
    append({{4, "b"}, {5, "b"}, {6, "b"}});
  }
  std::string ids() const { return show(observer().table("db.t").scan({.columns = {"id"}})); }
  void meanwhile(std::function<void()> race) const {
    before_next(*faults, "swap", std::move(race));
  }
  void repartition(std::string_view terms) const {
    change([&](Transaction& tx) { tx.set_partitioning(terms); });
  }
};
INSTANTIATE_TEST_SUITE_P(Version, Rewrite, testing::Values(2, 3));

TEST_P(Rewrite, KeepsItsSequenceNumberSoThatALaterEqualityDeleteApplies) {
  meanwhile([&] {
    delete_keys({"id"}, {{5}});
    append({{7, "b"}});
  });
  EXPECT_EQ(rewrite_data_files(table(), kAll).removed_data_files, 2);
  EXPECT_EQ(ids(), "1 2 3 4 6 7");
  EXPECT_EQ(files(kEqualityDeletes).size(), 1);
  for (const EntryPtr& entry : entries()) {
    if (entry->snapshot_id == metadata()->head()->id) EXPECT_EQ(entry->sequence_number, 2);
  }
}

TEST_P(Rewrite, KeepsADeleteThatWouldNotReachItsFiles) {
  meanwhile([&] { delete_where("id = 5"); });
  EXPECT_EQ(rewrite_data_files(table(), kAll).removed_data_files, 2);
  meanwhile([&] { delete_keys({"id"}, {{1}}); });
  rewrite_data_files(
      table(), {.options = {{"rewrite-all", "true"}, {"use-starting-sequence-number", "false"}}});
  EXPECT_EQ(ids(), "2 3 4 6");
}

TEST_P(Rewrite, FoldsDeletesInAndDropsOnlyThoseThatDangle) {
  delete_where("id = 1 OR id = 4");
  delete_keys({"id"}, {{2}, {5}});
  EXPECT_EQ(rewrite_data_files(table(), {col("id") == 3, kAll.options}).removed_delete_files, 1);
  EXPECT_EQ(ids(), "3 6");
  EXPECT_EQ(rewrite_data_files(table(), kAll).removed_delete_files, 2);
  EXPECT_EQ(ids(), "3 6");
  EXPECT_EQ(entries().size(), 2);
}

TEST_P(Rewrite, WinsBesideASteadyStreamByReadingOnlyWhatIsNew) {
  constexpr int kRounds = 12;
  const Catalog stream = observer();
  std::vector<int> reads;  // In each attempt.
  int opened = 0;
  faults->hook = [&](const Call& call) {
    opened += call.method == "open";
    if (call.method != "swap" || reads.size() == kRounds) return Fault::kNone;
    reads.push_back(std::exchange(opened, 0));
    const Fields fields = Schema::parse("id long, part string, _change_type string").fields;
    Transaction tx = stream.table("db.t").begin();
    const int64_t round = std::ssize(reads);
    tx.append(stream_of({fields[0], fields[1]}, {{round + 6, "a"}}));
    tx.apply_changes(stream_of(fields, {{round + 2, "a", "DELETE"}}), {"id"}, {},
                     {.equality_deletes = true});
    tx.commit();
    return Fault::kNone;
  };
  // With no cache, so that every look at a manifest is seen.
  LoadedTable uncached = table().impl();
  uncached.context.manifests = std::make_shared<ManifestCache>(std::make_shared<MemoryLedger>(0));
  const Table slow(std::make_shared<LoadedTable>(uncached));
  EXPECT_EQ(rewrite_data_files(slow, kAll).removed_data_files, 2);
  ASSERT_EQ(reads.size(), kRounds);
  EXPECT_LE(reads.back(), reads[2]);
  EXPECT_EQ(ids(), "1 15 16 17 18 2");
}

TEST_P(Rewrite, SurvivesAConversionOfTheDeletesThatItCountedOn) {
  meanwhile([&] {
    delete_keys({"id"}, {{5}});
    convert_equality_deletes(table());
  });
  EXPECT_EQ(rewrite_data_files(table(), kAll).removed_data_files, 2);
  EXPECT_EQ(ids(), "1 2 3 4 6");
  EXPECT_TRUE(files(kEqualityDeletes).empty());
}

TEST_P(Rewrite, OfDeletesStartsAgainAfterACompactionThatLandsFirst) {
  const RewriteOptions keeping{
      .options = {{"rewrite-all", "true"}, {"remove-dangling-deletes", "false"}}};
  delete_keys({"id"}, {{5}});
  meanwhile([&] { rewrite_data_files(table(), keeping); });
  EXPECT_EQ(convert_equality_deletes(table()).added_delete_files, 0);
  delete_where("id = 1");
  meanwhile([&] { rewrite_data_files(table(), keeping); });
  EXPECT_EQ(rewrite_position_delete_files(table(), kAll).added_delete_files, 0);
  EXPECT_EQ(ids(), "2 3 4 6");
}

TEST_P(Rewrite, IsNotFooledByARewriteOfADeleteThatItHasNotSeen) {
  meanwhile([&] {
    delete_where("id = 5");
    rewrite_position_delete_files(table(), kAll);
  });
  EXPECT_EQ(rewrite_data_files(table(), kAll).removed_data_files, 2);
  meanwhile([&] { rewrite_position_delete_files(table(), kAll); });
  EXPECT_EQ(rewrite_data_files(table(), kAll).removed_data_files, 2);
  EXPECT_EQ(ids(), "1 2 3 4 6");
}

TEST_P(Rewrite, MovesFilesToTheNewSpecUnderGlobalDeletes) {
  meanwhile([&] { repartition("bucket(2, id)"); });
  rewrite_data_files(table(), kAll);
  meanwhile([&] { delete_keys({"id"}, {{5}}); });
  EXPECT_EQ(rewrite_data_files(table()).removed_data_files, 2);
  for (const DataFile& file : files()) EXPECT_EQ(file.spec_id, table().spec().id);
  EXPECT_EQ(ids(), "1 2 3 4 6");
}

TEST_P(Rewrite, ToANewSpecStartsAgainAfterADeleteScopedToEitherSpec) {
  const auto delete_in = [&](int spec_id, Value partition, int64_t id) {
    DataFile file = write_file({table().schema().fields[0]}, {{id}});
    file.content = kEqualityDeletes;
    file.equality_ids = {1};
    file.spec_id = spec_id;
    file.partition = {std::move(partition)};
    commit({.added = {file}});
  };
  repartition("truncate(100, id)");
  meanwhile([&] {
    delete_in(0, "b", 5);
    meanwhile([&] { delete_in(1, 0, 1); });
  });
  EXPECT_EQ(rewrite_data_files(table()).removed_data_files, 2);
  EXPECT_EQ(ids(), "1 2 3 4 6");
}

TEST_P(Rewrite, InPartsKeepsTheDeletesOfAPartThatConflicts) {
  delete_keys({"id"}, {{2}, {5}});
  meanwhile([&] {
    change([](Transaction& tx) { tx.set_partitioning("bucket(2, id)"); });
    delete_where("id = 1");
  });
  const RewriteResult result = rewrite_data_files(table(), kAllInParts);
  EXPECT_EQ(result.failed_data_files, 1);
  EXPECT_EQ(result.removed_data_files, 1);
  EXPECT_EQ(ids(), "3 4 6");
}

TEST_P(Rewrite, InPartsKeepsTheDeletesOfAPartThatIsRolledBack) {
  const int64_t start = delete_keys({"id"}, {{2}, {5}}).current_snapshot()->id;
  meanwhile([&] {
    meanwhile([&] { change([&](Transaction& tx) { tx.rollback_to_snapshot(start); }); });
  });
  rewrite_data_files(table(), kAllInParts);
  EXPECT_EQ(ids(), "1 3 4 6");
}

TEST_P(Rewrite, InPartsDropsADeleteThatSpannedThem) {
  delete_keys({"id"}, {{2}, {5}});
  EXPECT_EQ(rewrite_data_files(table(), kAllInParts).removed_delete_files, 1);
  EXPECT_EQ(entries().size(), 2);
  EXPECT_EQ(ids(), "1 3 4 6");
}

TEST_P(Rewrite, RefusesAFileThatIsListedTwice) {
  const DataFile again = files().front();
  delete_where("id = 4");
  delete_keys({"id"}, {{5}});
  commit({.added = {again}, .owns_added_files = false});
  EXPECT_ERROR(kCorrupt, "twice", rewrite_data_files(table(), kAll));
  EXPECT_ERROR(kCorrupt, "twice", convert_equality_deletes(table()));
  EXPECT_ERROR(kCorrupt, "twice", rewrite_position_delete_files(table(), kAll));
  EXPECT_EQ(ids(), "1 2 3 4 5 6 6");
}

TEST_P(Rewrite, RefusesASecondListingOfItsFile) {
  meanwhile([&] { commit({.added = {files().front()}, .owns_added_files = false}); });
  EXPECT_ERROR(kCorrupt, "twice", rewrite_data_files(table(), kAll));
  EXPECT_EQ(ids(), "1 2 3 4 4 5 5 6 6");
}

TEST(ZOrder, PrunesOnBothColumnsWhereASortPrunesOnOne) {
  const Lake lake("id long, x long, y double");
  lake.append(numbered(1 << 16, [](int64_t id) {
    const int64_t cell = id * 40503 % 65536;
    return Row{cell % 256 * 1000, static_cast<double>((cell >> 8) - 128)};
  }));
  const auto share_read = [&](std::string_view filter) {
    double rows = 0;
    lake.scan(filter).plan(
        [&](const PlannedFile& file) { rows += static_cast<double>(file.record_count); });
    EXPECT_EQ(lake.scan(filter).count(), 256);
    return rows / 65536;
  };
  const Properties options{{"rewrite-all", "true"}, {"target-file-size-bytes", "4000"}};
  rewrite_data_files(lake.table(), {{}, options, "x, y"});
  EXPECT_LT(share_read("x = 77000"), 0.2);
  EXPECT_GT(share_read("y = -50"), 0.8);
  for (const char* curve : {"zorder(x, y)", "hilbert(x, y)"}) {
    rewrite_data_files(lake.table(), {{}, options, curve});
    EXPECT_LT(share_read("x = 77000"), 0.4);
    EXPECT_LT(share_read("y = -50"), 0.4);
  }
}

TEST(HilbertOrder, GoesFromEachCellToOneBesideIt) {
  const Lake lake("id long, x long, y long");
  // The last ranks a little higher, so that each other value has a sixteenth of the ranks.
  lake.append(numbered(255, [](int64_t id) { return Row{id % 16, id / 16}; }));
  rewrite_data_files(lake.table(), {{}, {{"rewrite-all", "true"}}, "hilbert(x, y)"});
  const Records rows = read(lake.scan("true", {"x", "y"}));
  int jumps = 0;
  for (size_t i = 1; i < rows.size(); ++i) {
    const auto apart = [&](int axis) {
      return std::abs(rows[i][axis].integer() - rows[i - 1][axis].integer());
    };
    jumps += apart(0) + apart(1) > 1 ? 1 : 0;
  }
  EXPECT_LE(jumps, 1);  // Over the cell that has no row.
}

}  // namespace
}  // namespace nunatak::test
