#include "remote/catalogs/sql/sql_store.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>

#include "kernel/base/bytes.h"
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "remote/catalogs/sql/sqlite.h"

namespace nunatak {
namespace {

using Parameters = SqlConnection::Parameters;

const std::vector<std::string> kCreateTables = {
    "CREATE TABLE IF NOT EXISTS iceberg_tables (catalog_name VARCHAR(255) NOT NULL, "
    "table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL, "
    "metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), "
    "iceberg_type VARCHAR(5), PRIMARY KEY (catalog_name, table_namespace, table_name))",
    "CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (catalog_name VARCHAR(255) NOT NULL, "
    "namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255), property_value VARCHAR(1000), "
    "PRIMARY KEY (catalog_name, namespace, property_key))",
};

// In every statement $1 is the catalog's name, $2 the namespace and $3 the table's name.
const std::string kNamed = " WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3";
const std::string kInNamespace = " WHERE catalog_name = $1 AND namespace = $2";
// A row whose only purpose is to make its namespace exist.
const std::string kMarker = "exists";

// Nunatak's own records are namespace properties of a catalog that no client asks for, so they
// need no table, nor the right to create one. Those of no namespace are the whole catalog's.
constexpr std::string_view kRecordsPrefix = "nunatak-records/";
const std::string kHomeKey = "home";

std::string borrowed_key(const TableMetadata& table) {
  return str("borrowed.{}.{:08x}", table.uuid, murmur3(NormalPath(table.location).path));
}

// The first two use an index. LIKE would ignore letter case in SQLite, and a range of names would
// follow the locale in PostgreSQL.
const std::string kAtOrBelow =
    "SELECT 1 FROM iceberg_namespace_properties" + kInNamespace +
    " UNION ALL SELECT 1 FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2"
    " UNION ALL SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = $1 AND"
    " substr(namespace, 1, length($2) + 1) = $2 || '.'"
    " UNION ALL SELECT 1 FROM iceberg_tables WHERE catalog_name = $1 AND"
    " substr(table_namespace, 1, length($2) + 1) = $2 || '.' LIMIT 1";

std::string flatten(const Namespace& space) {
  if (space.empty()) fail(kInvalidArgument, "a namespace needs a name");
  for (const std::string& level : space) {
    if (level.find('.') == level.npos) continue;
    fail(kInvalidArgument, "a SQL catalog cannot hold {}: it joins a namespace's levels by dots",
         excerpt(level));
  }
  return join(space, ".");
}

class SqlStore : public PointerStore {
 public:
  SqlStore(std::shared_ptr<Database> database, std::string catalog_name)
      : database_(std::move(database)),
        catalog_(std::move(catalog_name)),
        records_(str("{}{}", kRecordsPrefix, catalog_)) {}

  std::vector<Namespace> namespaces() override {
    std::vector<Namespace> all;
    for (const auto& row :
         select("SELECT table_namespace FROM iceberg_tables WHERE catalog_name = $1 UNION "
                "SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = $1",
                {catalog_})) {
      if (!row[0].value_or("").empty()) all.push_back(split(*row[0], '.'));
    }
    if (all.empty() && !has_looked_elsewhere_.exchange(true)) warn_of_other_catalogs();
    std::ranges::sort(all);
    return all;
  }

  std::optional<Properties> namespace_properties(const Namespace& space) override {
    const auto rows = select(
        "SELECT property_key, property_value FROM iceberg_namespace_properties" + kInNamespace,
        key(space));
    if (rows.empty() && select(kAtOrBelow, key(space)).empty()) return std::nullopt;
    Properties properties;
    for (const auto& row : rows) {
      if (row[0] && row[0] != kMarker) properties[*row[0]] = row[1].value_or("");
    }
    return properties;
  }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    write([&](SqlConnection& sql) {
      if (exists(sql, space))
        fail(kAlreadyExists, "the namespace {} already exists", format_name(space));
      set_properties(sql, space, properties);
    });
  }

  void update_namespace(const Namespace& space, const Properties& set,
                        const std::vector<std::string>& remove) override {
    write([&](SqlConnection& sql) {
      require(sql, space);
      for (const std::string& name : remove) delete_row(sql, {catalog_, flatten(space), name});
      set_properties(sql, space, set);
    });
  }

  void drop_namespace(const Namespace& space) override {
    write([&](SqlConnection& sql) {
      require(sql, space);
      sql.execute("DELETE FROM iceberg_namespace_properties" + kInNamespace, key(space));
      if (exists(sql, space))
        fail(kInvalidArgument, "the namespace {} is not empty", format_name(space));
    });
  }

