#include "remote/catalogs/sql/sql_store.h"

#include <fstream>

#include "kernel/base/text.h"
#include "remote/catalogs/sql/sqlite.h"
#include "support/expectations.h"
#include "support/memory_store.h"
#include "support/scratch_folder.h"

namespace nunatak::test {
namespace {

using Names = std::vector<std::string>;

const TableName kFirst{{"db"}, "a'; --"};
const TableName kSecond{{"db"}, "B"};

class SqlStore : public testing::Test {
 protected:
  std::shared_ptr<PointerStore> open(std::string catalog = "default") const {
    return make_sql_store(make_sqlite_database(path_, runtime_), std::move(catalog));
  }

  // Through a connection of its own, as another client would see it.
  std::string sql(const std::string& statement) const {
    Names lines;
    for (const auto& row : make_sqlite_database(path_, runtime_)->query(statement)) {
      Names cells;
      for (const auto& cell : row) cells.push_back(cell.value_or("NULL"));
      lines.push_back(join(cells, ","));
    }
    return join(lines, " ");
  }

  void create_v0() const {
    sql("CREATE TABLE iceberg_tables (catalog_name TEXT, table_namespace TEXT, table_name TEXT, "
        "metadata_location TEXT, previous_metadata_location TEXT)");
    sql("CREATE TABLE iceberg_namespace_properties (catalog_name TEXT, namespace TEXT, "
        "property_key TEXT, property_value TEXT, PRIMARY KEY (catalog_name, namespace, "
        "property_key))");
  }

  const ScratchFolder folder_;
  const std::string path_ = folder_.path + "/lake/catalog.db";
  const std::shared_ptr<Runtime> runtime_ = std::make_shared<Runtime>();
};

// The other tests' stand-in must keep the same contract as the real thing.
class EachStore : public SqlStore, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "V0") create_v0();
    store_ = GetParam() == "memory" ? make_memory_store() : open();
    store_->create_namespace({"db"}, {{"owner", "x"}});
  }

  std::shared_ptr<PointerStore> store_;
};

INSTANTIATE_TEST_SUITE_P(Schema, EachStore, testing::Values("V0", "V1", "memory"),
                         [](const auto& kind) { return kind.param; });

TEST_P(EachStore, KeepsNamespaces) {
  EXPECT_ERROR(kAlreadyExists, "db", store_->create_namespace({"db"}, {}));
  store_->update_namespace({"db"}, {{"team", "y"}}, {"owner"});
  EXPECT_EQ(store_->namespace_properties({"db"}), (Properties{{"team", "y"}}));
  for (const char* lookalike : {"DB", "d", "d_", "%"}) {
    EXPECT_EQ(store_->namespace_properties({lookalike}), std::nullopt);
  }

  store_->create_namespace({"up", "down"}, {});
  EXPECT_EQ(store_->namespace_properties({"up"}), Properties());
  EXPECT_ERROR(kInvalidArgument, "not empty", store_->drop_namespace({"up"}));
  store_->drop_namespace({"up", "down"});
  EXPECT_ERROR(kNotFound, "up", store_->drop_namespace({"up"}));

  ASSERT_TRUE(store_->swap({{kFirst, "", "m1"}}));
  EXPECT_ERROR(kInvalidArgument, "not empty", store_->drop_namespace({"db"}));
  EXPECT_EQ(store_->namespace_properties({"db"}), (Properties{{"team", "y"}}));
  EXPECT_EQ(store_->namespaces(), std::vector<Namespace>{{"db"}});
}

TEST_P(EachStore, SwapsAllPointersOrNone) {
  ASSERT_TRUE(store_->swap({{kFirst, "", "a1"}, {kSecond, "", "b1"}}));
  EXPECT_FALSE(store_->swap({{kFirst, "", "a2"}}));
  EXPECT_FALSE(store_->swap({{kFirst, "a1", "a2"}, {kSecond, "stale", "b2"}}));
  EXPECT_EQ(store_->pointer(kFirst), "a1");
  EXPECT_TRUE(store_->swap({{kFirst, "a1", "a2"}, {kSecond, "b1", "b2"}}));
  EXPECT_EQ(store_->pointer(kSecond), "b2");
  EXPECT_ERROR(kNotFound, "nowhere", store_->swap({{{{"nowhere"}, "t"}, "", "c1"}}));
}

