#include "support/memory_store.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "kernel/base/error.h"

namespace nunatak::test {
namespace {

class MemoryStore : public PointerStore {
 public:
  explicit MemoryStore(std::string file) : file_(std::move(file)) {}

  std::vector<Namespace> namespaces() override {
    const std::lock_guard lock(mutex_);
    std::set<Namespace> all;
    for (const auto& [space, properties] : properties_) all.insert(space);
    for (const auto& [name, location] : pointers_) all.insert(name.space);
    return {all.begin(), all.end()};
  }

  std::optional<Properties> namespace_properties(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    if (!exists(space)) return std::nullopt;
    const auto found = properties_.find(space);
    return found != properties_.end() ? found->second : Properties();
  }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    const std::lock_guard lock(mutex_);
    if (exists(space)) fail(kAlreadyExists, "the namespace {} already exists", format_name(space));
    properties_[space] = properties;
  }

  void update_namespace(const Namespace& space, const Properties& set,
                        const std::vector<std::string>& remove) override {
    const std::lock_guard lock(mutex_);
    require(space);
    for (const std::string& key : remove) properties_[space].erase(key);
    for (const auto& [key, value] : set) properties_[space][key] = value;
  }

  void drop_namespace(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    require(space);
    auto dropped = properties_.extract(space);
    if (!exists(space)) return;
    properties_.insert(std::move(dropped));
    fail(kInvalidArgument, "the namespace {} is not empty", format_name(space));
  }

  std::vector<std::string> tables(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> names;
    for (const auto& [name, location] : pointers_) {
      if (name.space == space) names.push_back(name.name);
    }
    return names;
  }

  bool has_table(const TableName& name) override { return pointer(name).has_value(); }

  void rename_table(const TableName& from, const TableName& to) override {
    const std::lock_guard lock(mutex_);
    require(to.space);
    if (pointers_.contains(to)) fail(kAlreadyExists, "the name {} is taken", to.to_string());
    pointers_[to] = take(from);
  }

  std::string drop_table(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    return take(name);
  }

  Properties notes(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    return notes_[space];
  }

  void update_notes(const Namespace& space, const Properties& set,
                    const std::vector<std::string>& remove) override {
    const std::lock_guard lock(mutex_);
    for (const std::string& key : remove) notes_[space].erase(key);
    for (const auto& [key, value] : set) notes_[space][key] = value;
  }

  std::map<TableName, std::string> pointers(std::string_view) override {
    const std::lock_guard lock(mutex_);
    return pointers_;
  }

  bool is_borrowed(const TableName&, const TableMetadata& table) override {
    const std::lock_guard lock(mutex_);
    return borrowed_.contains(table.uuid + table.location);
  }

  std::string identity() override { return file_; }
  Kinship compare_identity(const std::string& other) override {
    return other == file_ ? Kinship::kSame : Kinship::kAnother;
  }
  std::string database_file() const override { return file_; }
  std::optional<std::string> home_record() override { return home_; }
  void set_home_record(const std::string& text) override { home_ = text; }

  std::shared_ptr<PointerStore> copy_to(std::string file) {
    const std::lock_guard lock(mutex_);
    auto copy = std::make_shared<MemoryStore>(std::move(file));
    copy->properties_ = properties_;
    copy->notes_ = notes_;
    copy->pointers_ = pointers_;
    copy->borrowed_ = borrowed_;
    copy->home_ = home_;
    return copy;
  }

  std::optional<std::string> pointer(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    const auto found = pointers_.find(name);
    return found != pointers_.end() ? std::optional(found->second) : std::nullopt;
  }

  bool swap(const std::vector<PointerSwap>& swaps) override {
    const std::lock_guard lock(mutex_);
    for (const PointerSwap& one : swaps) {
      if (one.expected.empty()) require(one.name.space);
      if (pointer(one.name).value_or("") != one.expected) return false;
    }
    for (const PointerSwap& one : swaps) {
      pointers_[one.name] = one.next;
      if (one.is_borrowed == true) borrowed_.insert(one.table->uuid + one.table->location);
      if (one.is_borrowed == false) borrowed_.erase(one.table->uuid + one.table->location);
    }
    return true;
  }

 private:
  bool exists(const Namespace& space) {
    return std::ranges::any_of(namespaces(), [&](const Namespace& other) {
      return std::ranges::mismatch(space, other).in1 == space.end();
    });
  }

  void require(const Namespace& space) {
    if (!exists(space)) fail(kNotFound, "there is no namespace {}", format_name(space));
  }

  std::string take(const TableName& name) {
    const auto taken = pointers_.extract(name);
    if (!taken) fail(kNotFound, "there is no table {}", name.to_string());
    return taken.mapped();
  }

  std::recursive_mutex mutex_;
  std::map<Namespace, Properties> properties_;
  std::map<Namespace, Properties> notes_;
  std::map<TableName, std::string> pointers_;
  std::set<std::string> borrowed_;
  const std::string file_;
  std::optional<std::string> home_;
};

}  // namespace

std::shared_ptr<PointerStore> make_memory_store(std::string file) {
  return std::make_shared<MemoryStore>(std::move(file));
}

std::shared_ptr<PointerStore> copy_memory_store(PointerStore& store, std::string file) {
  return dynamic_cast<MemoryStore&>(store).copy_to(std::move(file));
}

}  // namespace nunatak::test