  std::vector<std::string> tables(const Namespace& space) override { return list(space, false); }
  std::vector<std::string> views(const Namespace& space) override { return list(space, true); }

  bool has_table(const TableName& name) override { return pointer(name).has_value(); }

  void rename_table(const TableName& from, const TableName& to) override {
    write([&](SqlConnection& sql) { rename(sql, from, to); });
  }

  std::string drop_table(const TableName& name) override {
    std::string last;
    write([&](SqlConnection& sql) {
      last = change_one(sql, name, "DELETE FROM iceberg_tables", {});
    });
    return last;
  }

  Properties notes(const Namespace& space) override {
    Properties all;
    for (const auto& row : select(
             "SELECT property_key, property_value FROM iceberg_namespace_properties" + kInNamespace,
             {records_, flatten(space)})) {
      all[row[0].value_or("")] = row[1].value_or("");
    }
    return all;
  }

  void update_notes(const Namespace& space, const Properties& set,
                    const std::vector<std::string>& remove) override {
    write([&](SqlConnection& sql) {
      for (const std::string& name : remove) delete_row(sql, {records_, flatten(space), name});
      for (const auto& [name, value] : set) put_row(sql, {records_, flatten(space), name, value});
    });
  }

  std::vector<Namespace> noted_namespaces() override {
    std::vector<Namespace> all;
    for (const auto& row : select("SELECT DISTINCT namespace FROM iceberg_namespace_properties "
                                  "WHERE catalog_name = $1 AND namespace <> ''",
                                  {records_})) {
      all.push_back(split(row[0].value_or(""), '.'));
    }
    return all;
  }

  size_t max_notes() const override { return 1000; }

  std::map<TableName, std::string> pointers(std::string_view part) override {
    std::string pattern = str("%{}%", part);
    std::ranges::replace(pattern, '\\', '_');  // To PostgreSQL it would be an escape.
    std::map<TableName, std::string> all;
    for (const bool is_view : {false, true}) {
      for (const auto& row :
           select("SELECT table_namespace, table_name, metadata_location FROM iceberg_tables "
                  "WHERE catalog_name = $1 AND metadata_location LIKE $2" +
                      of_kind(*database_, is_view),
                  {catalog_, pattern})) {
        all[{split(row[0].value_or(""), '.'), row[1].value_or(""), is_view}] = *row[2];
      }
    }
    return all;
  }

  bool is_borrowed(const TableName&, const TableMetadata& table) override {
    return record(borrowed_key(table)).has_value();
  }

  std::string identity() override {
    std::unique_lock lock(mutex_);
    if (!identity_.empty()) return identity_;
    lock.unlock();
    std::string found = str("{}#{}", database_->identity(), catalog_);
    lock.lock();
    return identity_ = std::move(found);
  }

  Kinship compare_identity(const std::string& other) override {
    if (other == identity()) return Kinship::kSame;
    const std::string ending = "#" + catalog_;
    if (!other.starts_with(kSqliteIdentity) || !other.ends_with(ending)) return Kinship::kUnknown;
    const std::string file =
        other.substr(kSqliteIdentity.size(), other.size() - kSqliteIdentity.size() - ending.size());
    if (is_same_place(file, database_file())) return Kinship::kSame;
    std::error_code unseen;
    return std::filesystem::exists(file, unseen) ? Kinship::kAnother : Kinship::kUnknown;
  }

  std::string database_file() const override { return database_->file(); }
  std::optional<std::string> home_record() override { return record(kHomeKey); }

  void set_home_record(const std::string& text) override {
    write([&](SqlConnection& sql) { put_row(sql, {records_, "", kHomeKey, text}); });
  }

  // A warehouse in the usual layout has its catalog at its top.
  std::string catalog_around(const std::string& metadata_location) override {
    if (!is_local(metadata_location)) return "";
    const std::string path = real_path(metadata_location).path;
    for (std::string_view folder = parent_of(path); folder.size() > 1; folder = parent_of(folder)) {
      const std::string file = str("{}/catalog.db", folder);
      if (is_same_place(file, database_file())) break;
      std::vector<SqlConnection::Row> rows;
      tolerating({kCorrupt, kDenied, kUnsupported}, [&] {
        const auto other =
            make_sqlite_database(file, std::make_shared<Runtime>(database_->runtime()));
        if (other->columns_of("iceberg_tables").empty()) return;
        rows = other->query("SELECT metadata_location FROM iceberg_tables");
      });
      for (const auto& row : rows) {
        if (is_same_place(parent_of(row[0].value_or("")), parent_of(path))) return file;
      }
    }
    return "";
  }