TEST_P(EachStore, RenamesAndDropsTables) {
  ASSERT_TRUE(store_->swap({{kFirst, "", "a1"}, {kSecond, "", "b1"}}));
  EXPECT_EQ(store_->tables({"db"}), (Names{kSecond.name, kFirst.name}));
  EXPECT_ERROR(kAlreadyExists, "db.B", store_->rename_table(kFirst, kSecond));
  EXPECT_ERROR(kNotFound, "nowhere", store_->rename_table(kFirst, {{"nowhere"}, "t"}));
  store_->drop_table(kSecond);
  EXPECT_ERROR(kNotFound, "db.B", store_->drop_table(kSecond));
  store_->rename_table(kFirst, kSecond);
  EXPECT_FALSE(store_->has_table(kFirst));
  EXPECT_FALSE(store_->swap({{kFirst, "a1", "a2"}}));
  EXPECT_EQ(store_->pointer(kSecond), "a1");
}

TEST_F(SqlStore, CreatesSchemaV1AtTheFirstWrite) {
  const auto store = open();
  EXPECT_TRUE(store->namespaces().empty());
  EXPECT_FALSE(store->has_table(kFirst));
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path));

  const TableName name{{"x", "y"}, "t"};
  store->create_namespace(name.space, {});
  ASSERT_TRUE(store->swap({{name, "", "m1"}}) && store->swap({{name, "m1", "m2"}}));
  EXPECT_EQ(sql("SELECT * FROM iceberg_tables"), "default,x.y,t,m2,m1,TABLE");
  EXPECT_EQ(sql("SELECT * FROM iceberg_namespace_properties"), "default,x.y,exists,true");
  EXPECT_ERROR(kInvalidArgument, "dots", store->create_namespace({"x.y"}, {}));
  EXPECT_TRUE(open("another")->namespaces().empty());
}

TEST_F(SqlStore, LeavesV0AsItIsAndFollowsAnotherClientsMigration) {
  create_v0();
  sql("INSERT INTO iceberg_tables VALUES ('default', 'db', 'B', 'm1', NULL)");
  const auto store = open();
  ASSERT_TRUE(store->swap({{kSecond, "m1", "m2"}}));
  EXPECT_EQ(sql("SELECT * FROM iceberg_tables"), "default,db,B,m2,m1");

  sql("ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)");
  sql("INSERT INTO iceberg_tables VALUES ('default', 'db', 'v', 'view', NULL, 'VIEW')");
  const TableName view{{"db"}, "v"};
  EXPECT_EQ(store->tables({"db"}), Names{"B"});
  EXPECT_FALSE(store->swap({{view, "", "m"}}) || store->swap({{view, "view", "m"}}));
  EXPECT_ERROR(kNotFound, "db.v", store->drop_table(view));
}

TEST_F(SqlStore, WaitsForAnotherWritersLockUntilInterrupted) {
  const auto store = open();
  store->create_namespace({"db"}, {});
  const auto other = make_sqlite_database(path_, std::make_shared<Runtime>());
  other->execute("BEGIN EXCLUSIVE");
  runtime_->interrupted = [] { return true; };
  EXPECT_ERROR(kCancelled, "", store->swap({{kFirst, "", "m"}}));

  int waits = 0;
  runtime_->interrupted = [&] {
    if (++waits == 10) other->execute("COMMIT");
    return false;
  };
  EXPECT_TRUE(store->swap({{kFirst, "", "m"}}));
  EXPECT_GE(waits, 10);
}

TEST_F(SqlStore, AFileThatIsNoDatabaseIsNamed) {
  std::filesystem::create_directory(folder_.path + "/lake");
  std::ofstream(path_) << repeated("not a database", 100);
  EXPECT_ERROR(kCorrupt, path_, open()->namespaces());
}

}  // namespace
}  // namespace nunatak::test
