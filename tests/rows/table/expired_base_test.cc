#include "lake/lake.h"
#include "nunatak/maintenance.h"

namespace nunatak::test {

namespace {

using Change = std::function<void(Transaction&)>;

std::vector<Change> changes_to(const Lake& lake) {
  return {[&](Transaction& tx) { tx.delete_where(col("id") == 1); },
          [&](Transaction& tx) { tx.update(col("id") == 1, {{"id", 9}}); },
          [&](Transaction& tx) { tx.upsert(lake.stream({{1}}), {"id"}); },
          [&](Transaction& tx) { tx.overwrite_partitions(lake.stream({{9}})); }};
}

TEST(ExpiredBase, IsAConflictForAllButAnAppend) {
  const Lake lake("id long");
  lake.append({{1}, {2}});
  const Table stale = lake.observer().table("db.t");
  const int64_t id = stale.current_snapshot().value().id;
  lake.change([&](Transaction& tx) { tx.overwrite({}, lake.stream({{3}})); });
  ASSERT_EQ(expire_snapshots(lake.table(), {.snapshot_ids = {id}}).snapshots, 1);
  for (const Change& change : changes_to(lake)) {
    Transaction tx = stale.begin();
    EXPECT_ERROR(kConflict, str("snapshot {}, on which this change builds, has expired", id),
                 change(tx));
  }
  Transaction tx = stale.begin();
  tx.append(lake.stream({{9}}));
  EXPECT_ERROR(kConflict, "has expired", tx.table());
  EXPECT_ERROR(kConflict, "has expired", tx.truncate());
  tx.commit();
  EXPECT_EQ(lake.rows(), "3 9");
}

TEST(ExpiredBase, IsNotBlamedForDamage) {
  const Lake lake("id long");
  const std::string list = lake.append({{1}, {2}}).current_snapshot().value().manifest_list;
  lake.bare_io->remove(list);
  for (const Change& change : changes_to(lake)) {
    Transaction tx = lake.observer().table("db.t").begin();
    EXPECT_ERROR(kNotFound, list, change(tx));
  }
  EXPECT_ERROR(kNotFound, list, lake.append({{9}}));
}

}  // namespace

}  // namespace nunatak::test
