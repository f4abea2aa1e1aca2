#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nunatak/key_manager.h"
#include "nunatak/schema.h"
#include "nunatak/table.h"
#include "nunatak/transaction.h"

#pragma GCC visibility push(default)
namespace nunatak {

struct TableDefinition {
  Schema schema;
  std::string partition_by;  // Such as "month(ts), bucket(16, id)".
  std::string sort_by;       // Such as "city, ts DESC".
  std::vector<std::string> identifier_fields;
  std::string location;   // Below the warehouse if empty.
  Properties properties;  // "format-version" picks the format; the default is 2.
};

// Names are dotted, as "sales.eu.orders". Quote a part that holds a dot with " or `.
// Copies share one connection, which any thread may use.
class Catalog {
 public:
  const std::string& name() const;
  // Its type, and the settings that it was opened with. Secrets are masked.
  const Properties& properties() const;

  void create_namespace(std::string_view name, const Properties& properties = {}) const;
  void drop_namespace(std::string_view name) const;  // It must be empty.
  bool has_namespace(std::string_view name) const;
  std::vector<std::string> list_namespaces(std::string_view parent = {}) const;
  Properties namespace_properties(std::string_view name) const;
  void update_namespace(std::string_view name, const Properties& set,
                        const std::vector<std::string>& remove = {}) const;

  Table table(std::string_view name) const;
  bool has_table(std::string_view name) const;
  std::vector<std::string> list_tables(std::string_view namespace_name) const;
  std::vector<std::string> list_views(std::string_view namespace_name) const;
  Table create_table(std::string_view name, const TableDefinition& definition) const;
  // The table appears at commit, together with whatever the transaction wrote.
  Transaction begin_create(std::string_view name, const TableDefinition& definition) const;
  // A replaced table keeps its history and properties, and starts main afresh.
  Transaction begin_create_or_replace(std::string_view name,
                                      const TableDefinition& definition) const;
  // A table from elsewhere can be read and written, but none of its files is deleted until
  // adopt_table() takes it over.
  Table register_table(std::string_view name, const std::string& metadata_location) const;
  void rename_table(std::string_view from, std::string_view to) const;
  // Deletes no file. True if restore_table() can bring it back.
  bool drop_table(std::string_view name) const;
  // Brings back the table that was last dropped under this name.
  Table restore_table(std::string_view name) const;

  // Opens a *.metadata.json or a table's folder, for reading only. The folder of one of this
  // catalog's tables is read at the catalog's version. With `moved`, paths under the
  // location that the table records are read from the folder that holds its metadata/.
  Table open_path(const std::string& path, bool moved = false) const;

  struct [[gnu::visibility("hidden")]] Impl;
  explicit Catalog(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

// What is given here comes before the environment and the configuration file.
struct ConnectOptions {
  std::string warehouse;  // Where new tables go; ./warehouse if empty.
  std::string name;       // Picks a configured catalog; "default" if empty.
  std::string uri;        // Such as "sqlite:///lake.db"; catalog.db in the warehouse if empty.
  Properties properties;  // PyIceberg's keys.

  // Both are shared by all that the catalog is doing at once.
  int64_t memory_bytes = 0;  // If 0, 1 GiB; or half of a container's limit, if that is less.
  int threads = 0;           // How many work at once; one for each core if 0.

  // Both may be called from any thread. Warnings go to standard error by default. Once
  // `interrupted` answers true, running operations throw kCancelled.
  std::function<void(const std::string&)> on_warning;
  std::function<bool()> interrupted;

  // For encrypted tables, in place of the one that the encryption.* settings name.
  std::shared_ptr<KeyManager> key_manager;

  // Queues a task on the program's own thread pool, and must not run it at once. A task may wait.
  // Only work that nobody is waiting for goes there, so a pool that is busy cannot deadlock.
  std::function<void(std::function<void()>)> run_task;
};

// Checks the options. Nothing is opened or created until it is needed.
Catalog connect(const ConnectOptions& options = {});

}  // namespace nunatak
#pragma GCC visibility pop
