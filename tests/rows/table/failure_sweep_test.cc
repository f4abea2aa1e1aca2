// Each storage or catalog call of each operation fails in turn, in each way. The table is always
// wholly old or wholly new, and the caller is never told the wrong one.
#include "kernel/retention/expiry.h"
#include "kernel/retention/reachable.h"
#include "kernel/types/reserved_fields.h"
#include "lake/lake.h"

namespace nunatak::test {
namespace {

constexpr std::string_view kSchema = "id long, part string";

struct Operation {
  std::string name;
  Properties properties;
  std::function<void(const Catalog&)> run;
  int threads = 1;
};

ArrowStream new_rows() { return stream_of(Schema::parse(kSchema).fields, {{2, "a"}, {9, "c"}}); }

Operation on_table(std::string name, Properties properties,
                   std::function<void(Transaction&)> make) {
  return {std::move(name), std::move(properties), [make = std::move(make)](const Catalog& catalog) {
            Transaction tx = catalog.table("db.t").begin();
            make(tx);
            tx.commit();
          }};
}

Operation creating(std::string name, const std::string& table) {
  return {std::move(name), {}, [=](const Catalog& catalog) {
            Transaction tx = catalog.begin_create_or_replace(table, {Schema::parse(kSchema)});
            tx.append(new_rows());
            tx.commit();
          }};
}

std::vector<Operation> operations() {
  const Properties tidy{{"commit.manifest.min-count-to-merge", "2"},
                        {"write.metadata.previous-versions-max", "1"},
                        {"write.metadata.delete-after-commit.enabled", "true"}};
  std::vector<Operation> all{
      creating("create", "db.other"),
      creating("replace", "db.t"),
      on_table("append_and_tidy", tidy, [](Transaction& tx) { tx.append(new_rows()); }),
      on_table("overwrite", {}, [](Transaction& tx) { tx.overwrite(col("id") > 1, new_rows()); }),
      on_table("overwrite_partitions", {},
               [](Transaction& tx) { tx.overwrite_partitions(new_rows()); }),
      on_table("truncate", {}, [](Transaction& tx) { tx.truncate(); }),
      on_table("schema", {}, [](Transaction& tx) { tx.update_schema({DropColumn{"id"}}); }),
      on_table("rollback", {},
               [](Transaction& tx) { tx.rollback_to_snapshot(tx.table().snapshots()[0].id); }),
      on_table("layout", {},
               [](Transaction& tx) {
                 tx.set_partitioning("bucket(2, id)");
                 tx.set_sort_order("id");
                 tx.remove_properties({"write.parquet.compression-codec"});
               }),
      on_table("branch", {}, [](Transaction& tx) { tx.append(new_rows(), {.branch = "new"}); }),
      on_table("drop_branch", {}, [](Transaction& tx) { tx.drop_branch("work"); }),
      on_table("fast_forward", {}, [](Transaction& tx) { tx.fast_forward("main", "work"); }),
      on_table("cherry_pick", {}, [](Transaction& tx) { tx.publish("staged"); }),
      on_table("apply_changes", {},
               [](Transaction& tx) {
                 Fields fields = Schema::parse(kSchema).fields;
                 fields.push_back(reserved::change_type());
                 tx.apply_changes(stream_of(fields, {{1, "a", "DELETE"}, {9, "c", "INSERT"}}),
                                  {"id"});
               }),
      on_table("several_changes", {}, [](Transaction& tx) {
        tx.create_tag("before");
        tx.append(new_rows(), {.wap_id = "audit"});
        tx.set_properties({{"format-version", "3"}});
        tx.publish("audit");
        tx.delete_where(col("id") == 2);
      })};
  for (const auto& [name, mode] : {std::pair{"rewrite", write_mode(3, "copy-on-write", "orc")},
                                   std::pair{"positions", write_mode(2, "merge-on-read", "avro")},
                                   std::pair{"vectors", write_mode(3, "merge-on-read")}}) {
    all.push_back(on_table(str("delete_{}", name), mode,
                           [](Transaction& tx) { tx.delete_where(col("id") == 2); }));
    all.push_back(on_table(str("update_{}", name), mode,
                           [](Transaction& tx) { tx.update(col("id") == 2, {{"part", "b"}}); }));
    all.push_back(on_table(str("upsert_{}", name), mode,
                           [](Transaction& tx) { tx.upsert(new_rows(), {"id"}); }));
  }
  Operation threaded = on_table("update_on_threads", {},
                                [](Transaction& tx) { tx.update(col("id") > 1, {{"id", 5}}); });
  threaded.threads = 3;
  all.push_back(std::move(threaded));
  return all;
}

void prepare(const Lake& lake) {
  lake.append({{1, "a"}, {2, "a"}, {3, "a"}, {4, "b"}});
  lake.change([&](Transaction& tx) {
    tx.append(lake.stream({{7, "b"}}), {.wap_id = "staged"});
    tx.delete_where(col("id") == 3);
    tx.append(lake.stream({{8, "b"}}), {.branch = "work"});
  });
}

constexpr size_t kPreparedSnapshots = 4;

// Files are never overwritten, so the prepared snapshots are whole as long as theirs exist.
void expect_still_stored(const Lake& lake, const std::set<std::string>& paths) {
  for (const std::string& path : paths) {
    if (!path.ends_with(".json")) EXPECT_NO_THROW(lake.bare_io->open(path));
  }
}

// Reads main and every new snapshot, so it throws if one of their files is gone.
std::string everything_in(const Catalog& catalog) {
  std::string text;
  for (const std::string& name : catalog.list_tables("db")) {
    const Table table = catalog.table(name);
    text += str("{}: v{}, spec {}, order {}, {} properties, {} refs, {}", name,
                table.format_version(), table.spec().id, table.sort_order().id,
                table.properties().size(), table.refs().size(), show(table.scan()));
    const std::vector<Snapshot> snapshots = table.snapshots();
    for (size_t i = kPreparedSnapshots; i < snapshots.size(); ++i) {
      text += " | ";
      if (snapshots[i].id == table.current_snapshot()->id) continue;
      text += show(table.scan({.snapshot_id = snapshots[i].id}));
    }
  }
  return text;
}

class FailureSweep : public testing::TestWithParam<size_t> {};
INSTANTIATE_TEST_SUITE_P(Each, FailureSweep, testing::Range<size_t>(0, operations().size()),
                         [](const auto& place) { return operations()[place.param].name; });

TEST_P(FailureSweep, LeavesTheOldTableOrTheNew) {
  const Operation operation = operations()[GetParam()];
  const Lake unharmed(kSchema, "part", operation.properties);
  prepare(unharmed);
  const std::string old_state = everything_in(unharmed.observer());
  operation.run(unharmed.catalog);
  const std::string new_state = everything_in(unharmed.observer());
  ASSERT_NE(old_state, new_state);

  for (const Fault fault : {Fault::kFail, Fault::kDoneButFailed, Fault::kPowerLoss}) {
    for (int64_t call = 1;; ++call) {
      SCOPED_TRACE(str("fault {} at call {}", static_cast<int>(fault), call));
      const Lake lake(kSchema, "part", operation.properties);
      prepare(lake);
      const auto old_paths = lake.stored_paths();
      lake.runtime->set_threads(operation.threads);
      lake.faults->arm(call, fault);
      std::optional<Error> error;
      try {
        operation.run(lake.catalog);
      } catch (const Error& thrown) {
        error = thrown;
      }
      if (!lake.faults->has_struck()) {
        ASSERT_GT(call, 5);
        break;
      }
      lake.faults->disarm();

      const std::string state = everything_in(lake.observer());
      if (!error) {
        ASSERT_EQ(state, new_state);
      } else if (error->code() == kCommitUnknown) {
        ASSERT_TRUE(state == old_state || state == new_state) << state;
      } else {
        ASSERT_EQ(error->code(), kIo) << error->what();
        ASSERT_EQ(state, old_state) << error->what();
        if (fault == Fault::kFail) ASSERT_EQ(lake.stored_paths(), old_paths) << error->what();
      }
      expect_still_stored(lake, old_paths);
      if (state == new_state) continue;
      operation.run(lake.catalog);
      ASSERT_EQ(everything_in(lake.observer()), new_state);
    }
  }
}

struct Chore {
  std::string name;
  std::function<void(const Lake&)> run;
  // It commits and then goes on, so a failure may come between the old state and the new.
  bool has_stages = false;
  int format_version = 2;
};

std::vector<Chore> chores() {
  const auto compact = [](const char* in_parts) {
    return [=](const Lake& lake) {
      rewrite_data_files(lake.table(), {.options = {{"delete-file-threshold", "1"},
                                                    {"partial-progress.enabled", in_parts}}});
    };
  };
  return {
      {"compact", compact("false"), false, 3},
      {"compact_in_parts", compact("true"), true},
      {"rewrite_deletes",
       [](const Lake& lake) {
         rewrite_position_delete_files(lake.table(), {.options = {{"rewrite-all", "true"}}});
       }},
      {"convert_deletes", [](const Lake& lake) { convert_equality_deletes(lake.table()); }, false,
       3},
      {"rewrite_manifests", [](const Lake& lake) { rewrite_manifests(lake.table()); }},
      {"expire",
       [](const Lake& lake) { expire_snapshots(lake.table(), {.clean_expired_metadata = true}); },
       true},
      {"remove_orphans", [](const Lake& lake) { remove_orphan_files(lake.table()); }, true},
      {"purge", [](const Lake& lake) { purge_table(lake.table()); }, true},
      {"table_stats", [](const Lake& lake) { compute_table_stats(lake.table()); }},
      {"partition_stats", [](const Lake& lake) { compute_partition_stats(lake.table()); }},
      {"add_files", [](const Lake& lake) { add_files(lake.table(), {"/outside"}); }},
      {"copy", [](const Lake& lake) {
         copy_table(lake.table(), lake.catalog, "db.copy", "/" + lake.runtime->random_uuid());
       }}};
}

// Main holds 1,a and 5,b, behind deletes of both kinds.
void neglect(const Lake& lake) {
  lake.append({{9, "c"}});
  lake.change([&](Transaction& tx) {
    tx.overwrite({}, lake.stream({{1, "a"}, {2, "a"}, {3, "a"}, {4, "b"}}));
    tx.append(lake.stream({{5, "b"}}));
    tx.delete_where(col("id") == 3);
  });
  lake.delete_keys({"id"}, {{2}, {4}});
  lake.bare_io->write_file(lake.table().location() + "/data/stray", "");
  lake.bare_io->write_file(
      "/outside/part=d/0.parquet",
      lake.bytes_of_file(lake.write_file({lake.table().schema().fields[0]}, {{6}}).path));
  lake.runtime->sleep_ms(6 * kDayMs);
}

// Throws if a file that any snapshot needs is gone.
std::string upkeep_state(const Lake& lake, bool rows_only = false) {
  const Catalog catalog = lake.observer();
  std::string text;
  for (const std::string& name : catalog.list_tables("db")) {
    const Table table = catalog.table(name);
    std::map<FileKind, std::set<std::string>> files;
    Reach(table.impl().context, false)
        .everything(table.impl().state, [&](const std::string& path, FileKind kind) {
          if (kind != FileKind::kMetadata) lake.bare_io->open(*files[kind].insert(path).first);
        });
    text += show(table.scan());
    if (rows_only) continue;
    for (const auto& [kind, paths] : files)
      text += str(" {}:{}", static_cast<int>(kind), paths.size());
    text +=
        str(" {}; ", std::ranges::count(lake.bare_io->list(table.location() + "/data"), "stray"));
  }
  return text;
}

class UpkeepFailureSweep : public testing::TestWithParam<size_t> {};
INSTANTIATE_TEST_SUITE_P(Each, UpkeepFailureSweep, testing::Range<size_t>(0, chores().size()),
                         [](const auto& place) { return chores()[place.param].name; });

TEST_P(UpkeepFailureSweep, LosesNoRowAndNoNeededFile) {
  const Chore chore = chores()[GetParam()];
  const Properties properties = write_mode(chore.format_version, "merge-on-read", "avro");
  const Lake unharmed(kSchema, "part", properties);
  neglect(unharmed);
  const std::string old_state = upkeep_state(unharmed);
  std::vector<bool> leaves_no_trace;
  unharmed.faults->hook = [&](const Call& call) {
    leaves_no_trace.push_back(call.method == "open" || call.method == "read" ||
                              call.method == "write");
    return Fault::kNone;
  };
  chore.run(unharmed);
  const std::string new_state = upkeep_state(unharmed);
  const std::string new_rows = upkeep_state(unharmed, true);
  ASSERT_NE(old_state, new_state);

  for (const Fault fault : {Fault::kFail, Fault::kDoneButFailed, Fault::kPowerLoss}) {
    for (size_t call = 1; call <= leaves_no_trace.size(); ++call) {
      // Where a call has no lasting effect, the other faults add nothing.
      if (fault != Fault::kFail && leaves_no_trace[call - 1]) continue;
      SCOPED_TRACE(str("fault {} at call {}", static_cast<int>(fault), call));
      const Lake lake(kSchema, "part", properties);
      neglect(lake);
      const auto old_paths = lake.stored_paths();
      lake.faults->arm(static_cast<int64_t>(call), fault);
      std::optional<Error> error;
      try {
        chore.run(lake);
      } catch (const Error& thrown) {
        error = thrown;
      }
      ASSERT_TRUE(lake.faults->has_struck());
      lake.faults->disarm();

      const std::string state = upkeep_state(lake);
      if (!error) {
        ASSERT_EQ(state, new_state);
        continue;
      }
      SCOPED_TRACE(error->what());
      ASSERT_TRUE(error->code() == kIo || error->code() == kCommitUnknown);
      if (state != old_state && chore.has_stages) {
        ASSERT_EQ(upkeep_state(lake, true), new_rows);
      } else if (error->code() == kCommitUnknown) {
        ASSERT_TRUE(state == old_state || state == new_state) << state;
      } else {
        ASSERT_EQ(state, old_state);
        if (fault == Fault::kFail) ASSERT_EQ(lake.stored_paths(), old_paths);
      }
      if (state != old_state) continue;
      chore.run(lake);
      ASSERT_EQ(upkeep_state(lake), new_state);
    }
  }
}

TEST(ScanFailures, AScanFailsOrIsWhole) {
  for (const std::string& format : kFormats) {
    const Lake lake(kSchema, "part", write_mode(2, "merge-on-read", format));
    prepare(lake);
    lake.delete_keys({"id"}, {{1}});
    const Scan scan = lake.scan("id < 4 OR part = 'b'");
    for (int64_t call = 1; call == 1 || lake.faults->has_struck(); ++call) {
      lake.faults->arm(call, Fault::kFail);
      try {
        EXPECT_EQ(show(scan), "2,a 4,b");
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), kIo) << error.what();
      }
    }
  }
}

}  // namespace
}  // namespace nunatak::test
