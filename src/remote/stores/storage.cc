#include "remote/stores/storage.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/concurrency.h"
#include "kernel/metadata/properties.h"
#include "remote/stores/object_files.h"
#include "remote/stores/routes.h"

namespace nunatak {
namespace {

// Removes objects of one bucket in batches, and then one by one whatever those left.
class Removal {
 public:
  Removal(ObjectStore& bucket, std::vector<std::string>& failures)
      : bucket_(bucket), failures_(failures) {}

  void run(std::span<const Object> objects) {
    constexpr int kBatchesAtOnce = 3;  // S3 counts each key against its limit of 3,500 a second.
    const BucketSetup& setup = bucket_.setup();
    const size_t size = bucket_.batch_size();
    const auto remove_batch = [&](size_t i) {
      try_batch(objects.subspan(i * size, std::min(size, objects.size() - i * size)));
    };
    parallel_for(*setup.link.steady_runtime, kBatchesAtOnce, (objects.size() + size - 1) / size,
                 remove_batch);
    parallel_for(*setup.link.steady_runtime, setup.tuning.requests_at_once, left_.size(),
                 [&](size_t i) { remove_one(*left_[i]); });
  }

 private:
  // A store that fails a batch may still take its objects singly.
  void try_batch(std::span<const Object> batch) {
    std::optional<std::vector<std::string>> keys;
    try {
      if (batch.size() > 1 && takes_batches_) keys = bucket_.remove_batch(batch);
    } catch (const Error&) {
      takes_batches_ = false;
    }
    const std::lock_guard lock(mutex_);
    for (const Object& object : batch) {
      if (!keys || std::ranges::count(*keys, object.key) > 0) left_.push_back(&object);
    }
  }

  // Once retries have run out several times, the store is down, and the rest fail without waiting.
  void remove_one(const Object& object) {
    constexpr int kMaxOutages = 3;
    std::unique_lock lock(mutex_);
    if (outages_ >= kMaxOutages) {
      failures_.push_back(str("cannot remove {}: the store keeps failing", object.location));
      return;
    }
    lock.unlock();
    try {
      bucket_.remove(object);
    } catch (const Error& error) {
      lock.lock();
      failures_.emplace_back(error.what());
      if (error.code() == kIo) ++outages_;
    }
  }

  ObjectStore& bucket_;
  std::mutex mutex_;
  std::vector<std::string>& failures_;
  std::vector<const Object*> left_;
  std::atomic<bool> takes_batches_ = true;
  int outages_ = 0;
};

class RoutedStorage : public Storage {
 public:
  RoutedStorage(const Properties& settings, std::shared_ptr<Runtime> runtime)
      : allowance_(std::make_shared<Allowance>(runtime->memory)),
        routes_(settings, std::move(runtime)) {}

  void grant(const std::string& prefix, Properties settings,
             std::function<Properties()> refresh) override {
    routes_.grant(prefix, settings, std::move(refresh));
  }

  std::shared_ptr<InputFile> open(const std::string& path) override {
    return open_with(path, std::nullopt);
  }

  std::shared_ptr<InputFile> open_expecting(const std::string& path, int64_t size) override {
    return open_with(path, size);
  }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    if (is_local(path)) return local_->create(path);
    auto [bucket, object] = to_object(path);
    return create_object(std::move(bucket), std::move(object), allowance_);
  }

  std::vector<std::string> list(const std::string& folder) override {
    if (is_local(folder)) return local_->list(folder);
    std::vector<std::string> names;
    each_below(folder, false, [&](ListedFile file) { names.push_back(std::move(file.path)); });
    std::ranges::sort(names);
    return names;
  }

  void walk(const std::string& folder, const std::function<void(ListedFile)>& visit) override {
    if (is_local(folder)) return local_->walk(folder, visit);
    each_below(folder, true, [&](ListedFile file) {
      file.path.insert(0, folder.ends_with('/') ? folder : folder + "/");
      visit(std::move(file));
    });
  }

