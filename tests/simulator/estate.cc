#include "simulator/estate.h"

#include "kernel/base/error.h"
#include "kernel/catalog/home.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/retention/reachable.h"
#include "support/memory_io.h"

namespace nunatak::test {

Estate::Estate(uint64_t seed, const std::string& disabled_rule)
    : runtime(std::make_shared<SeededRuntime>(seed)),
      io(make_memory_io([clock = runtime] { return clock->clock_ms.load(); })) {
  runtime->disabled_rule = disabled_rule;
  // The code under test might swallow an exception, so the objection waits until it is done.
  watch_->hook = [this](const Call& call) {
    const std::string path(call.subject);
    std::string objection;
    if (call.method == "create") {
      just_created_.insert(path);
      actor_->files.insert(path);
      writers_[path] = actor_->lineage;
      if (actor_->site->is_copy) objection = "a copied warehouse wrote it";
    } else if (call.method == "remove" && !just_created_.contains(path) && exists(path)) {
      ++files_removed;
      objection = objection_to_removing(path);
    }
    if (violation_.empty() && !objection.empty()) violation_ = str("{}: {}", path, objection);
    return Fault::kNone;
  };
}

LoadedTable Estate::connect(Site& site, const TableName& name) {
  std::shared_ptr<FileIO> watched = with_faults(io, watch_);
  std::shared_ptr<Home> home;
  if (!site.store->identity().empty()) {
    home = std::make_shared<Home>(site.store, watched, runtime, site.warehouse);
    watched = make_guarded_io(home);
  }
  return {Context(watched, runtime),
          make_pointer_catalog(site.store, watched, runtime, site.warehouse, home),
          name,
          {std::make_shared<TableMetadata>()}};
}

LoadedTable Estate::open(const Entry& entry) {
  LoadedTable table = connect(*entry.site, entry.name);
  table.state = table.backend->load(entry.name).value();
  return table;
}

void Estate::add_users_file(const std::string& path, bool may_be_orphan) {
  io->write_file(path, "the user's");
  users_files_[path] = may_be_orphan;
}

void Estate::copy_folder(const std::string& from, const std::string& to) {
  io->walk(from, [&](const ListedFile& file) {
    const std::string copy = to + file.path.substr(from.size());
    io->write_file(copy, io->read_file(file.path, SIZE_MAX));
    users_files_[copy] = false;
  });
}

void Estate::act_as(Entry& actor, bool is_asked_cleanup, const std::function<void()>& work) {
  actor_ = &actor;
  is_asked_cleanup_ = is_asked_cleanup;
  just_created_.clear();
  std::exception_ptr failure;
  try {
    work();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  if (!violation_.empty()) throw Violation("a bystander was harmed. " + violation_);
  if (failure) std::rethrow_exception(failure);
}

std::string Estate::objection_to_removing(const std::string& path) {
  if (const auto users = users_files_.find(path); users != users_files_.end())
    return users->second && is_asked_cleanup_ ? "" : "it is a user's file";
  if (writers_.at(path) != actor_->lineage) return "it is another table's";
  if (actor_->lineage->owner == nullptr) return "";  // It was purged, so this is all that is left.
  if (actor_->lineage->owner != actor_->site) return "the catalog does not own the table";
  if (has_twin(*actor_)) return "the table has a second name";
  if (actor_->files.contains(path)) return "";
  for (const Entry& other : entries) {
    if (other.lineage == actor_->lineage && &other != actor_ && !other.site->is_copy &&
        needs_of(other).contains(path))
      return "a twin in another catalog wrote it, and needs it";
  }
  return "";
}

std::set<std::string> Estate::needs_of(const Entry& entry) {
  const std::string pointer = entry.site->store->pointer(entry.name).value();
  std::set<std::string> paths{pointer};
  if (!exists(pointer)) return paths;
  Reach reach(Context(io, runtime), false);
  reach.allow_missing();
  reach.everything({read_metadata(*io, pointer), pointer},
                   [&](const std::string& path, FileKind kind) {
                     if (kind != FileKind::kMetadata) paths.insert(path);
                   });
  return paths;
}

std::string Estate::missing_file(const Entry& entry) {
  for (const std::string& path : needs_of(entry)) {
    if (!exists(path)) return path;
  }
  return "";
}

bool Estate::has_twin(const Entry& entry) const {
  return std::ranges::any_of(entries, [&](const Entry& other) {
    return &other != &entry && other.site == entry.site && other.lineage == entry.lineage;
  });
}

bool Estate::exists(const std::string& path) const {
  return std::ranges::binary_search(io->list(std::string(parent_of(path))), file_name_of(path));
}

}  // namespace nunatak::test
