#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/catalog/table_name.h"
#include "kernel/metadata/updates.h"
#include "kernel/metadata/views/view_metadata.h"
#include "nunatak/error.h"

namespace nunatak {

struct SnapshotsJson;

struct TableState {
  MetadataPtr metadata;
  std::string location;  // Of the metadata file; empty if the table does not exist yet.
  std::shared_ptr<const SnapshotsJson> snapshots_json;  // Null unless we have written to the table.
};

struct ViewState {
  ViewMetadata metadata;
  std::string location;  // Of the metadata file; empty if the view does not exist yet.
};

struct TableCommit {
  TableName name;
  TableState base;
  Commit commit;
};

struct CommitResult {
  enum class Outcome {
    kDone,
    kStale,    // Another commit came first. This one certainly did not land.
    kUnknown,  // It may have landed, or may yet.
  };
  Outcome outcome;
  TableState state;  // What landed or may have, if that is known.
  std::string cause;
  bool is_final = false;  // For kUnknown: the table has been looked at, and did not settle it.
};

struct DropsOnlyWithPurge : Error {
  explicit DropsOnlyWithPurge(const std::string& message)
      : Error(ErrorCode::kUnsupported, message) {}
};

// What a catalog knows about names, whatever else it does.
class NameStore {
 public:
  virtual ~NameStore() = default;

  // Every namespace that has properties or tables. Their ancestors exist by implication.
  virtual std::vector<Namespace> namespaces() = 0;
  // Those one level below `parent`, which is empty for the top.
  virtual std::vector<Namespace> child_namespaces(const Namespace& parent);
  // Those of namespaces() at or below `space`, also for one who may list nothing above it.
  std::vector<Namespace> namespaces_within(const Namespace& space);
  virtual std::optional<Properties> namespace_properties(const Namespace& space) = 0;
  virtual void create_namespace(const Namespace& space, const Properties& properties) = 0;
  virtual void update_namespace(const Namespace& space, const Properties& set,
                                const std::vector<std::string>& remove) = 0;
  virtual void drop_namespace(const Namespace& space) = 0;

  virtual std::vector<std::string> tables(const Namespace& space) = 0;
  virtual std::vector<std::string> views(const Namespace&) { return {}; }
  // These three serve views too.
  virtual bool has_table(const TableName& name) = 0;
  virtual void rename_table(const TableName& from, const TableName& to) = 0;
  // Gives the metadata file that it had last, if the store tells. Users' drops go through
  // drop_restorably(), in dropped_tables.h. It may throw DropsOnlyWithPurge.
  virtual std::string drop_table(const TableName& name) = 0;

  // For a catalog that has access to storage of its own.
  virtual bool can_purge() const { return false; }
  virtual void drop_and_purge(const TableName& name);
  // Whether it may delete a dropped table's files by itself, as managed catalogs do in time.
  virtual bool decides_fate_of_files() const { return false; }
  virtual bool can_register() const { return true; }

  // Nunatak's own records for a namespace, whose keys begin with kNotePrefix. A store with no
  // better place keeps them among the namespace's properties.
  virtual Properties notes(const Namespace& space);
  virtual void update_notes(const Namespace& space, const Properties& set,
                            const std::vector<std::string>& remove) {
    update_namespace(space, set, remove);
  }
  // Those that may have notes. In a store with a place of its own, notes outlast their namespace.
  virtual std::vector<Namespace> noted_namespaces() { return namespaces(); }
  virtual size_t max_notes() const { return 20; }
};

inline constexpr std::string_view kNotePrefix = "nunatak.dropped.";

// The properties of a namespace that are for users to see.
Properties without_notes(Properties properties);
Properties only_notes(Properties properties);

// Where a table comes from that is being registered.
enum class Provenance { kUnknown, kAnotherCatalog, kOurs };

// Whether a catalog may delete a table's files, as far as the catalog knows.
struct Ownership {
  std::string why_borrowed;  // Empty if it owns the table. Else it follows "the table".
  bool is_link = false;      // The name only leads to a table elsewhere, so it cannot be adopted.
  bool has_twin = false;     // Another of its names stands for the same files.
};

// The catalog makes a table only at once, and empty.
struct CannotStage : Error {
  explicit CannotStage(const std::string& message) : Error(ErrorCode::kUnsupported, message) {}
};

class Home;
class References;

// Any thread may call any method.
class CatalogBackend {
 public:
  virtual ~CatalogBackend() = default;

  virtual NameStore& names() = 0;
  // Where the name would put a table, whatever is there already.
  virtual std::string usual_location(const TableName& name) = 0;
  // For a new table: a folder that it shares with no other.
  virtual std::string default_location(const TableName& name) = 0;
  // Begins a new table, and gives the updates that will create it. A catalog may amend them, and
  // must add a location if its default_location() is empty. It may throw CannotStage.
  virtual Updates stage_create(const TableName& name, Updates definition);
  // For a catalog that does.
  virtual TableState create_empty(const TableName& name, const Updates& definition);
  // Empty if there is no such table. `known` is returned as it is if it is still current.
  virtual std::optional<TableState> load(const TableName& name, const TableState& known = {}) = 0;
  // Commits all or none, so the results share one outcome. Throws only if they certainly did not
  // land.
  virtual std::vector<CommitResult> commit_all(const std::vector<TableCommit>& commits) = 0;
  CommitResult commit(const TableName& name, const TableState& base, const Commit& commit);
  // The table is borrowed, unless it is known to be this catalog's.
  virtual TableState register_table(const TableName& name, const std::string& location,
                                    Provenance provenance = Provenance::kUnknown) = 0;
  virtual Ownership ownership(const TableName& name, const TableState& table) = 0;
  // The tables whose metadata file lies in the folder. None if the catalog cannot be asked that.
  virtual std::vector<TableName> tables_at(const std::string& /*metadata_folder*/) { return {}; }
  // Null for a catalog that cannot be copied by hand.
  virtual Home* home() { return nullptr; }
  // Null unless it has branches and tags that span its tables.
  virtual References* references() { return nullptr; }
  // Whether it compacts the table, expires it and deletes what no snapshot names, all by itself.
  virtual bool maintains(const TableMetadata& /*table*/) { return false; }
  // Where it has shown itself to differ from the usual catalog, in words for users.
  virtual std::vector<std::string> known_limits() { return {}; }

  virtual void register_view(const TableName& name, const std::string& location) = 0;
  virtual std::optional<ViewState> load_view(const TableName& name) = 0;
  // False if the view is no longer at `base_location`.
  virtual bool commit_view(const TableName& name, const std::string& base_location,
                           const ViewMetadata& next) = 0;
};

}  // namespace nunatak
