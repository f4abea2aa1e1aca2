#include "kernel/catalog/home.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"

namespace nunatak {
namespace {

std::string real_place_of(const std::string& warehouse) {
  return !warehouse.empty() && is_local(warehouse) ? real_path(warehouse).path : warehouse;
}

std::string describe(const Displacement& found, const std::string& former_identity) {
  const std::string origin = found.former_warehouses.empty()
                                 ? "the catalog " + former_identity
                                 : NormalPath(found.former_warehouses[0]).path;
  return str(
      "this warehouse {} {}{}. It can only be read until `nunatak relocate` makes it stand alone",
      found.has_original ? "is a copy of" : "was moved from", origin,
      found.is_relinked ? "" : ", where its tables still point");
}

class GuardedIO : public FileIO {
 public:
  explicit GuardedIO(std::shared_ptr<Home> home) : home_(std::move(home)), io_(*home_->bare_io()) {}

  std::shared_ptr<InputFile> open(const std::string& path) override {
    if (auto file = open_displaced(path)) return file;
    return io_.open(path);
  }
  std::shared_ptr<InputFile> open_expecting(const std::string& path, int64_t size) override {
    if (auto file = open_displaced(path)) return file;
    return io_.open_expecting(path, size);
  }
  std::vector<std::string> list(const std::string& folder) override {
    const auto displaced = home_->displacement();
    return io_.list(displaced ? displaced->new_path(folder).value_or(folder) : folder);
  }
  void walk(const std::string& folder, const std::function<void(ListedFile)>& visit) override {
    const auto displaced = home_->displacement();
    const auto actual = displaced ? displaced->new_path(folder) : std::nullopt;
    if (!actual) return io_.walk(folder, visit);
    io_.walk(*actual, [&](ListedFile file) {
      file.path.replace(0, actual->size(), without_trailing_slash(folder));
      visit(std::move(file));
    });
  }
  std::unique_ptr<OutputFile> create(const std::string& path) override {
    return writable().create(path);
  }
  void remove(const std::string& path) override { writable().remove(path); }
  std::vector<std::string> remove_many(std::span<const std::string> paths) override {
    return writable().remove_many(paths);
  }
  bool allows_deletes(std::string_view location) const override {
    return io_.allows_deletes(location);
  }
  int requests_at_once(std::string_view location) const override {
    return io_.requests_at_once(location);
  }
  bool try_lock(const std::string& folder, std::shared_ptr<void>& lock) override {
    return io_.try_lock(folder, lock);
  }
  // A worker would go to the original.
  Properties settings_for(std::string_view location) const override {
    return writable().settings_for(location);
  }

 private:
  FileIO& writable() const {
    home_->require_in_place();
    return io_;
  }

  // Null if there is no such copy: an earlier release wrote through a copy into the original.
  std::shared_ptr<InputFile> open_displaced(const std::string& path) {
    const auto displaced = home_->displacement();
    const auto actual = displaced ? displaced->new_path(path) : std::nullopt;
    std::shared_ptr<InputFile> file;
    if (actual) tolerating({kNotFound}, [&] { file = io_.open(*actual); });
    return file;
  }

