#include "support/expectations.h"
#include "support/memory_table.h"

namespace nunatak::test {
namespace {

using Outcome = CommitResult::Outcome;

const Commit kSetProperty{{}, {update::SetProperties{{{"key", "value"}}}}};

std::vector<std::string> metadata_files(const MemoryTable& table) {
  return table.bare_io->list("/lake/db/t/metadata");
}

TEST(TableName, QuotesKeepDotsInOnePart) {
  const TableName name = TableName::parse(R"(a."b.""c".`d.e`)");
  EXPECT_EQ(name, (TableName{{"a", "b.\"c"}, "d.e"}));
  EXPECT_EQ(TableName::parse(name.to_string()), name);
  for (const std::string& bad : {std::string("t"), std::string("a..t"), std::string("a.\"t"),
                                 std::string("a.t\n"), "a." + repeated("t", 256)}) {
    EXPECT_ERROR(kInvalidArgument, "name", TableName::parse(bad));
  }
}

TEST(PointerCatalog, GivesEachTableAFolderOfItsOwnInsideTheWarehouse) {
  const MemoryTable table("id long");
  EXPECT_EQ(table.catalog->default_location({{"..", "a/b"}, "c%d"}), "/lake/__/a_b/c_d");
  table.bare_store->rename_table(table.name, {{"db"}, "renamed"});
  EXPECT_TRUE(table.catalog->default_location(table.name).starts_with("/lake/db/t-"));
  table.bare_store->create_namespace({"far"}, {{"location", "/elsewhere/"}});
  EXPECT_EQ(table.catalog->default_location({{"far"}, "t"}), "/elsewhere/t");
}

TEST(PointerCatalog, AStaleCommitLeavesNoFile) {
  const MemoryTable table("id long");
  const TableState base = table.state();
  const CommitResult first = table.catalog->commit(table.name, base, kSetProperty);
  EXPECT_EQ(first.outcome, Outcome::kDone);
  EXPECT_EQ(table.catalog->commit(table.name, base, kSetProperty).outcome, Outcome::kStale);
  EXPECT_EQ(table.state().location, first.state.location);
  EXPECT_EQ(first.state.metadata->metadata_log.at(0).file, base.location);
  EXPECT_EQ(metadata_files(table).size(), 2);
}

TEST(PointerCatalog, KeepsTheFileOfASwapThatMayHaveLanded) {
  const MemoryTable table("id long");
  table.faults->hook = [](const Call& call) {
    return call.method == "swap" ? Fault::kFail : Fault::kNone;
  };
  const CommitResult result = table.catalog->commit(table.name, table.state(), kSetProperty);
  EXPECT_EQ(result.outcome, Outcome::kUnknown);
  EXPECT_EQ(metadata_files(table).size(), 2);
}

TEST(PointerCatalog, ALoadOutlivesTheTrimmingOfItsFile) {
  const MemoryTable table("id long", "",
                          {{"write.metadata.previous-versions-max", "1"},
                           {"write.metadata.delete-after-commit.enabled", "true"}});
  table.faults->hook = [&, first = true](const Call& call) mutable {
    if (call.method == "open" && std::exchange(first, false)) {
      for (const char* value : {"1", "2"}) table.update({update::SetProperties{{{"key", value}}}});
    }
    return Fault::kNone;
  };
  EXPECT_EQ(table.catalog->load(table.name)->metadata->properties.at("key"), "2");

  const std::string location = table.state().location;
  table.bare_io->remove(location);
  EXPECT_ERROR(kNotFound, location, table.catalog->load(table.name));
}

TEST(PointerCatalog, RegistersOnlyASoundFileUnderAFreeName) {
  const MemoryTable table("id long");
  const TableName other{{"db"}, "other"};
  const std::string location = table.state().location;
  table.bare_io->write_file("/bad.json", "{}");
  EXPECT_ERROR(kCorrupt, "/bad.json", table.catalog->register_table(other, "/bad.json"));
  EXPECT_ERROR(kAlreadyExists, "db.t", table.catalog->register_table(table.name, location));
  table.catalog->register_table(other, location);
  EXPECT_EQ(table.catalog->load(other)->location, location);
}

}  // namespace
}  // namespace nunatak::test
