// The simulator shows that racing commits are safe. These pin down what they write and say.
#include "kernel/commit/refs.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/manifest/manifest_reader.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/metadata_json.h"
#include "support/expectations.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

using enum ConflictRule;

std::unique_ptr<PendingCommit> appending(const MemoryTable& table, const std::string& path) {
  table.bare_io->write_file(path, "");
  auto pending = table.begin();
  pending->add({}, FileChange{.read = pending->current(),
                              .added = {data_file(pending->base(), path, {{1}})}});
  return pending;
}

// Another writer commits just before each of the next swaps.
void lose_races(const MemoryTable& table, int count) {
  table.faults->hook = [&table, count, inside = false](const Call& call) mutable {
    if (call.method != "swap" || inside || count == 0) return Fault::kNone;
    inside = true;
    table.append(str("rival{}", count--), {{2}});
    inside = false;
    return Fault::kNone;
  };
}

std::vector<ManifestFile> manifests_of(const MemoryTable& table) {
  const MetadataPtr metadata = table.metadata();
  return read_manifest_list(table.context, *metadata, metadata->head());
}

TEST(Retry, OutlastsManyLostRacesAndLeavesNoFileBehind) {
  const MemoryTable table("id long");
  const auto pending = appending(table, "/data/ours");
  lose_races(table, 30);
  pending->commit();
  EXPECT_EQ(table.tasks().size(), 31);
  EXPECT_EQ(table.entry("/data/ours")->sequence_number, 31);
  EXPECT_EQ(table.bare_io->list("/lake/db/t/metadata").size(), 1 + 31 * 3);
}

TEST(Retry, GivesUpWhereTheTableSaysAndRemovesItsFiles) {
  for (const std::string key : {"commit.retry.num-retries", "commit.retry.total-timeout-ms"}) {
    const MemoryTable table("id long", "", {{key, "2"}});
    const auto pending = appending(table, "/data/ours");
    lose_races(table, 3);
    EXPECT_ERROR(kConflict, "commit.retry", pending->commit());
    EXPECT_TRUE(table.bare_io->list("/data").empty());
    EXPECT_EQ(table.plan("id = 1"), "");
  }
}

TEST(Retry, NeverLandsOnAnotherTableOfTheSameName) {
  const MemoryTable table("id long");
  const auto pending = appending(table, "/data/ours");
  table.bare_store->drop_table(table.name);
  PendingCommit again(table.context, table.catalog, table.name,
                      {std::make_shared<TableMetadata>()});
  again.add(define_table({}, {.schema = Schema::parse("id long"), .location = "/other"}, "new"));
  again.commit();
  EXPECT_ERROR(kConflict, "another took its name", pending->commit());
  EXPECT_EQ(table.plan(), "");
}

TEST(UnknownOutcome, KeepsEveryFileForASwapThatArrivesLate) {
  MemoryTable table("id long");
  std::vector<PointerSwap> late;
  const auto time_out = [&](const std::vector<PointerSwap>& swaps) -> bool {
    late = swaps;
    fail(kIo, "timed out");
  };
  table.catalog = make_pointer_catalog(with_faults(table.bare_store, table.faults, time_out),
                                       table.context.io, table.runtime, "/lake");
  EXPECT_ERROR(kCommitUnknown, "timed out", appending(table, "/data/ours")->commit());
  ASSERT_TRUE(table.bare_store->swap(late));
  EXPECT_EQ(table.plan(), "/data/ours");
  EXPECT_EQ(table.bare_io->list("/data").size(), 1);
}

TEST(UnknownOutcome, KeepsEveryFileOfACommitThatLandedButWasRefused) {
  for (const std::string retries : {"0", "3"}) {
    MemoryTable table("id long", "", {{"commit.retry.num-retries", retries}});
    const auto land_and_refuse = [&](std::vector<PointerSwap> swaps) {
      const std::string copy = swaps[0].next + ".copy";
      table.bare_io->write_file(copy, read_metadata_text(*table.bare_io, swaps[0].next));
      swaps[0].next = copy;
      return !table.bare_store->swap(swaps);
    };
    table.catalog =
        make_pointer_catalog(with_faults(table.bare_store, table.faults, land_and_refuse),
                             table.context.io, table.runtime, "/lake");
    EXPECT_ERROR(kCommitUnknown, "refused", appending(table, "/data/ours")->commit());
    EXPECT_EQ(table.bare_io->list("/data").size(), 1);
    EXPECT_EQ(table.plan(), "/data/ours");
  }
}

