// Each storage or catalog call of each operation fails in turn, in each way. The table is always
// wholly old or wholly new, and the caller is never told the wrong one.
#include "lake/lake.h"
#include "types/reserved_fields.h"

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
      lake.runtime->threads = operation.threads;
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
