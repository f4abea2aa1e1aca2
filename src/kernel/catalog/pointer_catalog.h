// The catalog, implemented once for every store that can swap a pointer to a metadata file.
#pragma once

#include <map>
#include <memory>

#include "kernel/base/runtime.h"
#include "kernel/catalog/catalog_backend.h"
#include "kernel/catalog/name_changes.h"
#include "nunatak/error.h"
#include "nunatak/file_io.h"

namespace nunatak {

struct PointerSwap {
  TableName name;
  std::string expected;  // Empty to create the table.
  std::string next;

  // What `next` holds, for stores that show it. Null for the kind that it is not.
  MetadataPtr table;
  const ViewMetadata* view = nullptr;
  MetadataPtr replaced_table;
  bool is_our_json = false;         // The text of `next` is to_json(*table).
  std::optional<bool> is_borrowed;  // If set, it is recorded with the swap.
};

// The pointer has moved and no write is still on its way, but it may be this swap that moved it.
struct Overtaken : Error {
  explicit Overtaken(const std::string& message) : Error(ErrorCode::kCommitUnknown, message) {}
};

// How the catalog of some identity is related to this one.
enum class Kinship { kSame, kAnother, kUnknown };  // kAnother only if it can be seen to exist.

class PointerStore : public NameStore {
 public:
  virtual std::optional<std::string> pointer(const TableName& name) = 0;
  // For a store that knows more of the file than its location. `check` then throws for another.
  using Check = std::function<void(std::string_view text, const TableMetadata& table)>;
  virtual std::optional<std::string> vouched_pointer(const TableName& name, Check& /*check*/) {
    return pointer(name);
  }
  // Swaps all or none; false if a pointer is not as expected. Throwing kIo, kCommitUnknown or
  // anything but an Error leaves the outcome unknown. Unsent, or any other code, means that nothing
  // changed.
  virtual bool swap(const std::vector<PointerSwap>& swaps) = 0;
  // The same, and then the renames, in one step. It throws what rename_table() would.
  using Renames = std::vector<Rename>;
  virtual bool can_swap_and_rename() const { return false; }
  virtual bool swap_and_rename(const std::vector<PointerSwap>& swaps, const Renames& renames);

  // The metadata file of each table and view, or at least of those whose location holds `part`.
  virtual std::map<TableName, std::string> pointers(std::string_view part) = 0;

  // Whether a swap recorded the table as borrowed.
  virtual bool is_borrowed(const TableName& name, const TableMetadata& table) = 0;

  // Whether the name only leads to an entry elsewhere, as a resource link of Glue does.
  virtual bool is_link(const TableName& /*name*/) { return false; }

  // The same for every client of the catalog, and another for a copy of it. Empty where there is no
  // such thing, and then the rest of these are not used.
  virtual std::string identity() { return ""; }
  virtual Kinship compare_identity(const std::string& /*identity*/) { return Kinship::kUnknown; }
  virtual std::string database_file() const { return ""; }  // If it is kept in one.
  virtual std::optional<std::string> home_record() { return std::nullopt; }
  virtual void set_home_record(const std::string& /*text*/) {}
  // Another catalog that can be seen to have this table in its warehouse; empty if none can.
  virtual std::string catalog_around(const std::string& /*metadata_location*/) { return ""; }

  // Follows a namespace's name in that of its folder.
  virtual std::string folder_suffix() const { return ""; }

 protected:
  // Of two conditional writes only one can land, so one that got no answer may be sent again. False
  // may then be the work of the first. If it fails, the doubt is thrown.
  static bool send_again(const Error& doubt, const std::function<bool()>& write);
};

// `warehouse` may be empty. A new table then needs a location, or a namespace that has one. With a
// `home`, `io` should be its guarded one.
std::shared_ptr<CatalogBackend> make_pointer_catalog(std::shared_ptr<PointerStore> store,
                                                     std::shared_ptr<FileIO> io,
                                                     std::shared_ptr<Runtime> runtime,
                                                     std::string warehouse,
                                                     std::shared_ptr<Home> home = nullptr);

}  // namespace nunatak