TEST(Conflict, EachRuleNamesTheSnapshotAndTheFile) {
  for (const ConflictRule rule :
       {kFileRemoved, kDeleteLost, kSecondVector, kRowChanged, kNewRows}) {
    const MemoryTable table("id long", "", {{"format-version", "3"}});
    const DataFile file = table.append("file", {{1}, {2}});
    FileChange ours{.read = table.metadata(), .guard = {{rule}}};
    if (rule == kDeleteLost) {
      ours.removed = {table.entry("file")};
    } else {
      ours.added = {deletion_vector("ours", 4, file)};
      ours.guard.touched = {table.entry("file")};
    }
    const MetadataPtr winner =
        rule == kFileRemoved ? table.commit({.removed = {table.entry("file")}})
        : rule == kNewRows   ? table.add({data_file(*ours.read, "theirs", {{3}})})
                             : table.add({deletion_vector("theirs", 4, file)});
    const std::string deed = rule == kFileRemoved ? "removed file" : "added theirs";
    EXPECT_ERROR(kConflict, str("snapshot {} {}", winner->head()->id, deed), table.commit(ours));
  }
}

// The spec has entries of status DELETED only for information, so a writer may leave them out.
TEST(Conflict, AFileThatWentWithoutATraceIsNoticed) {
  const MemoryTable table("id long");
  const DataFile file = table.append("file", {{1}, {2}});
  const FileChange ours{.read = table.metadata(),
                        .added = {position_deletes("ours", {file})},
                        .guard = {.rules = rules_for({}), .touched = {table.entry("file")}}};

  table.append("copy", {{1}, {2}});
  const auto silent = std::make_shared<Snapshot>(Snapshot{.id = 5,
                                                          .parent_id = table.metadata()->head()->id,
                                                          .sequence_number = 3,
                                                          .operation = "delete",
                                                          .manifest_list = "/list.avro"});
  write_manifest_list(table.context, 2, *silent, {manifests_of(table).at(0)});
  table.update({update::AddSnapshot{silent}, update::SetRef{kMainBranch, {5}}});
  ASSERT_EQ(table.plan(), "copy");
  EXPECT_ERROR(kConflict, "file is no longer in the table", table.commit(ours));
}

TEST(Conflict, ARollbackOrANewDefinitionCanUndoWhatWasRead) {
  const std::vector<std::pair<std::function<Updates(const TableMetadata&)>, std::string_view>>
      cases{{[](const auto& now) { return roll_back(now, *now.head()->parent_id); },
             "no longer leads"},
            {[](const auto&) { return change_properties({{"format-version", "3"}}); }, "upgraded"},
            {[](const auto& now) { return evolve_schema(now, {DropColumn{"id"}}, false); },
             "key column"},
            {[](const auto& now) { return evolve_schema(now, {SetColumnRequired{"v"}}, true); },
             "required"}};
  for (const auto& [theirs, mention] : cases) {
    const MemoryTable table("id long, v long");
    table.append("a", {{1, 1}});
    table.append("b", {{2, 2}});
    const MetadataPtr read = table.metadata();
    const FileChange ours{
        .read = read,
        .added = {equality_deletes(*read, read->spec(), "keys", {1}, {{1, 1}})},
        .guard = {rules_for({.is_serializable = true, .writes_what_it_read = true})}};
    table.update(theirs(*read));
    EXPECT_ERROR(kConflict, mention, table.commit(ours));
  }
}

