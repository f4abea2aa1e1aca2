#include "backends/sql_store.h"

#include <unistd.h>

#include <mutex>
#include <set>

#include "backends/sqlite.h"
#include "base/error.h"
#include "base/text.h"

namespace nunatak {
namespace {

using Parameters = std::vector<std::string>;

constexpr const char* kCreateTables[] = {
    "CREATE TABLE IF NOT EXISTS iceberg_tables (catalog_name VARCHAR(255) NOT NULL, "
    "table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL, "
    "metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), "
    "iceberg_type VARCHAR(5), PRIMARY KEY (catalog_name, table_namespace, table_name))",
    "CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (catalog_name VARCHAR(255) NOT NULL, "
    "namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255), property_value VARCHAR(1000), "
    "PRIMARY KEY (catalog_name, namespace, property_key))",
};

// In every statement ?1 is the catalog's name, ?2 the namespace and ?3 the table's name.
const std::string kNamed = " WHERE catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3";
const std::string kInNamespace = " WHERE catalog_name = ?1 AND namespace = ?2";
// A row whose only purpose is to make its namespace exist.
const std::string kMarker = "exists";

// Not LIKE, which ignores letter case in SQLite. "/" is the character after ".".
std::string at_or_below(const std::string& column) {
  return str(" WHERE catalog_name = ?1 AND ({0} = ?2 OR ({0} > ?2 || '.' AND {0} < ?2 || '/'))",
             column);
}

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
  SqlStore(std::string path, std::string catalog_name, std::shared_ptr<Runtime> runtime)
      : path_(std::move(path)), catalog_(std::move(catalog_name)), runtime_(std::move(runtime)) {}

  std::vector<Namespace> namespaces() override {
    const std::lock_guard lock(mutex_);
    std::vector<Namespace> all;
    for (const auto& row :
         select("SELECT table_namespace FROM iceberg_tables WHERE catalog_name = ?1 UNION "
                "SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = ?1",
                {catalog_})) {
      if (!row[0].value_or("").empty()) all.push_back(split(*row[0], '.'));
    }
    return all;
  }

  std::optional<Properties> namespace_properties(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    if (!exists(space)) return std::nullopt;
    Properties properties;
    for (const auto& row : select(
             "SELECT property_key, property_value FROM iceberg_namespace_properties" + kInNamespace,
             key(space))) {
      if (row[0] && row[0] != kMarker) properties[*row[0]] = row[1].value_or("");
    }
    return properties;
  }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    write([&] {
      if (exists(space))
        fail(kAlreadyExists, "the namespace {} already exists", format_name(space));
      set_properties(space, properties);
      return true;
    });
  }

  void update_namespace(const Namespace& space, const Properties& set,
                        const std::vector<std::string>& remove) override {
    write([&] {
      require(space);
      for (const std::string& name : remove) {
        database_->execute(
            "DELETE FROM iceberg_namespace_properties" + kInNamespace + " AND property_key = ?3",
            {catalog_, flatten(space), name});
      }
      set_properties(space, set);
      return true;
    });
  }

  void drop_namespace(const Namespace& space) override {
    write([&] {
      require(space);
      database_->execute("DELETE FROM iceberg_namespace_properties" + kInNamespace, key(space));
      if (exists(space))
        fail(kInvalidArgument, "the namespace {} is not empty", format_name(space));
      return true;
    });
  }

  std::vector<std::string> tables(const Namespace& space) override { return list(space, false); }
  std::vector<std::string> views(const Namespace& space) override { return list(space, true); }

  bool has_table(const TableName& name) override { return pointer(name).has_value(); }

  void rename_table(const TableName& from, const TableName& to) override {
    write([&] {
      require(to.space);
      if (is_taken(to)) fail(kAlreadyExists, "the name {} is taken", to.to_string());
      change_one(from, "UPDATE iceberg_tables SET table_namespace = ?4, table_name = ?5",
                 {flatten(to.space), to.name});
      return true;
    });
  }

  void drop_table(const TableName& name) override {
    write([&] {
      change_one(name, "DELETE FROM iceberg_tables", {});
      return true;
    });
  }

  std::optional<std::string> pointer(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    const auto rows = select(
        "SELECT metadata_location FROM iceberg_tables" + kNamed + of_kind(name.is_view), key(name));
    return rows.empty() ? std::nullopt : rows[0][0];
  }