  std::optional<std::string> pointer(const TableName& name) override {
    const auto rows = select(
        "SELECT metadata_location FROM iceberg_tables" + kNamed + of_kind(*database_, name.is_view),
        key(name));
    return rows.empty() ? std::nullopt : rows[0][0];
  }

  bool swap(const std::vector<PointerSwap>& swaps) override {
    create_if_missing();
    if (swaps.size() == 1 && !swaps[0].expected.empty() && !swaps[0].is_borrowed)
      return update_alone(swaps[0]);
    return swap_and_rename(swaps, {});
  }

  bool can_swap_and_rename() const override { return true; }

  bool swap_and_rename(const std::vector<PointerSwap>& swaps, const Renames& renames) override {
    create_if_missing();
    // In one order, so that two commits cannot deadlock.
    std::vector<PointerSwap> sorted = swaps;
    std::ranges::sort(sorted, {}, &PointerSwap::name);
    return database_->transaction([&](SqlConnection& sql) {
      const bool has_swapped = std::ranges::all_of(sorted, [&](const PointerSwap& one) {
        if (one.is_borrowed == true) put_row(sql, {records_, "", borrowed_key(*one.table), "true"});
        if (one.is_borrowed == false) delete_row(sql, {records_, "", borrowed_key(*one.table)});
        return one.expected.empty() ? insert(sql, one.name, one.next) : update(sql, one);
      });
      if (!has_swapped) return false;
      for (const auto& [from, to, expected] : renames) {
        if (rename(sql, from, to) != expected && !expected.empty())
          fail(kConflict, "another commit has changed {}. Nothing was committed", from.to_string());
      }
      return true;
    });
  }

 private:
  enum class Layout { kMissing, kV0, kV1 };

