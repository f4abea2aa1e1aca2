// Where a SQL catalog and its warehouse were when the tables were written, and whether they still
// are. Tables record absolute paths, so in a warehouse that was copied by hand they still lead to
// the original.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "kernel/catalog/pointer_catalog.h"

namespace nunatak {

struct Displacement {
  // Where the file lies now; unset for one that was never in the warehouse.
  std::optional<std::string> new_path(std::string_view path) const;

  std::string warehouse;
  std::vector<std::string> former_warehouses;
  bool has_original = false;  // It is a copy, and the original can be seen from here.
  bool is_relinked = false;   // Its path is the same, but leads through a link to another disk.
  std::string message;        // What has happened, and how to mend it.
};

// Any thread may call any method.
class Home {
 public:
  Home(std::shared_ptr<PointerStore> store, std::shared_ptr<FileIO> io,
       std::shared_ptr<Runtime> runtime, std::string warehouse);

  // Null while the warehouse is where its tables say. It is worked out at the first call.
  std::shared_ptr<const Displacement> displacement();
  void require_in_place();  // Throws kDenied.

  // Whether the catalog's database is another than the one that recorded its home.
  bool is_in_another_database();
  void record_once();  // Before a write. It keeps an earlier record.
  void record_anew();

  // That of the catalog that recorded its home; empty if none has.
  std::string recorded_identity();

  PointerStore& store() const { return *store_; }
  // The same catalog, with no guard on its writes.
  std::shared_ptr<CatalogBackend> unguarded_catalog() const;
  const std::shared_ptr<FileIO>& bare_io() const { return io_; }

 private:
  struct Record {
    std::string identity;
    std::string warehouse;
    std::string real_warehouse;  // With links resolved.
  };

  std::optional<Record> read_record();
  std::shared_ptr<const Displacement> find_displacement();
  std::vector<std::string> find_former_warehouses();
  bool is_copy_of(const std::string& folder, std::string_view original);

  const std::shared_ptr<PointerStore> store_;
  const std::shared_ptr<FileIO> io_;
  const std::shared_ptr<Runtime> runtime_;
  const std::string warehouse_;
  std::atomic<bool> is_in_place_ = false;
  std::atomic<bool> is_recorded_ = false;
  std::mutex mutex_;
  std::shared_ptr<const Displacement> displacement_;
};

// In a displaced warehouse it reads files from where they are now, and refuses to write.
std::shared_ptr<FileIO> make_guarded_io(std::shared_ptr<Home> home);

}  // namespace nunatak