  const std::shared_ptr<Home> home_;
  FileIO& io_;
};

}  // namespace

std::optional<std::string> Displacement::new_path(std::string_view path) const {
  const NormalPath normal(path);
  if (normal.is_surely_in(NormalPath(warehouse))) {
    // A warehouse may have been moved down, into a folder of its former place.
    const auto is_above = [&](const std::string& one) { return lies_in(warehouse, one); };
    if (std::ranges::any_of(former_warehouses, is_above)) return std::nullopt;
  }
  for (const std::string& former : former_warehouses) {
    const NormalPath root(former);
    if (normal.is_surely_in(root)) return warehouse + normal.path.substr(root.path.size());
  }
  return std::nullopt;
}

Home::Home(std::shared_ptr<PointerStore> store, std::shared_ptr<FileIO> io,
           std::shared_ptr<Runtime> runtime, std::string warehouse)
    : store_(std::move(store)),
      io_(std::move(io)),
      runtime_(std::move(runtime)),
      warehouse_(std::move(warehouse)) {}

std::optional<Home::Record> Home::read_record() {
  const auto text = store_->home_record();
  if (!text) return std::nullopt;
  const Json json =
      at_place("the catalog's record of its home", [&] { return Json::parse(*text); });
  return Record{json["identity"].string(), json["warehouse"].string(),
                json["real-warehouse"].string()};
}

bool Home::is_in_another_database() {
  const auto record = read_record();
  return record && store_->compare_identity(record->identity) != Kinship::kSame;
}

std::string Home::recorded_identity() { return read_record().value_or(Record()).identity; }

std::shared_ptr<CatalogBackend> Home::unguarded_catalog() const {
  return make_pointer_catalog(store_, io_, runtime_, warehouse_);
}

void Home::record_once() {
  if (is_recorded_) return;
  if (!read_record() && !displacement()) record_anew();
  is_recorded_ = true;
}

void Home::record_anew() {
  const Properties record{{"identity", store_->identity()},
                          {"warehouse", warehouse_},
                          {"real-warehouse", real_place_of(warehouse_)}};
  store_->set_home_record(JsonWriter().value(record).take());
  const std::lock_guard lock(mutex_);
  displacement_ = nullptr;
}

std::shared_ptr<const Displacement> Home::displacement() {
  if (is_in_place_) return nullptr;
  std::unique_lock lock(mutex_);
  if (displacement_) return displacement_;
  lock.unlock();
  auto found = find_displacement();
  is_in_place_ = !found;
  lock.lock();
  return displacement_ = std::move(found);
}

void Home::require_in_place() {
  if (!displacement()) return;
  std::unique_lock lock(mutex_);
  displacement_ = nullptr;  // Another process may have relocated it since.
  lock.unlock();
  if (const auto displaced = displacement()) fail(kDenied, "{}", displaced->message);
}

std::shared_ptr<const Displacement> Home::find_displacement() {
  if (store_->database_file().empty() || !runtime_->enforces("copied-warehouse")) return nullptr;
  const auto record = read_record();
  const Kinship kinship = record ? store_->compare_identity(record->identity) : Kinship::kUnknown;
  if (kinship == Kinship::kSame && record->warehouse == warehouse_) return nullptr;

  Displacement found{warehouse_, find_former_warehouses(), kinship == Kinship::kAnother};
  // Where the catalog has stayed with the original, the copy is only a backup of its files.
  std::erase_if(found.former_warehouses, [&](const std::string& former) {
    const bool exists = io_->any_file_below(former).has_value();
    // A link that led to the warehouse may now lead to its copy.
    const bool is_with_it =
        (kinship == Kinship::kSame && real_place_of(former) == record->real_warehouse) ||
        (lies_in(store_->database_file(), former) && !lies_in(warehouse_, former));
    found.has_original |= exists && !is_with_it && !lies_in(warehouse_, former);
    return exists && is_with_it;
  });
  found.is_relinked = record && kinship != Kinship::kSame && record->warehouse == warehouse_ &&
                      record->real_warehouse != real_place_of(warehouse_);
  if (found.former_warehouses.empty() && kinship != Kinship::kAnother && !found.is_relinked)
    return nullptr;
  found.message = describe(found, record ? record->identity : "");
  return std::make_shared<Displacement>(std::move(found));
}

// A metadata folder outside the warehouse gives one away if the warehouse has a copy of it.
std::vector<std::string> Home::find_former_warehouses() {
  std::vector<std::string> found;
  if (warehouse_.empty() || !is_local(warehouse_)) return found;
  std::vector<std::string> pointers;
  for (auto& [name, pointer] : store_->pointers("")) pointers.push_back(std::move(pointer));
  for (const Namespace& space : store_->noted_namespaces()) {
    for (DroppedTable& dropped : dropped_tables(*store_, space))
      pointers.push_back(std::move(dropped.metadata_location));
  }
  for (const std::string& pointer : pointers) {
    const std::string_view folder = parent_of(pointer);
    const NormalPath normal(folder);
    const auto holds_it = [&](const std::string& one) {
      return normal.is_surely_in(NormalPath(one));
    };
    if (std::ranges::any_of(found, holds_it)) continue;
    if (lies_in(folder, warehouse_) && tolerating({kNotFound}, [&] { io_->open(pointer); }))
      continue;
    const size_t start = folder.size() - std::min(folder.size(), normal.path.size());
    // The longest ending first, down to the table's folder and its metadata/.
    for (size_t at = folder.find('/', start + 1); at < folder.rfind('/');
         at = folder.find('/', at + 1)) {
      if (!is_copy_of(warehouse_ + std::string(folder.substr(at)), folder)) continue;
      found.emplace_back(folder.substr(0, at));
      break;
    }
  }
  return found;
}

// Whether the folder has metadata of a table or view that says that it lies around `original`.
bool Home::is_copy_of(const std::string& folder, std::string_view original) {
  std::vector<std::string> names = io_->list(folder);
  std::erase_if(names, [](const std::string& name) { return !is_metadata_file(name); });
  if (names.empty() || is_same_place(folder, original)) return false;
  return std::ranges::any_of(names, [&](const std::string& name) {
    std::string location;
    tolerating({kCorrupt, kNotFound}, [&] {
      location = Json::parse(read_metadata_text(*io_, folder + "/" + name))["location"].string();
    });
    return lies_in(original, location) && !lies_in(folder, location);
  });
}

std::shared_ptr<FileIO> make_guarded_io(std::shared_ptr<Home> home) {
  return std::make_shared<GuardedIO>(std::move(home));
}

}  // namespace nunatak
