// What script files cannot say: parameters, cancelling, faults and other engines' views.

#include "kernel/types/values.h"
#include "lake/lake.h"
#include "nunatak/kernel.h"
#include "nunatak/sql.h"
#include "rows/arrow/cells.h"
#include "rows/table/impl.h"
#include "support/scratch_folder.h"

namespace nunatak::test {
namespace {

Records records_of(SqlResult result) {
  Records all;
  for (const Rows rows = import_stream(std::move(result.rows)); const Batch batch = rows.next();) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      Row& values = all.emplace_back();
      for (const ArrayPtr& column : batch->columns()) values.push_back(value_at(*column, row));
    }
  }
  return all;
}

TEST(SqlAggregates, DoNotTakeALooseBoundForAValue) {
  const Lake lake("id long");
  lake.append({{5}, {6}});
  DataFile file = lake.write_file(lake.table().schema().fields, {{3}, {8}});
  file.metrics = {{.field_id = 1,
                   .values = 2,
                   .nulls = 0,
                   .lower = encode_bound(TypeId::kLong, 0),
                   .upper = encode_bound(TypeId::kLong, 100)}};
  kernel::commit(lake.table(), {.added = {file}});
  SqlSession session(lake.catalog);
  EXPECT_TRUE(same_rows(records_of(session.execute("SELECT min(id), max(id), count(id) FROM db.t")),
                        {{3, 8, 4}}));
  EXPECT_TRUE(same_rows(records_of(session.execute("SELECT id FROM db.t ORDER BY id LIMIT 2")),
                        {{3}, {5}}));
}

TEST(SqlParameters, StayValues) {
  const Lake lake("id long, text string, day date");
  SqlSession session(lake.catalog);
  const std::string hostile("'); DROP TABLE db.t; -- \\ \0 ? $1", 32);
  EXPECT_EQ(session
                .execute("INSERT INTO db.t VALUES (?, ?, ?), (?, '?', NULL)",
                         {1, hostile, "1970-01-03", INT64_MIN})
                .rows_inserted,
            2);
  EXPECT_TRUE(same_rows(read(lake.scan()), {{1, hostile, 2}, {INT64_MIN, "?", kNull}}));
  EXPECT_TRUE(
      same_rows(records_of(session.execute("SELECT id FROM db.t WHERE text = $2 AND day > $1",
                                           {"1970-01-01", hostile})),
                {{1}}));
  EXPECT_EQ(session.execute("DELETE FROM db.t WHERE text = ?", {"' OR ''='"}).rows_deleted, 0);
  EXPECT_EQ(session.execute("DELETE FROM db.t WHERE text = ?", {hostile}).rows_deleted, 1);
}

TEST(SqlParameters, AreRefusedInSettings) {
  const Lake lake("id long");
  EXPECT_THROW(SqlSession(lake.catalog).execute("SET spark.wap.branch = ?", {"audit"}), Error);
}

TEST(SqlText, PastedSpacesPartWords) {
  const Lake lake("id long, old boolean");
  SqlSession session(lake.catalog);
  for (const char* space : {"\u00A0", "\u200B", "\u2028", "\u3000", "\uFEFF"}) {
    lake.append({{1, true}, {2, false}});
    EXPECT_EQ(session.execute(str("DELETE{0}FROM db.t WHERE{0}old", space)).rows_deleted, 1);
  }
  EXPECT_ERROR(kInvalidArgument, "needs a space",
               session.execute("DELETE FROM db.t WHERE\u00ADold"));
}

TEST(SqlParameters, KeepTheirOrderThoughClausesMove) {
  const Lake lake("id long, n long");
  const int64_t first = lake.append({{1, 0}, {2, 0}}).current_snapshot().value().id;
  SqlSession session(lake.catalog);
  session.execute(
      "MERGE INTO db.t USING (VALUES (?), (?)) s(id) ON t.id = s.id "
      "WHEN NOT MATCHED THEN INSERT VALUES (id, ?) WHEN MATCHED AND n = ? THEN UPDATE SET n = ?",
      {2, 3, 30, 0, 20});
  EXPECT_EQ(lake.rows(), "1,0 2,20 3,30");
  EXPECT_TRUE(same_rows(records_of(session.execute(
                            "SELECT n + ? FROM db.t VERSION AS OF ? WHERE id = ?", {5, first, 2})),
                        {{5}}));
  session.execute("CALL system.rollback_to_snapshot(?, snapshot_id => ?)", {"db.t", first});
  EXPECT_EQ(lake.rows(), "1,0 2,0");
}

TEST(SqlParameters, TakeEveryType) {
  const Lake lake(
      "d decimal(9, 2), u uuid, b binary, at timestamptz, t time, f float, l list<int>");
  const Row row{value_of("decimal(9, 2)", "-1.25"),
                std::string(16, '\xF0'),
                std::string("\0\xFF", 2),
                -1,
                5,
                0.5,
                Value(Value::List{1, kNull})};
  std::vector<Literal> values;
  const Table table = lake.table();
  for (const Field& field : table.schema().fields)
    values.emplace_back(field.type, row[values.size()]);
  SqlSession(lake.catalog).execute("INSERT INTO db.t VALUES (?, ?, ?, ?, ?, ?, ?)", values);
  EXPECT_TRUE(same_rows(read(lake.scan()), {row}));
}

