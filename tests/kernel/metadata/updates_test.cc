// Applying updates, and the updates that changes of a table's definition become.
#include "kernel/metadata/evolution.h"
#include "support/expectations.h"

namespace nunatak::test {
namespace {

using enum TypeId;

TableMetadata after(const TableMetadata& table, const Updates& updates, int64_t now_ms = 100) {
  return apply_updates(table, "", updates, now_ms);
}

TableMetadata new_table(int version, std::string partition_by = "") {
  const TableDefinition definition{
      .schema = Schema::parse("id int not null, day date, s struct<a: int, b: string>, "
                              "m map<string, struct<x: float>>"),
      .partition_by = std::move(partition_by),
      .location = "/t",
      .properties = {{"format-version", std::to_string(version)}}};
  return after({}, define_table({}, definition, "uuid"));
}

TableMetadata evolved(const TableMetadata& table, const std::vector<SchemaChange>& changes) {
  return after(table, evolve_schema(table, changes, false));
}

Updates partitioning(const TableMetadata& table, std::string_view terms) {
  return {update::AddSpec{parse_spec(table, table.schema(), terms)}, update::SetDefaultSpec{}};
}

Updates new_head(int64_t id, int64_t sequence_number, int64_t timestamp_ms = 100) {
  const Snapshot snapshot{
      .id = id, .sequence_number = sequence_number, .timestamp_ms = timestamp_ms};
  return {update::AddSnapshot{std::make_shared<Snapshot>(snapshot)},
          update::SetRef{kMainBranch, {id}}};
}

int id_of(const TableMetadata& table, const std::string& column) {
  return resolve_name(table.schema().fields, column).back()->id;
}

TEST(Apply, LogsOnlyWhereMainEndsUpAndNeverStepsBackInTime) {
  Updates both = new_head(1, 1, 200);
  for (Update& each : new_head(2, 2, 300)) both.push_back(std::move(each));
  const TableMetadata first = after(new_table(2), both);
  ASSERT_EQ(first.snapshot_log.size(), 1);
  EXPECT_EQ(first.snapshot_log[0].snapshot_id, 2);
  EXPECT_EQ(first.last_updated_ms, 300);

  const TableMetadata slow_clock = after(first, {update::SetRef{kMainBranch, {1}}}, 50);
  EXPECT_EQ(slow_clock.snapshot_log.back().timestamp_ms, 300);
  EXPECT_EQ(slow_clock.snapshot_as_of(300).id, 1);
  EXPECT_ERROR(kNotFound, "history starts", slow_clock.snapshot_as_of(299));
}

TEST(Apply, TrimsTheLogOfMetadataFiles) {
  TableMetadata table =
      after(new_table(2), {update::SetProperties{{{"write.metadata.previous-versions-max", "2"}}}});
  for (const char* file : {"a", "b", "c"}) table = apply_updates(table, file, {}, 100);
  ASSERT_EQ(table.metadata_log.size(), 2);
  EXPECT_EQ(table.metadata_log[0].file + table.metadata_log[1].file, "bc");
}

TEST(Apply, RefusesWhatWouldLeaveAnUnsoundTable) {
  const TableMetadata table = after(new_table(2), new_head(1, 1));
  const std::vector<std::pair<Update, std::string_view>> cases{
      {update::UpgradeFormatVersion{1}, "cannot go back"},
      {new_head(1, 2)[0], "already has snapshot 1"},
      {update::SetRef{kMainBranch, {1, true}}, "main cannot be a tag"},
      {update::SetRef{"t", {1, true, {.min_snapshots_to_keep = 2}}}, "a tag"},
      {update::SetRef{"b", {1, false, {.max_ref_age_ms = 0}}}, "above 0"},
      {update::SetProperties{{{"uuid", "x"}}}, "reserved"},
      {update::SetProperties{{{"write.target-file-size-bytes", "big"}}}, "file-size-bytes"},
      {update::SetProperties{{{"write.delete.mode", "lazy"}}}, "copy-on-write"}};
  for (const auto& [change, mention] : cases) {
    EXPECT_ERROR(kInvalidArgument, mention, after(table, {change}));
  }
  const Snapshot stale{.id = 2, .parent_id = 1, .sequence_number = 1};
  EXPECT_ERROR(kConflict, "sequence number",
               after(table, {update::AddSnapshot{std::make_shared<Snapshot>(stale)}}));
  EXPECT_ERROR(kNotFound, "snapshot 9", after(table, {update::SetRef{"b", {9}}}));
  EXPECT_ERROR(kUnsupported, "version 4", after(table, {update::UpgradeFormatVersion{4}}));
}

TEST(Requirements, BreakOnlyWhenWhatTheUpdatesReplaceHasChanged) {
  const TableMetadata base = new_table(2);
  const std::vector<std::pair<Updates, std::string_view>> kinds{
      {new_head(1, 1), "moved to snapshot 1"},
      {evolve_schema(base, {RenameColumn{"id", "key"}}, false), "the schema changed"},
      {{update::AddSortOrder{parse_sort_order(base.schema(), "day")},
        update::SetDefaultSortOrder{}},
       "the sort order changed"}};
  for (const auto& [ours, mention] : kinds) {
    for (const auto& theirs : kinds) {
      const std::string unmet =
          unmet_requirement(after(base, theirs.first), requirements_for(base, ours));
      EXPECT_TRUE(&ours == &theirs.first ? unmet.ends_with(mention) : unmet.empty()) << unmet;
    }
  }
  const auto any_change = requirements_for(base, {});
  EXPECT_NE(unmet_requirement(after(base, {update::AssignUuid{"other"}}), any_change), "");
  EXPECT_NE(unmet_requirement(base, requirements_for({}, {})), "");
}

TEST(SchemaEvolution, KeepsIdsAndNeverHandsOneOutTwice) {
  const TableMetadata base = new_table(2);
  const TableMetadata table =
      evolved(evolved(base, {DropColumn{"m"}, RenameColumn{"s.b", "c"}, MoveColumn{"s"}}),
              {AddColumn{"m", Type::parse("list<int>")}, WidenColumn{"s.a", kLong}});
  EXPECT_EQ(names_of(table.schema().fields), (std::vector<std::string>{"s", "id", "day", "m"}));
  EXPECT_EQ(id_of(table, "s.c"), id_of(base, "s.b"));
  EXPECT_EQ(id_of(table, "m"), base.last_column_id + 1);
  EXPECT_EQ(table.last_column_id, base.last_column_id + 2);
  EXPECT_EQ(table.find_in_any_schema(id_of(base, "m")).back()->type.id, kMap);
}

TEST(SchemaEvolution, GoingBackToAnEarlierSchemaReusesItsId) {
  const TableMetadata there = evolved(new_table(2), {RenameColumn{"id", "key"}});
  EXPECT_EQ(there.current_schema_id, 1);
  EXPECT_EQ(evolved(there, {RenameColumn{"key", "id"}}).current_schema_id, 0);
}

TEST(SchemaEvolution, RefusesWhatOldFilesCouldNotFollow) {
  const TableMetadata table = new_table(3, "day");
  const std::vector<std::pair<SchemaChange, std::string_view>> cases{
      {WidenColumn{"id", kString}, "from int to string"},
      {WidenColumn{"day", kTimestamp}, "must stay a date"},
      {DropColumn{"day"}, "partitioning"},
      {WidenColumn{"m.key", kBinary}, "key"},
      {AddColumn{.name = "n", .type = kInt, .required = true}, "no default"},
      {AddColumn{"id", kInt}, "id"},
      {SetColumnRequired{"s.a"}, "may hold nulls"},
      {SetIdentifierFields{{"day"}}, "day"},
      {MoveColumn{"s.a", "id"}, "own struct"}};
  for (const auto& [change, mention] : cases) {
    EXPECT_ERROR(kInvalidArgument, mention, evolved(table, {change}));
  }
  const AddColumn with_default{.name = "n", .type = kInt, .default_value = 1};
  EXPECT_ERROR(kInvalidArgument, "format-version 3", evolved(new_table(2), {with_default}));
}

TEST(SchemaEvolution, UnionByNameAddsWidensAndRelaxes) {
  const TableMetadata table = evolved(
      new_table(2), {UnionByName{Schema::parse("ID long, s struct<z: date>, n int not null")}});
  EXPECT_EQ(Type::struct_of(table.schema().fields).to_string(),
            Type::parse("struct<id: long, day: date, s: struct<a: int, b: string, z: date>, "
                        "m: map<string, struct<x: float>>, n: int>")
                .to_string());
  EXPECT_FALSE(table.schema().fields[0].required);
}

TEST(SchemaEvolution, PropertiesFollowTheirColumn) {
  const std::string prefix = "write.metadata.metrics.column.";
  const TableMetadata table = evolved(
      after(new_table(2), change_properties({{prefix + "s.b", "full"}, {prefix + "day", "none"}})),
      {RenameColumn{"s", "t"}, DropColumn{"day"}});
  EXPECT_EQ(table.properties, (Properties{{prefix + "t.b", "full"},
                                          {"write.metadata.delete-after-commit.enabled", "true"},
                                          {"write.parquet.compression-codec", "zstd"}}));
}

TEST(PartitionEvolution, V1KeepsPositionsAndLaterFormatsReuseIds) {
  for (const int version : {1, 2}) {
    TableMetadata table = new_table(version, "month(day), bucket(4, id)");
    table = after(table, partitioning(table, "bucket(4, id)"));
    table = after(table, partitioning(table, "bucket(4, id), month(day)"));
    std::string fields;
    for (const PartitionField& field : table.spec().fields) {
      fields += str("{}:{} ", field.field_id, field.transform.to_string());
    }
    EXPECT_EQ(fields,
              version == 1 ? "1000:void 1001:bucket[4] 1002:month " : "1001:bucket[4] 1000:month ");
  }
}

TEST(PartitionEvolution, MistakesAreExplained) {
  const TableMetadata table = new_table(2);
  for (const auto& [terms, mention] :
       std::map<std::string_view, std::string_view>{{"mnth(day)", "did you mean 'month'"},
                                                    {"bucket(id)", "a number above 0"},
                                                    {"hour(day)", "has type date"},
                                                    {"m.value.x", "inside a list or map"},
                                                    {"year(day), month(day)", "repeats"},
                                                    {"bucket(2, id) AS day", "has the name of"}}) {
    EXPECT_ERROR(kInvalidArgument, mention, after(table, partitioning(table, terms)));
  }
}

TEST(Replace, KeepsHistoryAndOnlyTheIdsThatStillFit) {
  const TableMetadata base = after(new_table(2), new_head(1, 1));
  const TableMetadata table =
      after(base, define_table(base, {Schema::parse("day string, id long")}, "unused"));
  EXPECT_EQ(table.uuid, "uuid");
  EXPECT_EQ(table.head(), nullptr);
  EXPECT_NE(table.find_snapshot(1), nullptr);
  EXPECT_EQ(id_of(table, "id"), id_of(base, "id"));
  EXPECT_GT(id_of(table, "day"), base.last_column_id);
}

}  // namespace
}  // namespace nunatak::test
