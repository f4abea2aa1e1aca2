#include "support/memory_store.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/error.h"

namespace nunatak::test {
namespace {

class MemoryStore : public PointerStore {
 public:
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

  void drop_table(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    take(name);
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
    for (const PointerSwap& one : swaps) pointers_[one.name] = one.next;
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
  std::map<TableName, std::string> pointers_;
};

}  // namespace

std::shared_ptr<PointerStore> make_memory_store() { return std::make_shared<MemoryStore>(); }

}  // namespace nunatak::test
