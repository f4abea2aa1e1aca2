// Two transactions begin on one version. What the second one does depends on what the first did.
#include <thread>

#include "kernel/types/reserved_fields.h"
#include "lake/lake.h"

namespace nunatak::test {
namespace {

using Change = std::function<void(Transaction&, const WriteOptions&)>;

constexpr std::string_view kSchema = "id long, part string, v int";
const Records kStart{{1, "a", 0}, {2, "a", 0}, {3, "b", 0}, {4, "b", 0}};

ArrowStream one_row(const Transaction& tx, const Row& row) {
  return stream_of(tx.table().schema().fields, {row});
}
Change append(const Row& row) {
  return
      [=](Transaction& tx, const WriteOptions& options) { tx.append(one_row(tx, row), options); };
}
Change upsert(const Row& row) {
  return [=](Transaction& tx, const WriteOptions& options) {
    tx.upsert(one_row(tx, row), {"id"}, options);
  };
}
Change replace_partition(const Row& row) {
  return [=](Transaction& tx, const WriteOptions& options) {
    tx.overwrite_partitions(one_row(tx, row), options);
  };
}
Change overwrite(const std::string& filter, const Row& row) {
  return [=](Transaction& tx, const WriteOptions& options) {
    tx.overwrite(Expression::parse(filter), one_row(tx, row), options);
  };
}
Change erase(const std::string& filter) {
  return [=](Transaction& tx, const WriteOptions& options) {
    tx.delete_where(Expression::parse(filter), options);
  };
}
Change update(int id, int value) {
  return [=](Transaction& tx, const WriteOptions& options) {
    tx.update(col("id") == id, {{"v", value}}, options);
  };
}
Change delete_key(int id) {
  return [=](Transaction& tx, const WriteOptions& options) {
    const Fields fields{{1, "id", TypeId::kLong}, reserved::change_type()};
    tx.apply_changes(stream_of(fields, {{id, "DELETE"}}), {"id"}, options,
                     {.equality_deletes = true});
  };
}

Change both(const Change& first, const Change& second) {
  return [=](Transaction& tx, const WriteOptions& options) {
    first(tx, options);
    second(tx, options);
  };
}

enum class Outcome { kCommits, kConflicts, kConflictsIfSerializable, kEither };

struct Race {
  std::string name;
  Change first;
  Change second;
  Outcome outcome;
  std::string rows;  // As id,v, if both commit.
};

std::vector<Race> races() {
  using enum Outcome;
  return {
      {"two appends", append({5, "a", 1}), append({6, "a", 2}), kCommits,
       "1,0 2,0 3,0 4,0 5,1 6,2"},
      {"an append after a delete", erase("true"), append({6, "a", 2}), kCommits, "6,2"},
      {"a delete that misses a new row", append({5, "a", 1}), erase("id >= 4"),
       kConflictsIfSerializable, "1,0 2,0 3,0 5,1"},
      {"a delete of a partition that has grown", append({5, "a", 1}), erase("part = 'a'"),
       kConflictsIfSerializable, "3,0 4,0 5,1"},
      {"a delete far from a new row", append({5, "a", 1}), erase("id = 1"), kCommits,
       "2,0 3,0 4,0 5,1"},
      {"updates in different files", update(3, 1), update(1, 2), kCommits, "1,2 2,0 3,1 4,0"},
      {"updates in one file", update(2, 1), update(1, 2), kEither, "1,2 2,1 3,0 4,0"},
      {"deletes in one file", erase("id = 2"), erase("id = 1"), kEither, "3,0 4,0"},
      {"updates of one row", update(1, 1), update(1, 2), kConflicts},
      {"upserts of one row", upsert({1, "a", 1}), upsert({1, "b", 2}), kConflicts},
      {"an update of a deleted row", erase("id = 1"), update(1, 2), kConflicts},
      {"an update after truncation", erase("true"), update(1, 2), kConflicts},
      {"an update of a row deleted by key", delete_key(1), update(1, 2), kConflicts},
      {"an update beside a row deleted by key", delete_key(2), update(1, 2), kEither,
       "1,2 3,0 4,0"},
      {"a delete by key of an updated row", update(1, 1), delete_key(1), kCommits, "2,0 3,0 4,0"},
      {"upserts of one new key", upsert({9, "a", 1}), upsert({9, "b", 2}), kConflictsIfSerializable,
       "1,0 2,0 3,0 4,0 9,1 9,2"},
      {"upserts of different new keys", upsert({8, "a", 1}), upsert({9, "a", 2}), kCommits,
       "1,0 2,0 3,0 4,0 8,1 9,2"},
      {"overwrites of one partition", overwrite("part = 'a'", {5, "a", 1}),
       overwrite("part = 'a'", {6, "a", 2}), kConflicts},
      {"overwrites of one row", overwrite("id = 1", {1, "a", 1}), overwrite("id = 1", {1, "a", 2}),
       kConflicts},
      {"a delete of nothing, then an append", append({9, "c", 1}),
       both(erase("id = 9"), append({9, "c", 2})), kConflictsIfSerializable,
       "1,0 2,0 3,0 4,0 9,1 9,2"},
      {"an update of nothing, then an append", append({9, "c", 1}),
       both(update(9, 5), append({8, "c", 2})), kConflictsIfSerializable,
       "1,0 2,0 3,0 4,0 8,2 9,1"},
      {"overwrites of one empty partition", overwrite("part = 'c'", {5, "c", 1}),
       overwrite("part = 'c'", {6, "c", 2}), kConflictsIfSerializable, "1,0 2,0 3,0 4,0 5,1 6,2"},
      {"replacing different partitions", replace_partition({5, "a", 1}),
       replace_partition({6, "b", 2}), kCommits, "5,1 6,2"},
      {"replacing a partition that has grown", append({5, "a", 1}), replace_partition({6, "a", 2}),
       kConflictsIfSerializable, "3,0 4,0 5,1 6,2"},
  };
}

void run_race(const Race& race, const Properties& mode, Isolation isolation) {
  const Lake lake(kSchema, "part", mode);
  const Table start = lake.append(kStart);
  const auto rows = [&] { return show(lake.scan("true", {"id", "v"})); };
  const Table winner = lake.change([&](Transaction& tx) { race.first(tx, {}); });
  const std::string rows_of_winner = rows();
  const auto paths_of_winner = lake.stored_paths();
  const bool must_conflict =
      race.outcome == Outcome::kConflicts ||
      (race.outcome == Outcome::kConflictsIfSerializable && isolation == Isolation::kSerializable);
  try {
    Transaction tx = start.begin();
    race.second(tx, {.isolation = isolation});
    tx.commit();
    EXPECT_FALSE(must_conflict);
    EXPECT_EQ(rows(), race.rows);
  } catch (const Error& error) {
    const std::string message = error.what();
    EXPECT_EQ(error.code(), kConflict) << message;
    EXPECT_TRUE(must_conflict || race.outcome == Outcome::kEither) << message;
    EXPECT_NE(message.find(std::to_string(winner.current_snapshot()->id)), message.npos) << message;
    EXPECT_NE(message.find("/data/"), message.npos) << message;
    EXPECT_EQ(rows(), rows_of_winner);
    EXPECT_EQ(lake.stored_paths(), paths_of_winner);
  }
}

TEST(Conflicts, UnderBothIsolationLevels) {
  for (const Race& race : races()) {
    for (const int version : {2, 3}) {
      for (const std::string mode : {"copy-on-write", "merge-on-read"}) {
        for (const Isolation isolation : {Isolation::kSerializable, Isolation::kSnapshot}) {
          SCOPED_TRACE(str("{}: v{} {} {}", race.name, version, mode,
                           isolation == Isolation::kSnapshot ? "snapshot" : "serializable"));
          run_race(race, write_mode(version, mode), isolation);
        }
      }
    }
  }
}

TEST(Conflicts, TheTableChoosesTheDefaultIsolation) {
  for (const std::string level : {"serializable", "snapshot"}) {
    const Lake lake(kSchema, "part", {{"write.delete.isolation-level", level}});
    Transaction tx = lake.append(kStart).begin();
    tx.delete_where(col("id") >= 4);
    lake.append({{5, "a", 1}});
    EXPECT_EQ(static_cast<bool>(fails(kConflict, "", [&] { tx.commit(); })),
              level == "serializable");
  }
}

TEST(Conflicts, ARetriedTransactionKeepsRowIdsDistinct) {
  for (const std::string mode : {"copy-on-write", "merge-on-read"}) {
    const Lake lake(kSchema, "part", write_mode(3, mode));
    Transaction tx = lake.append(kStart).begin();
    append({5, "c", 0})(tx, {});
    update(5, 1)(tx, {});
    lake.append({{6, "d", 0}});
    const bool refused = fails(kConflict, "", [&] { tx.commit(); });

    std::set<int64_t> row_ids;
    for (const Row& row : read(lake.scan("true", {"_row_id"}))) row_ids.insert(row[0].integer());
    EXPECT_EQ(row_ids.size(), refused ? 5 : 6) << mode;
  }
}

TEST(Conflicts, ThreadsThatRetryLoseNoIncrement) {
  for (const std::string mode : {"copy-on-write", "merge-on-read"}) {
    const Lake lake(kSchema, "", write_mode(3, mode));
    lake.append(kStart);
    const auto increment = [](Transaction& tx) {
      const Records found = read(tx.table().scan({.columns = {"v"}, .filter = col("id") == 1}));
      tx.update(col("id") == 1, {{"v", found.at(0)[0].integer() + 1}});
    };
    std::vector<std::thread> threads;
    for (int i = 0; i < 3; ++i) {
      threads.emplace_back([&] {
        for (int done = 0; done < 8;)
          done += fails(kConflict, "", [&] { lake.change(increment); }) ? 0 : 1;
      });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(lake.rows("id = 1"), "1,a,24") << mode;
  }
}

TEST(Conflicts, APublishedOverwriteNeverLeavesTwoVectorsForAFile) {
  const Lake lake(kSchema, "", write_mode(3, "merge-on-read"));
  lake.append(kStart);
  lake.change([](Transaction& tx) {
    tx.set_partitioning("part");
    replace_partition({5, "a", 1})(tx, {.wap_id = "audit"});
  });
  lake.delete_where("id = 3");
  EXPECT_ERROR(kInvalidArgument, "cherry-pick",
               lake.change([](Transaction& tx) { tx.publish("audit"); }));
  EXPECT_EQ(lake.rows(), "1,a,0 2,a,0 4,b,0");
}

TEST(Conflicts, ARewriteNeverDropsValuesOfAColumnThatCameMeanwhile) {
  const Lake lake(kSchema, "part");
  Transaction tx = lake.append(kStart).begin();
  update(1, 1)(tx, {.isolation = Isolation::kSnapshot});
  lake.change([](Transaction& other) {
    other.update_schema({AddColumn{"note", TypeId::kString}});
    other.update(col("id") == 2, {{"note", "kept"}});
  });
  EXPECT_ERROR(kConflict, "removed", tx.commit());
  EXPECT_EQ(lake.rows("id = 2"), "2,a,0,kept");
}

TEST(Conflicts, DeletesByKeyReachFilesOfASpecThatCameMeanwhile) {
  for (const std::string layout : {"", "bucket(4, id)"}) {
    const Lake lake(kSchema, layout);
    Transaction tx = lake.append(kStart).begin();
    delete_key(1)(tx, {});
    lake.change([](Transaction& other) {
      other.set_partitioning("part");
      update(1, 1)(other, {});
    });
    if (!layout.empty()) {
      EXPECT_ERROR(kConflict, "partitioning changed", tx.commit());
    } else {
      EXPECT_EQ(show(tx.commit().scan({.columns = {"id"}})), "2 3 4");
    }
  }
}

TEST(Conflicts, TruncationSparesTheDeletesOfFilesThatCameMeanwhile) {
  const Lake lake(kSchema);
  lake.append(kStart);
  Transaction tx = lake.delete_keys({"id"}, {{1}}).begin();
  tx.truncate({.isolation = Isolation::kSnapshot});
  lake.change([&](Transaction& other) {
    other.set_properties(write_mode(2, "merge-on-read"));
    other.append(lake.stream({{1, "a", 1}, {5, "a", 1}}));
    other.delete_where(col("id") == 5);
  });
  EXPECT_EQ(show(tx.commit().scan()), "1,a,1");
}

}  // namespace
}  // namespace nunatak::test
