#include "rows/load/once/once.h"

#include <filesystem>

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"

namespace nunatak {
namespace {

// Larger runs are not merged again, which bounds the work of any one commit.
constexpr int64_t kSettledFiles = 1'000'000;

LoadedFile as_loaded(const Source& source) {
  return {source.key, source.size, source.modified_ms,
          source.etag.empty() ? 0 : int64_t{murmur3(source.etag)} + 1};
}

bool differ(const LoadedFile& then, const LoadedFile& now) {
  if (then.size != now.size) return true;
  if (then.etag_hash != 0 && now.etag_hash != 0) return then.etag_hash != now.etag_hash;
  return then.modified_ms != 0 && now.modified_ms != 0 && then.modified_ms != now.modified_ms;
}

bool is_local_key(std::string_view key) { return key.starts_with('/'); }

// Of what a file keeps when it is moved.
size_t likeness(std::string_view path, int64_t size, int64_t modified_ms) {
  return std::hash<std::string>()(str("{}/{}/{}", file_name_of(path), size, modified_ms));
}

void check_not_moved(const LoadedFile& loaded, const Source& alike) {
  std::error_code error;
  if (std::filesystem::equivalent(loaded.path, alike.key, error)) {
    fail(kInvalidArgument, "{} was loaded before as {}; name it by that path, or leave it out",
         alike.name, loaded.path);
  }
  if (std::filesystem::exists(loaded.path, error)) return;
  fail(kInvalidArgument,
       "{} seems to have been loaded before as {}, which is gone: its name, size and time are the "
       "same. Leave it out, or load it through a link at the old path; if it is another file, "
       "touch it",
       alike.name, loaded.path);
}

// A file that is still being written may end in half a row, and its rest would never be loaded.
void check_unchanged(const SourceList& sources, int64_t now_ms) {
  constexpr int64_t kSettledMs = 24 * 3'600'000;
  for (const auto next = sources.read(); const auto source = next();) {
    if (!is_local_key(source->key) || now_ms - source->modified_ms > kSettledMs) continue;
    const auto now = local_source(source->key);
    if (now && (now->size != source->size || now->modified_ms != source->modified_ms)) {
      fail(kIo, "{} changed while it was being loaded", source->name);
    }
  }
}

}  // namespace

void LoadRecord::guarded(const std::function<void()>& body) const {
  try {
    body();
  } catch (const Error& error) {
    if (error.code() != kNotFound && error.code() != kCorrupt) throw;
    fail(kCorrupt,
         "the record of loaded files is damaged or lost, so nothing more is loaded: {}. Restore "
         "that file, or set the table property {} to 'none' to load every file again",
         error.what(), pin_key(parent_for(*table_, branch_)->id));
  }
}

void LoadRecord::move_to(const MetadataPtr& table) {
  if (table == table_) return;
  Runs runs = table ? runs_at(context_, table, parent_for(*table, branch_)) : Runs();
  table_ = table;
  runs_ = std::move(runs);
  std::erase_if(readers_,
                [&](const auto& one) { return std::ranges::count(runs_, one.first) == 0; });
  try {
    guarded([&] {
      for (const std::string& name : runs_) {
        if (!readers_.contains(name)) readers_.emplace(name, open_run(*context_.io, *table, name));
      }
    });
  } catch (...) {
    table_ = nullptr;  // So that the next call tries again.
    throw;
  }
}

void LoadRecord::migrate(const LoadedTable& table) {
  const auto needs_it = [&](const MetadataPtr& version) {
    move_to(version);
    return !runs_.empty() && version->head(branch_) != nullptr && !has_last_load(*version);
  };
  if (!needs_it(table.state.metadata)) return;
  PendingCommit pending(context_, table.backend, table.name, table.state);
  pending.add_recipe([&](const MetadataPtr& version) {
    if (!needs_it(version)) return Updates();
    return record_load(*context_.io, *version, branch_, runs_, table.backend->maintains(*version));
  });
  pending.commit();
}

LoadRecord::Status LoadRecord::status_of(const Source& source) {
  Status status = Status::kNew;
  guarded([&] {
    for (auto& [name, reader] : readers_) {
      const LoadedFile* loaded = reader.find(source.key);
      if (loaded == nullptr) continue;
      status = differ(*loaded, as_loaded(source)) ? Status::kChanged : Status::kLoaded;
      return;
    }
  });
  return status;
}

void LoadRecord::visit_recent(const std::function<void(const LoadedFile&)>& visit) {
  constexpr int kMaxRuns = 5;
  constexpr int kMaxRunLength = 20'000;
  guarded([&] {
    for (const std::string& name :
         std::span(runs_).last(std::min<size_t>(runs_.size(), kMaxRuns))) {
      const LoadedFiles next = readers_.at(name).all();
      for (int left = kMaxRunLength; left > 0; --left) {
        const LoadedFile* file = next();
        if (file == nullptr) break;
        if (is_local_key(file->path)) visit(*file);
      }
    }
  });
}

void LoadRecord::check_none_moved(const SourceList& sources) {
  std::vector<size_t> recent;
  visit_recent([&](const LoadedFile& file) {
    recent.push_back(likeness(file.path, file.size, file.modified_ms));
  });
  if (recent.empty()) return;
  std::ranges::sort(recent);

  constexpr size_t kMaxSuspects = 10'000;
  std::map<size_t, Source> suspects;
  for (const auto next = sources.read(); auto source = next();) {
    context_.runtime->check_interrupt();
    const size_t hash = likeness(source->key, source->size, source->modified_ms);
    if (!is_local_key(source->key) || !std::ranges::binary_search(recent, hash)) continue;
    if (status_of(*source) == Status::kNew) suspects.try_emplace(hash, std::move(*source));
    if (suspects.size() == kMaxSuspects) break;
  }
  if (suspects.empty()) return;
  visit_recent([&](const LoadedFile& file) {
    const auto suspect = suspects.find(likeness(file.path, file.size, file.modified_ms));
    if (suspect != suspects.end()) check_not_moved(file, suspect->second);
  });
}

RecordEntry::RecordEntry(LoadRecord& record, PendingCommit& pending, const SourceList& sources)
    : record_(record), pending_(pending), sources_(sources), checked_(record.runs_) {
  pending.summarize_with([this](const MetadataPtr& table) { return summarize(table); });
}

RecordEntry::~RecordEntry() {
  for (const auto& [name, path] : written_) record_.context_.io->remove_quietly(path);
}

void RecordEntry::keep() {
  for (const std::string& name : listed_) written_.erase(name);
}

void RecordEntry::pin() {
  check_unchanged(sources_, record_.context_.runtime->now_ms());
  pending_.add_recipe([this](const MetadataPtr& table) {
    Updates updates = pins_;
    const bool keeps_only_copies = pending_.table().backend->maintains(*table);
    std::ranges::move(
        record_load(*record_.context_.io, *table, record_.branch_, listed_, keeps_only_copies),
        std::back_inserter(updates));
    return updates;
  });
}

// Each attempt to commit calls this, with the table that it builds on. The branch must still be
// there at the swap, so what is checked here is what holds then.
Properties RecordEntry::summarize(const MetadataPtr& table) {
  record_.move_to(table);
  Runs unseen = record_.runs_;
  std::erase_if(unseen,
                [&](const std::string& name) { return std::ranges::count(checked_, name) > 0; });
  check_still_new(unseen);
  checked_ = record_.runs_;

  if (own_run_.empty()) {
    own_run_ = write(sources_.count(),
                     [next = sources_.read(), file = LoadedFile()]() mutable -> const LoadedFile* {
                       const auto source = next();
                       return source ? &(file = as_loaded(*source)) : nullptr;
                     });
  }
  listed_ = merged(record_.runs_);
  listed_.push_back(own_run_);
  pins_ = repin_for_load(record_.context_, table, record_.branch_, record_.runs_);
  return {{kLoadedKey, join(listed_, ",")}};
}

void RecordEntry::check_still_new(const Runs& unseen) {
  if (unseen.empty()) return;
  for (const auto next = sources_.read(); const auto source = next();) {
    record_.guarded([&] {
      was_overtaken_ = std::ranges::any_of(unseen, [&](const std::string& name) {
        return record_.readers_.at(name).find(source->key) != nullptr;
      });
    });
    if (was_overtaken_) fail(kConflict, "another load has just loaded {}", source->name);
  }
}

// The newest runs become one where they are near in size, so that there are few, and each file is
// rewritten only a few times.
Runs RecordEntry::merged(Runs runs) {
  int64_t files = 0;
  auto first = runs.end();
  for (; first != runs.begin(); --first) {
    const int64_t older = files_in_run(first[-1]);
    if (older >= kSettledFiles || files >= kSettledFiles || (files > 0 && older > 2 * files)) break;
    files += older;
  }
  const Runs parts(first, runs.end());
  if (parts.size() < 2) return runs;
  if (!merges_.contains(parts)) {
    record_.guarded([&] {
      std::vector<LoadedFiles> all;
      for (const std::string& name : parts) all.push_back(record_.readers_.at(name).all());
      merges_.emplace(parts, write(files, merge_runs(std::move(all))));
    });
  }
  runs.erase(first, runs.end());
  runs.push_back(merges_.at(parts));
  return runs;
}

std::string RecordEntry::write(int64_t count, const LoadedFiles& files) {
  std::string name = new_run_name(*record_.context_.runtime, count);
  const std::string path = run_path(*record_.table_, name);
  write_run(*record_.context_.io, path, files);
  written_[name] = path;
  return name;
}

}  // namespace nunatak
