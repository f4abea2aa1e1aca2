#include "kernel/base/text.h"
#include "kernel/retention/expiry.h"
#include "lake/random_values.h"

namespace nunatak::test {
namespace {

std::string actions(const MaintenanceReport& report) {
  std::vector<std::string> names;
  for (const MaintenanceStep& step : report.steps)
    names.push_back(step.failed ? str("{} failed: {}", step.action, step.outcome) : step.action);
  return join(names, " ");
}

void expire_all_but_the_head(const Lake& lake) {
  expire_snapshots(lake.table(),
                   {.older_than_ms = lake.runtime->now_ms(), .clean_expired_metadata = true});
}

TEST(CleanMetadata, AFileMayHoldAColumnThatNoSchemaKnows) {
  const Lake lake("id long, v string, extra int");
  lake.change([](Transaction& tx) { tx.set_sort_order("extra"); });
  lake.append({{1, "a", 7}});
  lake.change([](Transaction& tx) { tx.set_sort_order("id"); });
  lake.evolve({DropColumn{"extra"}});
  lake.append({{2, "b"}});
  rewrite_manifests(lake.table());
  expire_all_but_the_head(lake);
  EXPECT_EQ(lake.metadata()->schemas.size(), 1);
  const Table table = lake.observer().table("db.t");
  EXPECT_EQ(show(table.scan()), "1,a 2,b");
  EXPECT_EQ(read(table.inspect("files")).size(), 2);
  lake.delete_where("id = 1");
  EXPECT_EQ(lake.rows(), "2,b");
}

TEST(CleanMetadata, KeepsTheLastSchemaOfADroppedKeyOrPartitionColumn) {
  const Lake lake("code int, part string, label string", "part");
  lake.append({{10, "x", "p"}, {20, "x", "q"}});
  lake.delete_keys({"code"}, {{10}});
  lake.evolve({WidenColumn{"code", TypeId::kLong}});
  lake.evolve({DropColumn{"code"}});
  lake.change([](Transaction& tx) { tx.set_partitioning(""); });
  lake.evolve({DropColumn{"part"}});
  lake.append({{"r"}});
  expire_all_but_the_head(lake);
  EXPECT_EQ(lake.metadata()->schemas.size(), 3);
  EXPECT_EQ(show(lake.observer().table("db.t").scan()), "q r");
  rewrite_data_files(lake.table());
  lake.append({{"s"}});
  expire_all_but_the_head(lake);
  EXPECT_EQ(lake.metadata()->schemas.size(), 1);
  EXPECT_EQ(show(lake.observer().table("db.t").scan()), "q r s");
}

std::string stray_in(const Table& table) {
  return table.location() + "/data/0b1e6f0a-7c52-4d1b-9a35-5f2f4c8e7d10-00000.parquet";
}

struct Maintain : testing::Test, Lake {
  Maintain() : Lake("id long") {}
  void set(const Properties& properties) const {
    change([&](Transaction& tx) { tx.set_properties(properties); });
  }
  void neglect() const {
    for (int64_t id = 0; id < 12; ++id) append({{id}});
    delete_keys({"id"}, {{3}});
    bare_io->write_file(stray_in(table()), "");
    runtime->sleep_ms(31 * kDayMs);
  }
};

TEST_F(Maintain, ADryRunOnlyReads) {
  neglect();
  set({{"maintenance.statistics.enabled", "true"}});
  faults->hook = [](const Call& call) {
    EXPECT_FALSE(call.method == "create" || call.method == "remove" || call.method == "swap")
        << call.subject;
    return Fault::kNone;
  };
  EXPECT_EQ(actions(maintain(table(), {.dry_run = true})),
            "convert_equality_deletes rewrite_data_files rewrite_manifests compute_table_stats "
            "expire_snapshots remove_orphan_files");
}

TEST_F(Maintain, DeletesNothingWhereGcIsDisabled) {
  neglect();
  set({{"gc.enabled", "false"}, {"maintenance.enabled", "false"}});
  EXPECT_EQ(actions(maintain(table())), "");
  set({{"maintenance.enabled", "true"}});
  const std::set<std::string> before = stored_paths();
  const MaintenanceReport report = maintain(table());
  EXPECT_EQ(actions(report), "convert_equality_deletes rewrite_data_files");
  EXPECT_EQ(report.before.data_files, 12);
  EXPECT_EQ(report.after.data_files, 1);
  EXPECT_TRUE(std::ranges::includes(stored_paths(), before));
}

TEST_F(Maintain, KeepsThirtyDaysAndWhatWasCurrentInTheLastHour) {
  append({{1}});
  append({{2}});
  runtime->sleep_ms(29 * kDayMs);
  EXPECT_EQ(actions(maintain(table())), "");
  runtime->sleep_ms(2 * kDayMs);
  append({{3}});
  EXPECT_EQ(maintain(table()).after.snapshots, 2);
  runtime->sleep_ms(kHourMs);
  EXPECT_EQ(maintain(table()).after.snapshots, 1);
  EXPECT_EQ(rows(), "1 2 3");
}

TEST_F(Maintain, AShortRetentionNeedsTheOverride) {
  append({{1}});
  append({{2}});
  bare_io->write_file(stray_in(table()), "");
  set({{"history.expire.max-snapshot-age-ms", "1000"}, {"maintenance.orphans.min-age-ms", "1000"}});
  runtime->sleep_ms(5000);
  const MaintenanceReport refused = maintain(table());
  ASSERT_EQ(refused.steps.size(), 2);
  for (const MaintenanceStep& step : refused.steps) {
    EXPECT_TRUE(step.failed);
    EXPECT_NE(step.outcome.find("`allow_short_retention`"), std::string::npos);
  }
  EXPECT_EQ(refused.after.snapshots, 2);
  EXPECT_EQ(actions(maintain(table(), {.allow_short_retention = true})),
            "expire_snapshots remove_orphan_files");
  set({{"maintenance.allow-short-retention", "true"}});
  append({{3}});
  runtime->sleep_ms(5000);
  EXPECT_EQ(actions(maintain(table())), "expire_snapshots");
}

TEST_F(Maintain, CompactsWhatARewriteOfDeletesShowsToBeMostlyDeleted) {
  set(write_mode(2, "merge-on-read"));
  set({{"write.delete.granularity", "partition"}});
  append({{1}, {2}});
  append({{3}, {4}});
  delete_where("id = 1 OR id = 3");
  set({{"format-version", "3"}});
  EXPECT_EQ(maintain(table()).after.delete_files, 0);
  EXPECT_EQ(actions(maintain(table())), "");
  EXPECT_EQ(rows(), "2 4");
}

void write_at_random(const Lake& lake, RandomValues& random, int version) {
  const std::vector<std::string> layouts{"", "bucket(3, id)", "truncate(400, id)"};
  for (int64_t steps = 4 + random.below(14); steps > 0; --steps) {
    const int64_t roll = random.below(10);
    const int64_t low = random.below(1000);
    if (roll < 6) {
      Records rows(random.pick<size_t>({3, 3, 600}));
      for (Row& row : rows) row = {random.below(1000), std::to_string(random.below(INT64_MAX))};
      lake.append(rows);
    } else if (roll < 8) {
      lake.delete_where(str("id BETWEEN {} AND {}", low, low + random.pick<int>({10, 400})));
    } else if (roll == 8 && version > 1) {
      lake.delete_keys({"id"}, {{low}, {low + 1}});
    } else {
      lake.change([&](Transaction& tx) { tx.set_partitioning(random.pick(layouts)); });
    }
  }
}

TEST(Model, ASecondRunOfMaintainDoesNothing) {
  const char* asked = std::getenv("NUNATAK_SEEDS");
  const int seeds = asked != nullptr ? parse_number<int>(asked).value() : 24;
  for (int seed = 1; seed <= seeds; ++seed) {
    RandomValues random(seed);
    const int version = 1 + seed % 3;
    Properties properties =
        write_mode(version, version > 1 ? "merge-on-read" : "copy-on-write", random.pick(kFormats));
    const auto maybe = [&](const std::string& key, const std::vector<std::string>& values) {
      if (!random.one_in(3)) properties[key] = random.pick(values);
    };
    maybe("write.target-file-size-bytes", {"1000", "4000", "12000"});
    maybe("write.delete.target-file-size-bytes", {"100"});
    maybe("write.delete.granularity", {"partition"});
    maybe("commit.manifest.target-size-bytes", {"1000", "9000"});
    maybe("maintenance.manifests.min-count", {"2"});
    maybe("maintenance.compaction.min-input-files", {"2", "100"});
    maybe("maintenance.statistics.enabled", {"true"});
    maybe("history.expire.max-snapshot-age-ms", {"1"});
    SCOPED_TRACE(str("seed {}: {}", seed, testing::PrintToString(properties)));
    const Lake lake("id long, text string", "", properties, seed);
    for (int round = 0; round < 2; ++round) {
      write_at_random(lake, random, version);
      const Records rows = read(lake.scan());
      lake.runtime->sleep_ms(20 * kDayMs);
      const std::string first = actions(maintain(lake.table(), {.allow_short_retention = true}));
      EXPECT_EQ(first.find("failed"), std::string::npos) << first;
      EXPECT_EQ(actions(maintain(lake.table(), {.allow_short_retention = true})), "") << first;
      ASSERT_TRUE(same_rows(read(lake.observer().table("db.t").scan()), rows));
    }
  }
}

}  // namespace
}  // namespace nunatak::test