  Parameters key(const Namespace& space) const { return {catalog_, flatten(space)}; }
  Parameters key(const TableName& name, const Parameters& more = {}) const {
    Parameters all{catalog_, flatten(name.space), name.name};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  // Other engines name their catalogs as they please, so ours may be empty only by mistake.
  void warn_of_other_catalogs() {
    std::vector<std::string> names;
    for (const auto& row : select("SELECT DISTINCT catalog_name FROM iceberg_tables "
                                  "WHERE catalog_name <> $1 ORDER BY 1 LIMIT 5",
                                  {catalog_})) {
      names.push_back(excerpt(row[0].value_or("")));
    }
    if (names.empty()) return;
    database_->runtime().warn(str("the catalog {} is empty, but its database has tables in {}",
                                  excerpt(catalog_), join(names, ", ")));
  }

  // Looked up anew until it is V1, since another client may create or migrate the tables.
  Layout layout(SqlConnection& sql) {
    if (layout_ == Layout::kV1) return layout_;
    const std::set<std::string> columns = sql.columns_of("iceberg_tables");
    if (layout_ == Layout::kMissing &&
        (columns.empty() || sql.columns_of("iceberg_namespace_properties").empty()))
      return Layout::kMissing;
    return layout_ = columns.contains("iceberg_type") ? Layout::kV1 : Layout::kV0;
  }

  bool is_missing() {
    return layout_ == Layout::kMissing && layout(*database_) == Layout::kMissing;
  }

  void create_if_missing() {
    if (is_missing()) database_->create_tables(kCreateTables);
  }

  std::string of_kind(SqlConnection& sql, bool is_view) {
    if (layout(sql) != Layout::kV1) return is_view ? " AND 1 = 0" : "";
    return is_view ? " AND iceberg_type = 'VIEW'"
                   : " AND (iceberg_type = 'TABLE' OR iceberg_type IS NULL)";
  }

  std::vector<std::string> list(const Namespace& space, bool views) {
    std::vector<std::string> names;
    for (const auto& row : select("SELECT table_name FROM iceberg_tables WHERE catalog_name = $1 "
                                  "AND table_namespace = $2" +
                                      of_kind(*database_, views),
                                  key(space))) {
      names.push_back(row[0].value_or(""));
    }
    std::ranges::sort(names);
    return names;
  }

  std::vector<SqlConnection::Row> select(const std::string& sql, const Parameters& parameters) {
    if (is_missing()) return {};
    return database_->query(sql, parameters);
  }

  void write(const std::function<void(SqlConnection&)>& body) {
    create_if_missing();
    database_->transaction([&](SqlConnection& sql) {
      body(sql);
      return true;
    });
  }

  bool exists(SqlConnection& sql, const Namespace& space) const {
    return !sql.query(kAtOrBelow, key(space)).empty();
  }

  void require(SqlConnection& sql, const Namespace& space) const {
    if (!exists(sql, space)) fail(kNotFound, "there is no namespace {}", format_name(space));
  }

  bool is_taken(SqlConnection& sql, const TableName& name) const {
    return !sql.query("SELECT 1 FROM iceberg_tables" + kNamed, key(name)).empty();
  }

  void set_properties(SqlConnection& sql, const Namespace& space, Properties properties) const {
    if (!properties.try_emplace(kMarker, "true").second) {
      fail(kInvalidArgument, "the namespace property '{}' is reserved", kMarker);
    }
    for (const auto& [name, value] : properties)
      put_row(sql, {catalog_, flatten(space), name, value});
  }

  // Of iceberg_namespace_properties, with its columns in their order.
  static void put_row(SqlConnection& sql, const Parameters& row) {
    sql.execute(
        "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, "
        "property_value) VALUES ($1, $2, $3, $4) ON CONFLICT (catalog_name, namespace, "
        "property_key) DO UPDATE SET property_value = excluded.property_value",
        row);
  }

  static void delete_row(SqlConnection& sql, const Parameters& key) {
    sql.execute(
        "DELETE FROM iceberg_namespace_properties" + kInNamespace + " AND property_key = $3", key);
  }

  std::optional<std::string> record(const std::string& key) {
    const auto rows = select("SELECT property_value FROM iceberg_namespace_properties" +
                                 kInNamespace + " AND property_key = $3",
                             {records_, "", key});
    return rows.empty() ? std::nullopt : rows[0][0];
  }

  bool insert(SqlConnection& sql, const TableName& name, const std::string& location) {
    require(sql, name.space);
    if (is_taken(sql, name)) return false;
    const bool typed = layout(sql) == Layout::kV1;
    if (name.is_view && !typed) {
      fail(kUnsupported, "views need the catalog's schema V1, and {} has V0", database_->title());
    }
    const char* type = name.is_view ? ", 'VIEW'" : ", 'TABLE'";
    return sql.execute(str("INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "
                           "metadata_location{}) VALUES ($1, $2, $3, $4{}) ON CONFLICT DO NOTHING",
                           typed ? ", iceberg_type" : "", typed ? type : ""),
                       key(name, {location})) == 1;
  }

  bool update(SqlConnection& sql, const PointerSwap& one) {
    return sql.execute(
               "UPDATE iceberg_tables SET previous_metadata_location = metadata_location, "
               "metadata_location = $5" +
                   kNamed + " AND metadata_location = $4" + of_kind(sql, one.name.is_view),
               key(one.name, {one.expected, one.next})) == 1;
  }

  bool update_alone(const PointerSwap& one) {
    try {
      return update(*database_, one);
    } catch (const Error& error) {
      if (error.code() != kCommitUnknown) throw;
      if (send_again(error, [&] { return update(*database_, one); })) return true;
      throw Overtaken(error.what());
    }
  }

  std::string rename(SqlConnection& sql, const TableName& from, const TableName& to) {
    require(sql, to.space);
    if (is_taken(sql, to)) fail(kAlreadyExists, "the name {} is taken", to.to_string());
    return change_one(sql, from, "UPDATE iceberg_tables SET table_namespace = $4, table_name = $5",
                      {flatten(to.space), to.name});
  }

  // Gives the metadata location.
  std::string change_one(SqlConnection& sql, const TableName& name, const std::string& statement,
                         const Parameters& more) {
    const auto rows =
        sql.run(statement + kNamed + of_kind(sql, name.is_view) + " RETURNING metadata_location",
                key(name, more), /*writes=*/true)
            .rows;
    if (rows.empty()) fail(kNotFound, "there is no {} {}", name.noun(), name.to_string());
    return rows[0][0].value_or("");
  }

  const std::shared_ptr<Database> database_;
  const std::string catalog_;
  const std::string records_;
  std::mutex mutex_;
  std::string identity_;
  std::atomic<bool> has_looked_elsewhere_ = false;
  std::atomic<Layout> layout_ = Layout::kMissing;
};

}  // namespace

std::shared_ptr<PointerStore> make_sql_store(std::shared_ptr<Database> database,
                                             std::string catalog_name) {
  return std::make_shared<SqlStore>(std::move(database), std::move(catalog_name));
}

}  // namespace nunatak