  bool swap(const std::vector<PointerSwap>& swaps) override {
    return write([&] {
      return std::ranges::all_of(swaps, [&](const PointerSwap& one) {
        if (one.expected.empty()) return insert(one.name, one.next);
        return database_->execute(
                   "UPDATE iceberg_tables SET metadata_location = ?5, "
                   "previous_metadata_location = ?4" +
                       kNamed + " AND metadata_location = ?4" + of_kind(one.name.is_view),
                   key(one.name, {one.expected, one.next})) == 1;
      });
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

  // Looked up anew until it is V1, since another client may create or migrate the tables.
  Layout layout() {
    if (layout_ == Layout::kV1 ||
        (!database_ && access(path_.c_str(), F_OK) != 0 && errno == ENOENT)) {
      return layout_;
    }
    if (!database_) database_.emplace(path_, runtime_);
    std::set<std::string> columns;
    for (const auto& row :
         database_->query("SELECT name FROM pragma_table_info('iceberg_tables') UNION ALL "
                          "SELECT name FROM pragma_table_info('iceberg_namespace_properties')")) {
      columns.insert(to_lower(row[0].value_or("")));
    }
    if (!columns.contains("table_name") || !columns.contains("property_key")) return layout_;
    return layout_ = columns.contains("iceberg_type") ? Layout::kV1 : Layout::kV0;
  }

  std::string of_kind(bool is_view) {
    if (layout() != Layout::kV1) return is_view ? " AND 1 = 0" : "";
    return is_view ? " AND iceberg_type = 'VIEW'"
                   : " AND (iceberg_type = 'TABLE' OR iceberg_type IS NULL)";
  }

  std::vector<std::string> list(const Namespace& space, bool views) {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> names;
    for (const auto& row : select("SELECT table_name FROM iceberg_tables WHERE catalog_name = ?1 "
                                  "AND table_namespace = ?2" +
                                      of_kind(views) + " ORDER BY 1",
                                  key(space))) {
      names.push_back(row[0].value_or(""));
    }
    return names;
  }

  std::vector<Sqlite::Row> select(const std::string& sql, const Parameters& parameters) {
    if (layout_ == Layout::kMissing && layout() == Layout::kMissing) return {};
    return database_->query(sql, parameters);
  }

  bool write(const std::function<bool()>& body) {
    const std::lock_guard lock(mutex_);
    if (!database_) database_.emplace(path_, runtime_);
    if (layout_ == Layout::kMissing && layout() == Layout::kMissing) {
      database_->transaction([&] {
        for (const char* statement : kCreateTables) database_->execute(statement);
        return true;
      });
    }
    return database_->transaction(body);
  }

  bool exists(const Namespace& space) {
    return !select("SELECT 1 FROM iceberg_namespace_properties" + at_or_below("namespace") +
                       " UNION ALL SELECT 1 FROM iceberg_tables" + at_or_below("table_namespace") +
                       " LIMIT 1",
                   key(space))
                .empty();
  }

  void require(const Namespace& space) {
    if (!exists(space)) fail(kNotFound, "there is no namespace {}", format_name(space));
  }

  bool is_taken(const TableName& name) {
    return !select("SELECT 1 FROM iceberg_tables" + kNamed, key(name)).empty();
  }

  void set_properties(const Namespace& space, Properties properties) {
    if (!properties.try_emplace(kMarker, "true").second) {
      fail(kInvalidArgument, "the namespace property '{}' is reserved", kMarker);
    }
    for (const auto& [name, value] : properties) {
      database_->execute(
          "INSERT OR REPLACE INTO iceberg_namespace_properties (catalog_name, namespace, "
          "property_key, property_value) VALUES (?1, ?2, ?3, ?4)",
          {catalog_, flatten(space), name, value});
    }
  }

  bool insert(const TableName& name, const std::string& location) {
    require(name.space);
    if (is_taken(name)) return false;
    const bool typed = layout() == Layout::kV1;
    if (name.is_view && !typed) {
      fail(kUnsupported, "views need the catalog's schema V1, and {} has V0", path_);
    }
    const char* type = name.is_view ? ", 'VIEW'" : ", 'TABLE'";
    database_->execute(str("INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, "
                           "metadata_location{}) VALUES (?1, ?2, ?3, ?4{})",
                           typed ? ", iceberg_type" : "", typed ? type : ""),
                       key(name, {location}));
    return true;
  }

  void change_one(const TableName& name, const std::string& statement, const Parameters& more) {
    if (database_->execute(statement + kNamed + of_kind(name.is_view), key(name, more)) == 0) {
      fail(kNotFound, "there is no {} {}", name.noun(), name.to_string());
    }
  }

  std::string path_;
  std::string catalog_;
  std::shared_ptr<Runtime> runtime_;

  std::mutex mutex_;
  std::optional<Sqlite> database_;
  Layout layout_ = Layout::kMissing;
};

}  // namespace

std::shared_ptr<PointerStore> make_sqlite_store(std::string path, std::string catalog_name,
                                                std::shared_ptr<Runtime> runtime) {
  return std::make_shared<SqlStore>(std::move(path), std::move(catalog_name), std::move(runtime));
}

}  // namespace nunatak
