#include "kernel/metadata/metadata_json.h"

#include "kernel/base/compression.h"
#include "kernel/base/limits.h"
#include "kernel/commit/refs.h"
#include "kernel/metadata/locations.h"
#include "support/expectations.h"
#include "support/memory_io.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

// Only what the first version of the format required.
const std::string kOldest = R"({
  "format-version": 1, "location": "/t", "last-updated-ms": 5, "last-column-id": 2,
  "schema": {"type": "struct", "fields": [
    {"id": 1, "name": "id", "required": true, "type": "long"},
    {"id": 2, "name": "ts", "required": false, "type": "timestamp"}]},
  "partition-spec": [{"name": "ts_day", "transform": "day", "source-id": 2}],
  "current-snapshot-id": 7,
  "snapshots": [{"snapshot-id": 7, "parent-snapshot-id": -1, "timestamp-ms": 5,
                 "manifests": ["/t/m.avro"]}]})";

const std::string kNewest = R"({
  "format-version": 3, "table-uuid": "u", "location": "/t", "last-sequence-number": 2,
  "next-row-id": 30, "last-updated-ms": 9, "last-column-id": 1, "current-schema-id": 4,
  "schemas": [{"type": "struct", "schema-id": 4, "identifier-field-ids": [1], "fields": [
    {"id": 1, "name": "id", "required": true, "type": "long", "initial-default": 6}]}],
  "default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}],
  "last-partition-id": 1003, "default-sort-order-id": 0,
  "sort-orders": [{"order-id": 0, "fields": []}], "properties": {"owner": "é"},
  "current-snapshot-id": 9223372036854775807,
  "refs": {"v1": {"snapshot-id": 7, "type": "tag", "max-ref-age-ms": 50}},
  "snapshots": [
    {"snapshot-id": 7, "sequence-number": 1, "timestamp-ms": 5, "manifest-list": "/t/a"},
    {"snapshot-id": 9223372036854775807, "parent-snapshot-id": 7, "sequence-number": 2,
     "timestamp-ms": 9, "manifest-list": "/t/b", "first-row-id": 10, "added-rows": 20,
     "schema-id": 4, "summary": {"operation": "delete", "job": "j"}}],
  "snapshot-log": [{"timestamp-ms": 5, "snapshot-id": 7},
                   {"timestamp-ms": 9, "snapshot-id": 9223372036854775807}],
  "metadata-log": [{"timestamp-ms": 5, "metadata-file": "/t/old.json"}],
  "statistics": [{"snapshot-id": 7, "statistics-path": "/t/s"}]})";

