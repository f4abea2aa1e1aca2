// Faults that other implementations of Iceberg have shipped.
#include "kernel/types/reserved_fields.h"
#include "lake/lake.h"

namespace nunatak::test {
namespace {

// A real file whose true metrics `distort` changes.
void add_distorted(const Lake& lake, const Records& rows,
                   const std::function<void(DataFile&)>& distort) {
  DataFile file = lake.write_file(lake.table().schema().fields, rows);
  file.metrics = data_file(*lake.metadata(), file.path, rows).metrics;
  distort(file);
  lake.commit({.added = {file}});
}

void edit_metadata(const Lake& lake, const std::function<void(std::string&)>& edit) {
  const std::string path = lake.table().metadata_location();
  std::string json = lake.bytes_of_file(path);
  edit(json);
  lake.bare_io->write_file("/edited.metadata.json", json);
  lake.catalog.drop_table("db.t");
  lake.catalog.register_table("db.t", "/edited.metadata.json");
}

TEST(KnownFaults, AnAbsentNullCountIsNotZero) {
  const Lake lake("a int, q int");
  add_distorted(lake, {{1, 10}, {2, 20}, {3, kNull}},
                [](DataFile& file) { file.metrics[1].nulls.reset(); });
  EXPECT_EQ(lake.rows("q IS NULL"), "3,null");
  lake.delete_where("q >= 10");
  EXPECT_EQ(lake.rows(), "3,null");
}

TEST(KnownFaults, TransformsRoundDownBefore1970) {
  for (const auto& [transform, partition] :
       {std::pair{"year", -1}, {"month", -2}, {"day", -32}, {"hour", -746}}) {
    SCOPED_TRACE(transform);
    const Lake lake("ts timestamp", str("{}(ts)", transform));
    lake.append(
        {{value_of("timestamp", "1969-11-30 22:30:00")}, {value_of("timestamp", "2021-03-01")}});
    EXPECT_EQ(lake.rows("ts = '1969-11-30 22:30:00'"), "1969-11-30T22:30:00");
    EXPECT_TRUE(
        same_rows(read(lake.scan("ts < '1970-01-01'", {"_partition"})), {{Value(Row{partition})}}));
  }
}

TEST(KnownFaults, APrefixLongerThanATruncationPrunesNoPartition) {
  const Lake lake("s string", "truncate(3, s)");
  lake.append({{"gla"}, {"glade"}, {"glacier"}});
  EXPECT_EQ(lake.rows("s NOT LIKE 'glac%'"), "gla glade");
}

TEST(KnownFaults, BoundsKeepTheirMeaningAfterPromotion) {
  const Lake lake("n int, f float");
  lake.append({{-4, 1.5}});
  lake.evolve({WidenColumn{"n", TypeId::kLong}, WidenColumn{"f", TypeId::kDouble}});
  lake.append({{6'000'000'000, 2.5}});
  EXPECT_EQ(lake.rows("n < 0"), "-4,1.5");
  EXPECT_EQ(lake.rows("f = 1.5"), "-4,1.5");
  EXPECT_EQ(lake.rows("n > 5000000000"), "6000000000,2.5");
  lake.delete_where("n < 0");
  EXPECT_EQ(lake.rows(), "6000000000,2.5");
}

TEST(KnownFaults, DecimalsAreHashedInTheirFewestBytes) {
  const Lake lake("d decimal(9, 2)", "bucket(16, d)");
  lake.append({{Int128{-1}}, {Int128{-128}}, {Int128{128}}, {Int128{-32768}}});
  for (const std::string text : {"-0.01", "-1.28", "1.28", "-327.68"}) {
    EXPECT_EQ(lake.rows("d = " + text), text);
  }
  EXPECT_TRUE(same_rows(read(lake.scan("d = -1.28", {"_partition"})), {{Value(Row{13})}}));
}

TEST(KnownFaults, UuidsAreFoundWhateverOrderTheirBoundsHave) {
  const auto text = [](std::string_view start) {
    return str("{}000000-0000-4000-8000-000000000001", start);
  };
  const Records rows{{value_of("uuid", text("10"))},
                     {value_of("uuid", text("70"))},
                     {value_of("uuid", text("f0"))}};
  for (const std::string layout : {"", "bucket(8, u)", "signed"}) {
    const Lake lake("u uuid", layout == "signed" ? "" : layout);
    if (layout != "signed") {
      lake.append(rows);
    } else {
      add_distorted(lake, rows, [&](DataFile& file) {
        file.metrics[0].lower = rows[2][0].bytes();
        file.metrics[0].upper = rows[1][0].bytes();
      });
    }
    for (const std::string_view start : {"10", "70", "f0"}) {
      EXPECT_EQ(lake.rows(str("u = '{}'", text(start))), text(start)) << layout;
    }
  }
}

TEST(KnownFaults, ANullKeyDeletesOnlyNulls) {
  const Lake lake("id int, tag string");
  lake.append({{1, "x"}, {2, kNull}, {3, "y"}, {4, ""}});
  lake.delete_keys({"tag"}, {{"x"}});
  EXPECT_EQ(lake.rows(), "2,null 3,y 4,");
  lake.delete_keys({"tag"}, {{kNull}});
  EXPECT_EQ(lake.rows(), "3,y 4,");
}

TEST(KnownFaults, ADroppedKeyStillDeletes) {
  const Lake lake("code int, label string");
  lake.append({{10, "p"}, {20, "q"}});
  lake.delete_keys({"code"}, {{10}});
  lake.evolve({DropColumn{"code"}});
  EXPECT_EQ(lake.rows(), "q");
}

TEST(KnownFaults, ACompactionRevivesNoRow) {
  for (const bool by_key : {true, false}) {
    const Lake lake("id int", "", write_mode(2, "merge-on-read"));
    lake.append({{1}, {2}, {3}});
    const Table planned = lake.append({{4}, {5}, {6}});
    const FileChange compaction{
        .read = lake.metadata(),
        .added = {lake.write_file(planned.schema().fields, {{1}, {2}, {3}, {4}, {5}, {6}})},
        .removed = lake.entries(),
        .guard = {{ConflictRule::kFileRemoved, ConflictRule::kDeleteLost}},
        .is_compaction = true,
        .data_sequence_number = planned.current_snapshot()->sequence_number};
    by_key ? lake.delete_keys({"id"}, {{5}}) : lake.delete_where("id = 5");
    lake.append({{7}});

    EXPECT_EQ(static_cast<bool>(fails(kConflict, "", [&] { lake.commit(compaction); })), !by_key);
    EXPECT_EQ(lake.files().size(), by_key ? 2 : 3);
    EXPECT_EQ(lake.rows(), "1 2 3 4 6 7");
    const Scan changes = lake.table().changes(
        {{.columns = {"id", "_change_type"}, .since_snapshot_id = planned.current_snapshot()->id}});
    Records found = read(changes);
    for (Row& row : found) row.resize(2);
    EXPECT_TRUE(same_rows(found, {{5, "DELETE"}, {7, "INSERT"}}));
  }
}

TEST(KnownFaults, ACountIsNotASubtraction) {
  const Lake lake("id long, g int");
  lake.append(numbered(10, [](int64_t id) { return Row{id < 4 ? 1 : 0}; }));
  lake.delete_keys({"g"}, {{1}});
  for (int i = 0; i < 2; ++i) {
    DataFile deletes = lake.write_file(reserved::position_delete(), {{lake.files().at(0).path, 9}});
    deletes.content = Content::kPositionDeletes;
    lake.commit({.added = {deletes}});
  }
  EXPECT_EQ(lake.scan().count(), 5);
}

TEST(KnownFaults, PositionsCountFromTheStartOfTheFile) {
  for (const int version : {2, 3}) {
    for (const std::string format : {"parquet", "orc"}) {
      const Lake lake("id long", "", write_mode(version, "merge-on-read", format));
      lake.change([&](Transaction& tx) {
        tx.set_properties({{"write.parquet.row-group-size-bytes", "8000"},
                           {"write.orc.compression-codec", "none"},
                           {"write.orc.stripe-size-bytes", "1"}});
        tx.append(lake.stream(numbered(3000)));
      });
      ASSERT_GE(lake.files().at(0).split_offsets.size(), 3);
      lake.delete_where("id = 2500");
      Records expected = numbered(3000);
      expected.erase(expected.begin() + 2500);
      EXPECT_TRUE(same_rows(read(lake.scan()), expected));
      EXPECT_TRUE(
          same_rows(read(lake.scan("id >= 2100")), {expected.begin() + 2100, expected.end()}));
    }
  }
}

TEST(KnownFaults, AColumnThatNoSchemaHasIsIgnored) {
  for (const std::string& format : kFormats) {
    const Lake lake("id int, v int");
    Fields fields = lake.table().schema().fields;
    fields.push_back({77, "extra", TypeId::kString});
    DataFile file = lake.write_file(fields, {{1, 2, "x"}}, format);
    file.metrics = {{77, 1, 1, 0, {}, "x", "x"}};
    lake.commit({.added = {file}});
    EXPECT_EQ(lake.rows("id > 0"), "1,2");
    EXPECT_EQ(read(lake.table().inspect("files")).size(), 1);
  }
}

TEST(KnownFaults, ReplacingAPartitionMindsOlderSpecs) {
  const Lake lake("shop string, city string, n int", "shop");
  lake.append({{"s1", "oslo", 1}, {"s1", "rome", 2}});
  lake.change([](Transaction& tx) { tx.set_partitioning("shop, city"); });
  lake.change([&](Transaction& tx) { tx.overwrite_partitions(lake.stream({{"s1", "oslo", 9}})); });
  EXPECT_EQ(show(lake.scan("true", {"n"})), "2 9");
}

TEST(KnownFaults, SummariesMayLackAnOperation) {
  const Lake lake("id int");
  lake.append({{1}});
  lake.append({{2}});
  edit_metadata(lake, [](std::string& json) {
    for (int i = 0; i < 2; ++i) json.replace(json.find("\"operation\""), 11, "\"vendor\"");
  });
  EXPECT_EQ(lake.rows(), "1 2");
  EXPECT_EQ(read(lake.table().inspect("snapshots")).size(), 2);
  lake.append({{3}});
  EXPECT_EQ(lake.rows(), "1 2 3");
}

TEST(KnownFaults, ARetryBuildsOnTheWinner) {
  for (const std::string merge_at : {"100", "2"}) {
    const Lake lake("id int", "", {{"commit.manifest.min-count-to-merge", merge_at}});
    Transaction late = lake.append({{0}}).begin();
    late.append(lake.stream({{2}}));
    const Snapshot winner = lake.append({{1}}).current_snapshot().value();
    const Snapshot retried = late.commit().current_snapshot().value();

    EXPECT_EQ(retried.parent_id, winner.id);
    EXPECT_GT(retried.sequence_number, winner.sequence_number);
    EXPECT_EQ(show(lake.observer().table("db.t").scan()), "0 1 2");
  }
}

TEST(KnownFaults, ALostAnswerDeletesNothingAndRepeatsNothing) {
  for (const std::string name : {"db.t", "db.new"}) {
    const Lake lake("id int");
    Transaction tx = name == "db.t" ? lake.table().begin()
                                    : lake.catalog.begin_create(name, {Schema::parse("id int")});
    tx.append(lake.stream({{1}}));
    lake.faults->hook = [](const Call& call) {
      return call.method == "swap" ? Fault::kDoneButFailed : Fault::kNone;
    };
    EXPECT_EQ(show(tx.commit().scan()), "1");
    EXPECT_EQ(show(lake.observer().table(name).scan()), "1");
  }
}

}  // namespace
}  // namespace nunatak::test
