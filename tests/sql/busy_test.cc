// Statements and transactions beside other writers.

#include "lake/lake.h"
#include "nunatak/sql.h"
#include "support/races.h"

namespace nunatak::test {
namespace {

struct Rivals : Lake {
  explicit Rivals(Properties properties = {}) : Lake("id long, v long", "", std::move(properties)) {
    append({{1, 0}});
    append({{2, 0}});
  }

  // The rival's script commits just before the statement would.
  SqlResult overtaken(const std::string& statement, const std::string& script) {
    before_next(*faults, "swap", [&] { rival.run_script(script); });
    return session.execute(statement);
  }

  SqlSession session{catalog};
  SqlSession rival{observer()};
};

TEST(BusySql, AStatementIsRunAgainAndCountsItsLastRun) {
  Rivals lake;
  const SqlResult result = lake.overtaken(
      "UPDATE db.t SET v = v + 1", "UPDATE db.t SET v = v + 10; INSERT INTO db.t VALUES (3, 0)");
  EXPECT_EQ(result.rows_updated, 3);
  EXPECT_EQ(lake.rows(), "1,11 2,11 3,1");
}

TEST(BusySql, OtherTablesAreReadAsTheyWereTheFirstTime) {
  Rivals lake;
  lake.session.execute("CREATE TABLE db.s AS SELECT 1 AS id, 5 AS v");
  lake.overtaken(
      "MERGE INTO db.t USING db.s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = t.v + s.v",
      "UPDATE db.t SET v = 10; DELETE FROM db.s");
  EXPECT_EQ(lake.rows(), "1,15 2,10");
}

TEST(BusySql, WhatAnInsertReadOfItsTableIsChecked) {
  const std::string next = "INSERT INTO db.t SELECT max(id) + 1, 0 FROM db.t";
  Rivals lake;
  lake.overtaken(next, next);
  EXPECT_EQ(lake.rows("id > 2"), "3,0 4,0");

  Rivals lax(Properties{{"write.merge.isolation-level", "snapshot"}});
  lax.overtaken(next, next);
  EXPECT_EQ(lax.rows("id > 2"), "3,0 3,0");
}

TEST(BusySql, ATableThatReplacesItselfLosesNoCommit) {
  Rivals lake;
  lake.overtaken("CREATE OR REPLACE TABLE db.t AS FROM db.t WHERE id > 1",
                 "INSERT INTO db.t VALUES (3, 0)");
  EXPECT_EQ(lake.rows(), "2,0 3,0");
}

TEST(BusySql, AMergeReliesOnTheRowsThatItLeft) {
  Rivals lake;
  lake.overtaken(
      "MERGE INTO db.t USING (VALUES (1, 7), (3, 7)) s(id, v) ON t.id = s.id "
      "WHEN NOT MATCHED THEN INSERT *",
      "DELETE FROM db.t");
  EXPECT_EQ(lake.rows(), "1,7 3,7");
}

TEST(BusySql, WriteSkewIsAConflict) {
  for (const std::string mode : {"copy-on-write", "merge-on-read"}) {
    Rivals lake(write_mode(3, mode));
    const auto leave = [](int id) {
      return str(
          "UPDATE db.t SET v = 1 WHERE id = {} AND (SELECT count(*) FROM db.t WHERE v = 0) > 1",
          id);
    };
    lake.session.run_script("BEGIN; " + leave(1));
    lake.rival.execute(leave(2));
    EXPECT_ERROR(kConflict, "conflict", lake.session.execute("COMMIT"));
    EXPECT_FALSE(lake.session.in_transaction());
    EXPECT_EQ(lake.rows(), "1,0 2,1");
  }
}

TEST(BusySql, ATransactionConflictsOnlyOverRowsThatItRead) {
  for (const int changed : {1, 2}) {
    Rivals lake;
    lake.session.run_script(
        "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true')); "
        "BEGIN; SELECT v FROM db.t WHERE id = 1; INSERT INTO db.t VALUES (3, 0)");
    lake.rival.execute(str("UPDATE db.t SET v = 1 WHERE id = {}", changed));
    EXPECT_EQ(static_cast<bool>(fails(kConflict, "", [&] { lake.session.execute("COMMIT"); })),
              changed == 1);
  }
}

TEST(BusySql, AChangeOfColumnsIsRunAgain) {
  Rivals lake;
  lake.overtaken("ALTER TABLE db.t ADD COLUMNS (a INT)", "ALTER TABLE db.t ADD COLUMNS (b INT)");
  EXPECT_EQ(lake.table().schema().fields.back().name, "a");
  EXPECT_EQ(lake.table().schema().fields.size(), 4);
}

}  // namespace
}  // namespace nunatak::test