std::string with(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(MetadataJson, KnownSnapshotsAreNotParsedOrWrittenAgain) {
  const TableMetadata both = parse_metadata(kNewest);
  TableMetadata first = both;
  first.snapshots.pop_back();
  const SnapshotsJson known(first, nullptr);
  const std::string text = to_json(both);

  EXPECT_EQ(to_json(both, {both, &known}), text);
  const TableMetadata read = parse_metadata_after(text, known).value();
  EXPECT_EQ(read.snapshots.at(0), both.snapshots.at(0));
  EXPECT_EQ(to_json(read), text);
}

TEST(MetadataJson, KnownSnapshotsThatChangedAreNotReused) {
  const TableMetadata both = parse_metadata(kNewest);
  const SnapshotsJson known(both, nullptr);
  TableMetadata expired = both;
  expired.snapshots.erase(expired.snapshots.begin());
  EXPECT_EQ(to_json(expired, {expired, &known}), to_json(expired));
  EXPECT_FALSE(parse_metadata_after(to_json(expired), known));
  EXPECT_FALSE(parse_metadata_after(with(to_json(both), "/t/a", "/t/c"), known));
  const std::string nested = R"({"other":{"snapshots":[)" + known.items + "]},";
  EXPECT_FALSE(parse_metadata_after(with(to_json(expired), "{", nested), known));

  TableMetadata upgraded = parse_metadata(kOldest);
  const SnapshotsJson of_v1(upgraded, nullptr);
  upgraded.format_version = 2;
  EXPECT_EQ(to_json(upgraded, {upgraded, &of_v1}), to_json(upgraded));
}

TEST(MetadataJson, FillsInWhatTheOldestWritersLeftOut) {
  for (const std::string& json : {kOldest, to_json(parse_metadata(kOldest))}) {
    const TableMetadata table = parse_metadata(json);
    EXPECT_EQ(names_of(table.schema().fields), (std::vector<std::string>{"id", "ts"}));
    EXPECT_EQ(table.spec().fields.at(0).field_id, 1000);
    EXPECT_EQ(table.last_partition_id, 1000);
    EXPECT_TRUE(table.sort_order().fields.empty());
    EXPECT_EQ(table.head()->manifests, std::vector<std::string>{"/t/m.avro"});
    EXPECT_EQ(table.head()->parent_id, std::nullopt);
    EXPECT_EQ(table.head()->sequence_number, 0);
  }
}

TEST(MetadataJson, KeepsEveryPartOfTheNewestFormat) {
  for (const std::string& json : {kNewest, to_json(parse_metadata(kNewest))}) {
    const TableMetadata table = parse_metadata(json);
    EXPECT_EQ(table.next_row_id, 30);
    EXPECT_EQ(table.last_partition_id, 1003);
    EXPECT_EQ(table.properties.at("owner"), "é");
    EXPECT_EQ(table.schema().identifier_field_ids, std::vector{1});
    EXPECT_EQ(table.schema().fields.at(0).initial_default, Value(6));
    EXPECT_EQ(table.refs.at("v1"), (SnapshotRef{7, true, {.max_ref_age_ms = 50}}));
    const Snapshot& head = *table.head();
    EXPECT_EQ(head.id, INT64_MAX);
    EXPECT_EQ(head.operation, "delete");
    EXPECT_EQ(head.summary, (Properties{{"job", "j"}}));
    EXPECT_EQ(head.first_row_id, 10);
    EXPECT_EQ(head.added_rows, 20);
    EXPECT_EQ(table.ancestry(&head).size(), 2);
    EXPECT_EQ(table.snapshot_as_of(8).id, 7);
    EXPECT_EQ(table.metadata_log.at(0).file, "/t/old.json");
    ASSERT_EQ(table.other_members.size(), 1);
    EXPECT_EQ(table.other_members[0].dump(), R"([{"snapshot-id":7,"statistics-path":"/t/s"}])");
  }
}

TEST(MetadataJson, HasTheKeysOfItsFormatVersionAndNoLaterOnes) {
  for (const int version : {1, 2, 3}) {
    const MemoryTable table("id long", "id", {{"format-version", std::to_string(version)}});
    table.append("a", {{1}});
    const Json json = Json::parse(table.bare_io->read_file(table.state().location, SIZE_MAX));
    const Json& snapshot = json["snapshots"].items().at(0);
    EXPECT_EQ(json.find("schema") != nullptr, version == 1);
    EXPECT_EQ(json.find("partition-spec") != nullptr, version == 1);
    EXPECT_EQ(json.find("last-sequence-number") != nullptr, version > 1);
    EXPECT_EQ(snapshot.find("sequence-number") != nullptr, version > 1);
    EXPECT_EQ(json.find("next-row-id") != nullptr, version > 2);
    EXPECT_EQ(snapshot.find("first-row-id") != nullptr, version > 2);
    EXPECT_EQ(json["current-snapshot-id"].int64(), snapshot["snapshot-id"].int64());
  }
}

TEST(MetadataJson, RefusesWhatIsUnsoundOrTooNew) {
  const std::vector<std::array<std::string_view, 3>> cases{
      {R"("current-schema-id": 4)", R"("current-schema-id": 5)", "no schema 5"},
      {R"("default-spec-id": 0)", R"("default-spec-id": 2)", "no partition spec 2"},
      {R"({"snapshot-id": 7, "type")", R"({"snapshot-id": 8, "type")", "no snapshot 8"},
      {R"("v1": {)", R"("main": {)", "main is at 7"},
      {R"("last-sequence-number": 2)", R"("last-sequence-number": 1)", "last-sequence-number"},
      {R"("next-row-id": 30)", R"("next-row-id": 9223372036854775807)", "limit"},
      {R"("location": "/t")", R"("location": 3)", "location"},
      {R"(, "manifest-list": "/t/a")", "", "manifest-list"}};
  for (const auto& [from, to, mention] : cases) {
    EXPECT_ERROR(kCorrupt, mention, parse_metadata(with(kNewest, from, to)));
  }
  EXPECT_ERROR(kUnsupported, "format version 4", parse_metadata(with(kNewest, ": 3,", ": 4,")));
}

TEST(MetadataFile, IsGzippedOnRequestAndReadWhateverItsName) {
  const MemoryTable table("id long", "", {{"write.metadata.compression-codec", "gzip"}});
  const TableState state = table.state();
  const std::string bytes = table.bare_io->read_file(state.location, SIZE_MAX);
  EXPECT_TRUE(state.location.ends_with(".gz.metadata.json"));
  EXPECT_TRUE(is_gzip(bytes));
  table.bare_io->write_file("/plain.json", bytes);
  EXPECT_EQ(read_metadata(*table.bare_io, "/plain.json")->uuid, state.metadata->uuid);
}

TEST(MetadataFile, CutShortAnywhereIsAnErrorThatNamesIt) {
  for (const std::string& whole : {kNewest, compress(Codec::kGzip, kNewest)}) {
    for (size_t size = 0; size < whole.size(); ++size) {
      const auto io = make_memory_io();
      io->write_file("/cut.json", whole.substr(0, size));
      EXPECT_ERROR(kCorrupt, "/cut.json", read_metadata(*io, "/cut.json"));
    }
  }
}

TEST(MetadataFile, ThatInflatesOrNestsPastALimitIsRefused) {
  const auto io = make_memory_io();
  io->write_file("/large", compress(Codec::kGzip, std::string(kMaxMetadataBytes + 1, ' '), 1));
  expect_limit(700, kCorrupt, [&] { read_metadata(*io, "/large"); });

  const std::string opening = R"({"type":"list","element-id":9,"element-required":true,"element":)";
  const std::string deep = repeated(opening, 100) + R"("int")" + repeated("}", 100);
  expect_limit(50, kCorrupt, [&] { parse_metadata(with(kOldest, R"("timestamp")", deep)); });
}

TEST(MetadataFolder, GivesItsNewestFileEvenIfTheHintIsBehind) {
  const auto io = make_memory_io();
  EXPECT_ERROR(kNotFound, "/t/metadata", find_newest_metadata(*io, "/t"));
  io->write_file("/t/metadata/version-hint.text", "9\n");
  for (const char* name : {"v9.metadata.json", "v10.gz.metadata.json", "v11.avro"}) {
    io->write_file(str("/t/metadata/{}", name), "");
  }
  EXPECT_EQ(find_newest_metadata(*io, "/t"), "/t/metadata/v10.gz.metadata.json");
  io->write_file("/t/metadata/00010-other.metadata.json", "");
  EXPECT_ERROR(kInvalidArgument, "00010-other", find_newest_metadata(*io, "/t"));
}

}  // namespace
}  // namespace nunatak::test