  void remove(const std::string& path) override {
    if (is_local(path)) return local_->remove(path);
    const auto [bucket, object] = to_deletable_object(path);
    bucket->remove(object);
  }

  std::vector<std::string> remove_many(std::span<const std::string> paths) override {
    std::vector<std::string> failures;
    std::map<std::shared_ptr<ObjectStore>, std::vector<Object>> by_bucket;
    for (const std::string& path : paths) {
      try {
        if (is_local(path)) {
          local_->remove(path);
          continue;
        }
        auto [bucket, object] = to_deletable_object(path);
        by_bucket[bucket].push_back(std::move(object));
      } catch (const Error& error) {
        failures.emplace_back(error.what());
      }
    }
    for (const auto& [bucket, objects] : by_bucket) Removal(*bucket, failures).run(objects);
    return failures;
  }

  bool allows_deletes(std::string_view location) const override {
    const Properties settings = settings_for(location);
    return flag_property(settings, "s3.delete-enabled", true) ||
           !settings_below(settings, "s3.delete.tags.").empty();  // Which then stand for deletes.
  }

  int requests_at_once(std::string_view location) const override {
    return routes_.requests_at_once(location);
  }

  bool try_lock(const std::string& folder, std::shared_ptr<void>& lock) override {
    return !is_local(folder) || local_->try_lock(folder, lock);
  }

  Properties settings_for(std::string_view location) const override {
    return is_local(location) ? Properties() : routes_.settings_for(location);
  }

 private:
  // Without a key, a request would be about the bucket itself. Some servers resolve dots.
  Routes::Route to_object(const std::string& path) {
    constexpr size_t kMaxKeyBytes = 1024;
    Routes::Route route = routes_.to(path);
    const std::string& key = route.object.key;
    const std::vector<std::string> parts = split(key, '/');
    if (key.find_first_not_of('/') == key.npos || key.size() > kMaxKeyBytes || !is_utf8(key) ||
        std::ranges::count(parts, "..") > 0) {
      fail(kInvalidArgument,
           "{} cannot name an object: a key has 1 to {} bytes of UTF-8, and no folder called '..'",
           printable(path), kMaxKeyBytes);
    }
    return route;
  }

  Routes::Route to_deletable_object(const std::string& path) {
    if (!allows_deletes(path)) fail(kDenied, "cannot remove {}: s3.delete-enabled is false", path);
    return to_object(path);
  }

  std::shared_ptr<InputFile> open_with(const std::string& path, std::optional<int64_t> size) {
    if (is_local(path)) return local_->open(path);
    auto [bucket, object] = to_object(path);
    return open_object(std::move(bucket), std::move(object), size, allowance_);
  }

  // Paths are relative to the folder. The empty objects that stand for folders are left out.
  void each_below(const std::string& folder, bool deep,
                  const std::function<void(ListedFile)>& visit) {
    auto [bucket, prefix] = routes_.to(folder);
    if (!prefix.key.empty() && !prefix.key.ends_with('/')) prefix.key += '/';
    std::set<std::string> pages;
    for (std::string page;;) {
      Listing listing = bucket->list(prefix, deep, page);
      page = listing.next_page;
      if (!pages.insert(page).second) fail(kIo, "cannot list {}: the store repeats a page", folder);
      for (ListedFile& file : listing.files) {
        if (!file.path.starts_with(prefix.key)) {
          fail(kIo, "cannot list {}: the store gave {}, which is not in it", folder,
               excerpt(file.path));
        }
        if (file.path.ends_with('/')) continue;
        file.path.erase(0, prefix.key.size());
        visit(std::move(file));
      }
      if (page.empty()) return;
    }
  }

  std::shared_ptr<FileIO> local_ = make_local_io();
  std::shared_ptr<Allowance> allowance_;
  mutable Routes routes_;
};

}  // namespace

std::shared_ptr<Storage> make_storage(const Properties& settings,
                                      std::shared_ptr<Runtime> runtime) {
  return std::make_shared<RoutedStorage>(settings, std::move(runtime));
}

}  // namespace nunatak
