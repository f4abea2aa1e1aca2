#include "remote/catalogs/hive/hive_store.h"

#include <algorithm>
#include <cstring>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/hive/hive_client.h"
#include "remote/catalogs/hive/hive_records.h"
#include "remote/catalogs/metastore.h"
#include "remote/http/retry.h"

namespace nunatak {
namespace {

constexpr size_t kTablesPerCall = 100;
const std::string kLockKey = "engine.hive.lock-enabled";

Thrift text(const std::string& value) { return Thrift::string(value); }

// Hive 3 shows its insert-only tables only to a client that says that it knows of them.
Thrift capabilities() { return Thrift::of({Thrift::list(Thrift::kI32, {Thrift::i32(2)})}); }

Properties parameters_in(const Thrift& table) { return table[HiveTable::kParameters].properties(); }

// Empty if the metastore answers with `code`.
std::optional<Thrift> unless(ErrorCode code, const std::function<Thrift()>& call) {
  std::optional<Thrift> answer;
  tolerating({code}, [&] { answer = call(); });
  return answer;
}

class HiveStore : public Metastore, public ForeignTables {
 public:
  HiveStore(const Properties& settings, std::string warehouse, std::shared_ptr<Runtime> runtime)
      : Metastore("Hive's metastore", /*has_views=*/true),
        client_(settings, std::move(runtime)),
        warehouse_(std::move(warehouse)),
        locks_(flag_property(settings, kLockKey, true)),
        lock_patience_ms_(size_property(settings, "lock-timeout-ms", 180'000)),
        // Metastores whose database dates from before 2.3 hold no more.
        max_value_bytes_(size_property(settings, "iceberg.hive.table-property-max-size", 4000)) {}

  std::vector<Namespace> namespaces() override {
    std::vector<Namespace> all;
    const Thrift names = client_.read("get_all_databases", {}, {kIo});
    for (const Thrift& name : names.items) all.push_back({name.text});
    return all;
  }

  std::optional<ForeignTable> foreign_table(const TableName& name) override {
    const auto table = name.space.size() == 1 ? get_table(name) : std::nullopt;
    if (!table) return std::nullopt;
    const Thrift all{.kind = Thrift::kI16, .number = -1};
    const Thrift partitions =
        (*table)[HiveTable::kPartitionKeys].items.empty()
            ? Thrift()
            : client_.read("get_partitions", {text(name.space[0]), text(name.name), all},
                           {kNotFound, kIo});
    return foreign_table_of(*table, partitions.items);
  }

  void rename_foreign(const TableName& from, const TableName& to) override {
    if (parameters(to)) fail(kAlreadyExists, "the name {} is taken", to.to_string());
    rename(from, to);
  }

  void drop_foreign(const TableName& name) override { drop(name); }

 private:
  Thrift get_database(const std::string& name) {
    return client_.read("get_database", {text(name)}, {kNotFound, kIo});
  }

  std::optional<Properties> database(const std::string& name) override {
    const auto found = unless(kNotFound, [&] { return get_database(name); });
    return found ? std::optional(properties_of_database(*found)) : std::nullopt;
  }

  bool create_database(const std::string& name, const Properties& given) override {
    Properties properties = given;
    properties.try_emplace("hive.metastore.database.owner", client_.user());
    if (!warehouse_.empty()) properties.try_emplace("location", str("{}/{}.db", warehouse_, name));
    Thrift record = Thrift::of({text(name)});
    set_database_properties(record, properties);
    try {
      client_.write("create_database", {record}, {kAlreadyExists, kInvalidArgument, kIo});
      return true;
    } catch (const HiveRefusal& error) {
      // Losing a race may show as a broken key.
      if (error.code() != kAlreadyExists && !database(name)) throw;
      return false;
    }
  }

  void change_database(const std::string& name, const Change& change) override {
    Thrift record = get_database(name);
    const Properties before = properties_of_database(record);
    Properties wanted = before;
    change(wanted);
    set_database_properties(record, wanted);
    client_.write("alter_database", {text(name), record}, {kIo, kNotFound});
    // Older versions pass over these in silence.
    const Properties after = properties_of_database(get_database(name));
    for (const char* key : {"location", "comment"}) {
      const std::string old = text_property(before, key);
      if (text_property(wanted, key) != old && text_property(after, key) == old)
        fail(kUnsupported, "this metastore did not change the {} of {}", key, name);
    }
  }

  bool drop_database_if_empty(const std::string& name) override {
    if (!table_names(name).empty()) return false;
    const Thrift no = Thrift::boolean(false);  // To deleting files, and to dropping tables.
    client_.write("drop_database", {text(name), no, no}, {kNotFound, kInvalidArgument, kIo});
    return true;
  }

  std::vector<Thrift> table_names(const std::string& database) {
    return client_.read("get_all_tables", {text(database)}, {kIo}).items;
  }

  // Methods that end in _req came in 2.3, and those that they replace went in 4.0.1.
  Thrift read_tables(const std::string& method, const std::string& database, const Thrift& names,
                     const HiveClient::Exceptions& exceptions) {
    const auto answer = unless(kUnsupported, [&] {
      return client_.read(method + "_req", {Thrift::of({text(database), names, capabilities()})},
                          exceptions);
    });
    return answer ? (*answer)[1] : client_.read(method, {text(database), names}, exceptions);
  }

  std::map<std::string, Properties> entries(const std::string& database) override {
    std::map<std::string, Properties> all;
    const std::vector<Thrift> names = table_names(database);
    for (auto next = names.begin(); next != names.end();) {
      const auto first =
          std::exchange(next, next + std::min<size_t>(kTablesPerCall, names.end() - next));
      const Thrift tables = read_tables("get_table_objects_by_name", database,
                                        Thrift::list(Thrift::kString, {first, next}),
                                        {kIo, kInvalidArgument, kNotFound});
      for (const Thrift& table : tables.items)
        all[table[HiveTable::kName].text] = parameters_in(table);
    }
    return all;
  }

  std::optional<Thrift> get_table(const TableName& name) {
    return unless(kNotFound, [&] {
      return read_tables("get_table", name.space[0], text(name.name), {kIo, kNotFound});
    });
  }

  std::optional<Properties> parameters(const TableName& name) override {
    const auto table = get_table(name);
    return table ? std::optional(parameters_in(*table)) : std::nullopt;
  }

  // The name is a unique key, but the metastore is slow to recover from breaking one.
  bool create(const PointerSwap& swap) override {
    const std::optional<HiveLock> held =
        lock(swap.name, swap.table ? swap.table->properties : Properties());
    if (get_table(swap.name)) return false;
    if (!database(swap.name.space[0]))
      fail(kNotFound, "there is no namespace {}", format_name(swap.name.space));
    const Thrift table =
        new_hive_table(swap, client_.user(), client_.runtime().now_ms(), max_value_bytes_);
    try {
      client_.write("create_table", {table}, {kAlreadyExists, kInvalidArgument, kIo, kNotFound});
      return true;
    } catch (const HiveRefusal& error) {
      // The metastore retries by itself, and may then trip over its own first try.
      const auto found = in_doubt(error, [&] { return parameters(swap.name); });
      if (found)
        return text_property(*found, "uuid") == text_property(parameters_in(table), "uuid");
      if (error.code() == kIo) throw Unsent(error.what());
      throw;
    }
  }

  // The table's own choice comes first, since all its writers must make the same one.
  std::optional<HiveLock> lock(const TableName& name, const Properties& properties) {
    if (!flag_property(properties, kLockKey, locks_)) return std::nullopt;
    return std::optional<HiveLock>(std::in_place, client_, name.space[0], name.name,
                                   lock_patience_ms_);
  }

  // Without a lock, the metastore has to check the location. It is not asked to otherwise, since
  // the check fails where parameters are CLOBs, as in Derby and Oracle.
  void alter(const TableName& name, const Thrift& table, const std::string& expected,
             bool is_locked) {
    Properties wishes{{"DO_NOT_UPDATE_STATS", "true"}};
    if (!is_locked) {
      wishes["expected_parameter_key"] = kMetadataKey;
      wishes["expected_parameter_value"] = expected;
    }
    const Thrift context = Thrift::of({Thrift::map(wishes)});
    client_.write("alter_table_with_environment_context",
                  {text(name.space[0]), text(name.name), table, context}, {kInvalidArgument, kIo});
  }

  void alter(const Thrift& stored, const PointerSwap& swap, bool is_locked,
             bool with_columns = true) {
    Thrift table = stored;
    show_in_hive_table(table, swap, max_value_bytes_, with_columns);
    try {
      alter(swap.name, table, swap.expected, is_locked);
    } catch (const HiveRefusal& error) {
      // Unless told otherwise, it matches columns by position and refuses what Iceberg allows.
      if (!with_columns || !std::strstr(error.what(), "types incompatible")) throw;
      alter(stored, swap, is_locked, /*with_columns=*/false);
      client_.runtime().warn(
          str("the metastore still shows the old columns of {}, since it has "
              "hive.metastore.disallow.incompatible.col.type.changes. Iceberg's engines are not "
              "affected",
              swap.name.to_string()));
    }
  }

  bool update(const PointerSwap& swap) override {
    std::optional<HiveLock> held =
        lock(swap.name, swap.replaced_table ? swap.replaced_table->properties : Properties());
    const auto stored = get_table(swap.name);
    if (!stored || !is_at(parameters_in(*stored), swap.name, swap.expected)) return false;
    if (held) held->keep_alive();
    try {
      alter(*stored, swap, held.has_value());
    } catch (const HiveRefusal& error) {
      if (!in_doubt(error, [&] { return is_now_at(swap.name, swap.expected); }))
        throw Overtaken(error.what());
      if (error.code() == kIo) throw Unsent(error.what());
      throw;
    } catch (const Error& error) {
      if (error.code() != kCommitUnknown || !in_doubt(error, [&] { return arrives(swap); })) throw;
    }
    if (held && !held->release())
      fail(kCommitUnknown, "the lock on {} expired during the commit", swap.name.to_string());
    return true;
  }

  // The lock is kept meanwhile: a call that came late would undo the next commit.
  bool arrives(const PointerSwap& swap) {
    Retries looks(client_.runtime(), {.max_attempts = 6});
    while (!is_now_at(swap.name, swap.next)) {
      if (!looks.wait()) return false;
    }
    return true;
  }

  // Under the lock, or it could write back a location that a commit has just replaced.
  void rename(const TableName& from, const TableName& to) override {
    const std::optional<HiveLock> held = lock(from, parameters(from).value_or(Properties()));
    std::optional<Thrift> table = get_table(from);
    if (!table) fail(kNotFound, "there is no {} {}", from.noun(), from.to_string());
    const Properties stored = parameters_in(*table);
    if (!from.is_view && !equals_ignoring_case(text_property(stored, "EXTERNAL"), "true")) {
      fail(kDenied, "{} is not an external table, so the metastore would move its files",
           from.to_string());
    }
    table->set(HiveTable::kDatabase, text(to.space[0])).set(HiveTable::kName, text(to.name));
    alter(from, *table, text_property(stored, kMetadataKey), held.has_value());
  }

  void drop(const TableName& name) override {
    client_.write("drop_table",
                  {text(name.space[0]), text(name.name), /*deleteData=*/Thrift::boolean(false)},
                  {kNotFound, kIo});
  }

  HiveClient client_;
  const std::string warehouse_;
  const bool locks_;
  const int64_t lock_patience_ms_;
  const size_t max_value_bytes_;
};

}  // namespace

std::shared_ptr<PointerStore> make_hive_store(const Properties& settings, std::string warehouse,
                                              std::shared_ptr<Runtime> runtime) {
  return std::make_shared<HiveStore>(settings, std::move(warehouse), std::move(runtime));
}

}  // namespace nunatak
