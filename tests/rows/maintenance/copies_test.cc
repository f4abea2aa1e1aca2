#include "lake/lake.h"
#include "nunatak/maintenance.h"
#include "support/races.h"

namespace nunatak::test {

namespace {

TEST(Copies, TheLoserOfARaceForAFolderLeavesTheWinnersFiles) {
  for (const int version : {2, 3}) {
    for (const bool has_deletes : {false, true}) {
      for (const char* moment : {"create", "close"}) {
        const Lake lake("id long", "", write_mode(version, "merge-on-read"));
        lake.append({{1}, {2}});
        if (has_deletes) lake.delete_where("id = 2");
        const Catalog rival = lake.observer();
        before_next(*lake.faults, moment,
                    [&] { copy_table(rival.table("db.t"), rival, "db.winner", "/copy"); });
        EXPECT_ERROR(kAlreadyExists, "/copy/",
                     copy_table(lake.table(), lake.catalog, "db.loser", "/copy"));
        const Table winner = lake.observer().table("db.winner");
        EXPECT_TRUE(check_table(winner, true).is_whole());
        EXPECT_EQ(show(winner.scan()), has_deletes ? "1" : "1 2");
      }
    }
  }
}

}  // namespace

}  // namespace nunatak::test