TEST(SqlSession, RefusesBeforeItActs) {
  const Lake lake("id long");
  SqlSession session(lake.catalog);
  EXPECT_ERROR(kInvalidArgument, "takes 2 parameters, but was given 1",
               session.execute("INSERT INTO db.t VALUES (?), (?)", {1}));
  EXPECT_ERROR(kInvalidArgument, "takes 0 parameters",
               session.execute("INSERT INTO db.t VALUES (1)", {1}));
  EXPECT_ERROR(kInvalidArgument, "only one statement",
               session.execute("INSERT INTO db.t VALUES (1); SELECT 1"));
  EXPECT_ERROR(kInvalidArgument, "NUL",
               session.execute(std::string("INSERT INTO db.t SELECT 1 \0 WHERE false", 39)));
  EXPECT_ERROR(kInvalidArgument, "limit", session.execute("SELECT " + repeated("(", 1'000'000)));
  EXPECT_EQ(lake.rows(), "");
}

TEST(SqlSession, AScriptStopsAtItsFirstError) {
  const Lake lake("id long");
  EXPECT_ERROR(kInvalidArgument, "line 3, column 10: Referenced column \"nope\"",
               SqlSession(lake.catalog)
                   .run_script("INSERT INTO db.t VALUES (1);\nSELECT 'é', id,\n    'é', nope FROM "
                               "db.t;\nINSERT INTO db.t VALUES (2); 'open"));
  EXPECT_EQ(lake.rows(), "1");
}