// Bounds in microseconds would be compared with a filter in days.
TEST(Conflict, AFilterOnADateCannotJudgeTheTimestampsThatItBecame) {
  const MemoryTable table("day date", "", {{"format-version", "3"}});
  table.append("old", {{5}});
  const FileChange ours{.read = table.metadata(),
                        .removed = {table.entry("old")},
                        .guard = {rules_for({.is_serializable = true, .writes_what_it_read = true}),
                                  table.request("day = '1970-01-06'").filter}};
  table.evolve({WidenColumn{"day", TypeId::kTimestamp}});
  table.append("new", {{5 * 86'400'000'000}});
  EXPECT_ERROR(kConflict, "column 'day' now has type timestamp", table.commit(ours));
}

TEST(Stage, CountsWhatItChangedAndTakesTiedDeletesAlong) {
  const MemoryTable table("id long");
  table.append("stays", {{1}});
  table.add({position_deletes("tied", {table.append("goes", {{2}, {3}, {4}})}, 2)});
  const MetadataPtr after = table.commit({.added = {data_file(*table.metadata(), "new", {{2}})},
                                          .removed = {table.entry("goes")},
                                          .summary = {{"total-records", "99"}}});
  EXPECT_EQ(after->head()->operation, "overwrite");
  for (const auto& [key, value] : Properties{{"added-records", "1"},
                                             {"deleted-records", "3"},
                                             {"removed-position-deletes", "2"},
                                             {"total-records", "2"},
                                             {"total-data-files", "2"},
                                             {"total-delete-files", "0"},
                                             {"total-position-deletes", "0"},
                                             {"total-files-size", "200"}}) {
    EXPECT_EQ(after->head()->summary.at(key), value) << key;
  }
}

TEST(Stage, MergedManifestsKeepSequenceNumbersAndRowIds) {
  const MemoryTable table("id long", "", {{"commit.manifest.min-count-to-merge", "2"}});
  table.append("a", {{1}, {2}});
  table.update({update::UpgradeFormatVersion{3}});
  table.append("b", {{3}});
  const ManifestEntry a = *table.entry("a");
  const ManifestEntry b = *table.entry("b");
  table.append("c", {{4}});
  ASSERT_EQ(manifests_of(table).size(), 1);
  EXPECT_EQ(manifests_of(table)[0].min_sequence_number, 1);
  EXPECT_TRUE(*table.entry("a") == a);
  EXPECT_EQ(table.entry("b")->sequence_number, 2);
  EXPECT_EQ(table.entry("b")->file.first_row_id, b.file.first_row_id.value());
  EXPECT_GE(table.entry("c")->file.first_row_id, 3);
}

TEST(Stage, RefusesDeletesThatTheFormatVersionLacks) {
  for (const int version : {1, 2, 3}) {
    const MemoryTable table("id long", "", {{"format-version", std::to_string(version)}});
    const DataFile file = table.append("file", {{1}});
    const DataFile deletes =
        version == 2 ? deletion_vector("d", 4, file) : position_deletes("d", {file});
    EXPECT_ERROR(kInvalidArgument, "cannot take", table.add({deletes}));
  }
}

TEST(Refs, KeepTheirRetentionAndTheirKind) {
  const MemoryTable table("id long");
  EXPECT_ERROR(kInvalidArgument, "no snapshot", create_ref(*table.metadata(), "b", false, {}));
  table.append("a", {{1}});
  const Retention retention{.min_snapshots_to_keep = 3};
  table.update(create_ref(*table.metadata(), "b", false, {.retention = retention}));
  table.update(create_ref(*table.metadata(), "t", true, {}));
  table.append("on main", {{2}});
  const MetadataPtr now =
      table.commit({.branch = "b", .added = {data_file(*table.metadata(), "on b", {{3}})}});
  EXPECT_EQ(now->refs.at("b").retention, retention);
  EXPECT_ERROR(kAlreadyExists, "b", create_ref(*now, "b", false, {}));
  EXPECT_ERROR(kInvalidArgument, "is a tag", drop_ref(*now, "t", false));
  EXPECT_ERROR(kInvalidArgument, "is a tag", table.commit({.branch = "t"}));
  EXPECT_ERROR(kInvalidArgument, "main", drop_ref(*now, kMainBranch, false));
  EXPECT_ERROR(kInvalidArgument, "does not descend", fast_forward(*now, kMainBranch, "b"));
  EXPECT_ERROR(kInvalidArgument, "not an ancestor", roll_back(*now, now->head("b")->id));
}

}  // namespace
}  // namespace nunatak::test