TEST(SqlSession, RowsOutliveIt) {
  const Lake lake("id long");
  lake.append(numbered(100'000));
  SqlResult result = SqlSession(lake.catalog).execute("SELECT id FROM db.t");
  const Records rows = records_of(std::move(result));
  EXPECT_TRUE(rows == numbered(100'000));
}

TEST(SqlSession, CanBeCancelled) {
  const ScratchFolder folder;
  std::atomic<int> asks_left = INT32_MAX;
  SqlSession session(
      connect({.warehouse = folder.path, .interrupted = [&] { return --asks_left < 0; }}));
  asks_left = 5;
  EXPECT_ERROR(
      kCancelled, "",
      records_of(session.execute("SELECT count(*) FROM range(1e15::BIGINT) WHERE range % 7 = 9")));
  asks_left = INT32_MAX;
  EXPECT_TRUE(same_rows(records_of(session.execute("SELECT 1")), {{1}}));
}

TEST(SqlSession, ADamagedFileKeepsItsError) {
  const Lake lake("id long");
  lake.append(numbered(10));
  const std::string path = lake.files()[0].path;
  lake.replace_file(path, "PAR1");
  EXPECT_ERROR(kCorrupt, path,
               records_of(SqlSession(lake.catalog).execute("SELECT sum(id) FROM db.t")));
}

// DuckDB takes each batch in pieces, so offsets into nested columns matter.
TEST(SqlSession, NestedValuesSurviveAnUpdate) {
  const Lake lake(
      "id long, s struct<l: list<struct<a: string, m: map<int, boolean>>>, u: uuid>, ns "
      "timestamptz_ns, f fixed(2), n unknown",
      "", write_mode(3, "merge-on-read"));
  const auto list = [](Value::List items) { return Value(std::move(items)); };
  Records rows = numbered(5000, [&](int64_t i) -> Row {
    Value::List items;
    for (int64_t k = 0; k < i % 4; ++k) {
      items.push_back((i + k) % 5 == 0 ? kNull
                                       : list({std::to_string(i * k),
                                               i % 3 == 0 ? kNull : list({k, i % 2 == 0})}));
    }
    return {i % 7 == 0
                ? kNull
                : list({i % 11 == 0 ? kNull : list(items), std::string(16, static_cast<char>(i))}),
            i * 1'000'000'007, "ab", kNull};
  });
  lake.append(rows);
  lake.delete_where("id IN (0, 2049)");
  SqlSession(lake.catalog).execute("UPDATE db.t SET id = -id WHERE id % 2 = 1 OR id > 4000");
  std::erase_if(rows, [](const Row& row) { return row[0] == 0 || row[0] == 2049; });
  for (Row& row : rows) {
    if (const int64_t id = row[0].integer(); id % 2 == 1 || id > 4000) row[0] = -id;
  }
  EXPECT_TRUE(same_rows(read(lake.scan()), rows));
}

TEST(SqlTransaction, TwoTablesChangeTogetherWhateverFails) {
  for (const Fault fault : {Fault::kFail, Fault::kDoneButFailed, Fault::kPowerLoss}) {
    bool struck = true;
    for (int64_t call = 1; struck; ++call) {
      const Lake lake("id long");
      lake.append({{1}});
      SqlSession session(lake.catalog);
      session.run_script("BEGIN; CREATE TABLE db.u AS FROM db.t; DELETE FROM db.t");
      lake.faults->arm(call, fault);
      std::optional<ErrorCode> code;
      try {
        session.execute("COMMIT");
      } catch (const Error& error) {
        code = error.code();
      }
      struck = lake.faults->has_struck();
      const Catalog after = lake.observer();
      const bool landed = after.has_table("db.u");
      EXPECT_EQ(show(after.table("db.t").scan()), landed ? "" : "1");
      if (landed) EXPECT_EQ(show(after.table("db.u").scan()), "1");
      if (code != kCommitUnknown) EXPECT_EQ(landed, !code) << call;
      EXPECT_FALSE(session.in_transaction());
    }
  }
}

class ForeignView : public testing::Test {
 protected:
  ForeignView() { session_.run_script("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 7 AS n"); }

  Records read_view(const std::string& dialect, const std::string& text) {
    const TableName name{{"db"}, str("v{}", ++count_), true};
    Schema schema = Schema::parse("n long");
    schema.fields[0].id = 1;
    const ViewVersion version{
        .texts = {{dialect, text}}, .default_catalog = "theirs", .default_namespace = {"db"}};
    catalog_.impl().backend->commit_view(
        name, "", with_version({.uuid = "u", .location = folder_.path}, version, schema));
    return records_of(session_.execute("FROM " + name.to_string()));
  }

  ScratchFolder folder_;
  Catalog catalog_ = connect({.warehouse = folder_.path});
  SqlSession session_{catalog_};
  int count_ = 0;
};

TEST_F(ForeignView, RunsWhereItMeansTheSame) {
  EXPECT_TRUE(same_rows(read_view("spark", "SELECT max(`n`) + 1 AS n FROM t"), {{8}}));
  EXPECT_TRUE(same_rows(
      read_view("spark", "SELECT n % 4 AS n FROM t ORDER BY abs(n) NULLS LAST LIMIT 1"), {{3}}));
  EXPECT_TRUE(same_rows(read_view("spark", "SELECT array(1, 2)[1] AS n"), {{2}}));
  EXPECT_TRUE(same_rows(read_view("spark", "SELECT cast(n * 1.5 AS int) AS n FROM t"), {{10}}));
  EXPECT_TRUE(same_rows(read_view("trino", "SELECT \"n\" FROM db.t WHERE n IN (7)"), {{7}}));
}

TEST_F(ForeignView, IsRefusedWhereItMayNot) {
  EXPECT_ERROR(kUnsupported, "'trino' cannot be run: '/'",
               read_view("trino", "SELECT n / 2 AS n FROM t"));
  EXPECT_ERROR(kUnsupported, "no function xpath", read_view("spark", "SELECT xpath('', '') AS n"));
  for (const std::string value : {"n % 0", "cast(n AS decimal)", "ltrim('x', 'y')"}) {
    EXPECT_ERROR(kUnsupported, "cannot be run",
                 read_view("trino", "SELECT " + value + " AS n FROM t"));
  }
  for (const std::string query :
       {"cast('2024-01-01 1:2' AS timestamp) AS n", "cast(n || '' AS date) AS n", "n / 3.0 AS n",
        "avg(n * 1.5) AS n", "trim('x', 'xax') AS n", "cast('abc' AS varchar(2)) AS n",
        "cast(n * 1.5 AS int) AS n"}) {
    EXPECT_ERROR(kUnsupported, "may mean", read_view("trino", "SELECT " + query + " FROM t"));
  }
  EXPECT_ERROR(kUnsupported, "dialect is unknown", read_view("hive", "SELECT 1 AS n"));
  EXPECT_ERROR(kInvalidArgument, "in the dialect 'spark'", read_view("spark", "SELECT m FROM t"));
}

TEST_F(ForeignView, IsNotReplacedByAccident) {
  read_view("spark", "SELECT n FROM t");
  EXPECT_ERROR(kInvalidArgument, "replace.drop-dialect.allowed",
               session_.execute("CREATE OR REPLACE VIEW db.v1 AS SELECT 1 AS n"));
  session_.execute(
      "CREATE OR REPLACE VIEW db.v1 TBLPROPERTIES ('replace.drop-dialect.allowed' = true) AS "
      "SELECT 1 AS n");
  EXPECT_TRUE(same_rows(records_of(session_.execute("FROM db.v1")), {{1}}));
}

TEST(ViewVersions, AreReusedAndForgotten) {
  ViewMetadata view{
      .uuid = "u", .location = "l", .properties = {{"version.history.num-entries", "2"}}};
  for (const char* text : {"a", "b", "a", "c"}) {
    view = parse_view(to_json(with_version(view, {.texts = {{"nunatak", text}}}, {})));
  }
  ASSERT_EQ(view.versions.size(), 2);
  EXPECT_EQ(view.versions[0].id, 2);
  EXPECT_EQ(view.current_version_id, 3);
  EXPECT_EQ(view.log.size(), 1);
}

}  // namespace
}  // namespace nunatak::test
