#include "kernel/catalog/pointer_catalog.h"

#include <algorithm>

#include "kernel/base/compression.h"
#include "kernel/base/error.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "kernel/catalog/deletion_gate.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/catalog/name_changes.h"
#include "kernel/catalog/pointer_ownership.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

using Outcome = CommitResult::Outcome;

// A name becomes one folder, whatever it holds. Some engines read "%", "#" and "?" as a URI does.
std::string folder_for(std::string name) {
  for (char& c : name) {
    if (!is_letter(c) && !is_digit(c) && c != '-' && (c & 0x80) == 0) c = '_';
  }
  return std::string(first_code_points(name, 60));
}

bool leaves_doubt(const Error& error) {
  return error.code() == kCommitUnknown ||
         (error.code() == kIo && dynamic_cast<const Unsent*>(&error) == nullptr);
}

TableState parse_version(std::string_view text, const std::string& location,
                         const SnapshotsJson* known) {
  auto table = known != nullptr ? parse_metadata_after(text, *known) : std::nullopt;
  if (!table) return {std::make_shared<TableMetadata>(parse_metadata(text)), location};
  auto snapshots = std::make_shared<SnapshotsJson>(*table, known);
  return {std::make_shared<TableMetadata>(std::move(*table)), location, std::move(snapshots)};
}

class PointerCatalog : public CatalogBackend, public NameCommitter {
 public:
  PointerCatalog(std::shared_ptr<PointerStore> store, std::shared_ptr<FileIO> io,
                 std::shared_ptr<Runtime> runtime, std::string warehouse,
                 std::shared_ptr<Home> home)
      : store_(std::move(store)),
        io_(std::move(io)),
        runtime_(std::move(runtime)),
        warehouse_(std::move(warehouse)),
        home_(std::move(home)),
        ownership_(*store_, home_.get()) {}

  NameStore& names() override { return *store_; }

  std::string usual_location(const TableName& name) override {
    const auto properties = store_->namespace_properties(name.space);
    std::string location(
        without_trailing_slash(text_property(properties.value_or(Properties()), "location")));
    if (location.empty()) {
      if (warehouse_.empty()) return "";
      location = warehouse_;
      for (const std::string& level : name.space) {
        location += "/" + folder_for(level) + store_->folder_suffix();
        if (&level != name.space.data() && holds_table(location)) location += ".db";
      }
    }
    return location + "/" + folder_for(name.name);
  }

  std::string default_location(const TableName& name) override {
    std::string location = usual_location(name);
    if (location.empty()) {
      fail(kInvalidArgument,
           "{} has no place for its files: set the catalog's 'warehouse', or give the namespace or "
           "the {} a location",
           name.to_string(), name.noun());
    }
    Namespace below = name.space;
    below.push_back(name.name);
    // What lies there may be a user's files, or those of a renamed or dropped table.
    const bool is_taken =
        (runtime_->enforces("fresh-folder") && io_->any_file_below(location)) ||
        (name.name.find('.') == std::string::npos && store_->namespace_properties(below));
    return is_taken ? location + "-" + runtime_->random_uuid().substr(0, 8) : location;
  }

  std::optional<TableState> load(const TableName& name, const TableState& known) override {
    PointerStore::Check check = [](std::string_view, const TableMetadata&) {};
    for (auto location = store_->vouched_pointer(name, check); location;) {
      if (*location == known.location) return known;
      try {
        return at_place(*location, [&] {
          const std::string text = read_metadata_text(*io_, *location);
          TableState state = parse_version(text, *location, known.snapshots_json.get());
          check(text, *state.metadata);
          return state;
        });
      } catch (const Error& error) {
        // A newer commit may have trimmed the file away since we read the pointer.
        if (error.code() != kNotFound) throw;
        const auto missing = std::exchange(location, store_->vouched_pointer(name, check));
        if (location != missing) continue;
        fail(kNotFound,
             "{}. If the table was registered from another catalog, whose commits have since "
             "removed that version, drop it here, without PURGE, and register it again",
             error.what());
      }
    }
    return std::nullopt;
  }

  std::vector<CommitResult> commit_all(const std::vector<TableCommit>& commits) override {
    return commit_with_names(commits, {});
  }

  bool can_commit_names() override { return store_->can_swap_and_rename(); }

  std::vector<CommitResult> commit_with_names(const std::vector<TableCommit>& commits,
                                              const NameChanges& names) override {
    for (const auto& [name, view] : names.views) {
      if (store_->pointer(name).value_or("") != view.location ||
          store_->has_table({name.space, name.name}))
        fail(kConflict, "another commit has changed {}. Nothing was committed", name.to_string());
    }
    std::vector<CommitResult> results(std::max<size_t>(commits.size(), 1));
    const auto answer = [&](Outcome outcome, const std::string& cause) {
      for (CommitResult& result : results) {
        result = {outcome, outcome == Outcome::kStale ? TableState() : result.state, cause};
      }
      return results;
    };
    for (const TableCommit& one : commits) {
      const std::string unmet = unmet_requirement(*one.base.metadata, one.commit.requirements);
      if (!unmet.empty()) return answer(Outcome::kStale, unmet);
    }
    if (home_) home_->record_once();
    std::vector<PointerSwap> swaps;
    try {
      for (size_t i = 0; i < commits.size(); ++i) {
        const auto& [name, base, commit] = commits[i];
        TableMetadata next =
            apply_updates(*base.metadata, base.location, commit.updates, runtime_->now_ms());
        const std::optional<bool> is_borrowed = ownership_.mark(name, *base.metadata, next);
        results[i].state = write_next(base, std::move(next));
        swaps.push_back({name, base.location, results[i].state.location, results[i].state.metadata,
                         nullptr, base.metadata, true, is_borrowed});
      }
      for (const auto& [name, view] : names.views)
        swaps.push_back(write_view(name, view.location, view.metadata));
    } catch (...) {
      discard(swaps);
      throw;
    }
    const auto [outcome, cause] = swap(swaps, names.renames);
    // After a rename, the gate would ask about another table.
    for (size_t i = 0; i < commits.size() && outcome == Outcome::kDone && names.renames.empty();
         ++i) {
      remove_trimmed_files(commits[i].name, *commits[i].base.metadata, results[i].state);
    }
    return answer(outcome, cause);
  }

  TableState register_table(const TableName& name, const std::string& location,
                            Provenance provenance) override {
    TableState state{read_metadata(*io_, location), location};
    if (home_) {
      home_->require_in_place();
      home_->record_once();
    }
    enter({.name = name,
           .next = location,
           .table = state.metadata,
           .is_borrowed = ownership_.is_borrowed_if_registered(name, state, provenance)});
    ownership_.forget();
    if (provenance == Provenance::kUnknown) {
      const auto dropped =
          find_dropped(*store_, name.space, state.metadata->uuid, parent_of(location));
      if (dropped) forget_drop(*store_, *dropped);
    }
    return state;
  }

  Ownership ownership(const TableName& name, const TableState& table) override {
    const auto is_twin = [&](const TableName& other) {
      if (other == name || store_->is_link(other)) return false;
      std::optional<TableState> state;
      tolerating({kNotFound, kCorrupt}, [&] { state = load(other, {}); });
      return state && state->metadata->uuid == table.metadata->uuid;
    };
    if (store_->is_link(name)) return {"is a link to a table elsewhere", true};
    return {ownership_.why_borrowed(name, table), false,
            std::ranges::any_of(ownership_.tables_at(parent_of(table.location)), is_twin)};
  }

  std::vector<TableName> tables_at(const std::string& metadata_folder) override {
    return ownership_.tables_at(metadata_folder);
  }

  Home* home() override { return home_.get(); }

  void register_view(const TableName& name, const std::string& location) override {
    const ViewMetadata view = read_view(location);
    enter({name, "", location, nullptr, &view});
  }

  std::optional<ViewState> load_view(const TableName& name) override {
    const auto location = store_->pointer(name);
    if (!location) return std::nullopt;
    return ViewState{read_view(*location), *location};
  }

  bool commit_view(const TableName& name, const std::string& base_location,
                   const ViewMetadata& next) override {
    const PointerSwap entry = write_view(name, base_location, next);
    const auto [outcome, cause] = swap({entry});
    if (outcome == Outcome::kUnknown) {
      if (points_at(name, entry.next)) return true;
      fail(kCommitUnknown, "it is unknown whether the view {} changed: {}", name.to_string(),
           cause);
    }
    return outcome == Outcome::kDone;
  }

 private:
  PointerSwap write_view(const TableName& name, const std::string& base_location,
                         const ViewMetadata& next) {
    // Unlike a table's, a view's metadata is gzipped by default.
    TableMetadata placed{.location = next.location, .properties = next.properties};
    placed.properties.try_emplace("write.metadata.compression-codec", "gzip");
    const std::string location =
        next_metadata_location(placed, base_location, runtime_->random_uuid());
    write_metadata(location, to_json(next));
    return {name, base_location, location, nullptr, &next};
  }

  ViewMetadata read_view(const std::string& location) {
    return at_place(location, [&] { return parse_view(read_metadata_text(*io_, location)); });
  }

  void enter(const PointerSwap& entry) {
    const TableName& name = entry.name;
    try {
      if (store_->swap({entry})) return;
    } catch (const Error& error) {
      if (!leaves_doubt(error)) throw;
      if (points_at(name, entry.next)) return;
      fail(kCommitUnknown, "it is unknown whether {} was registered: {}", name.to_string(),
           error.what());
    }
    fail(kAlreadyExists, "the {} {} already exists", name.noun(), name.to_string());
  }

  // False if the store does not say.
  bool points_at(const TableName& name, const std::string& location) {
    try {
      return store_->pointer(name) == location;
    } catch (const Error&) {
      return false;
    }
  }

  bool holds_table(const std::string& folder) { return !io_->list(folder + "/metadata").empty(); }

  TableState write_next(const TableState& base, TableMetadata next) {
    if (next.uuid.empty()) next.uuid = runtime_->random_uuid();
    std::string location = next_metadata_location(next, base.location, runtime_->random_uuid());
    auto snapshots = std::make_shared<SnapshotsJson>(next, base.snapshots_json.get());
    write_metadata(location, to_json(next, *snapshots));
    return {std::make_shared<TableMetadata>(std::move(next)), std::move(location),
            std::move(snapshots)};
  }

  void write_metadata(const std::string& location, std::string text) {
    // Nothing that we could not read back may become the table.
    if (text.size() > kMaxMetadataBytes || !is_utf8(text)) {
      fail(kInvalidArgument, "the table's metadata must be UTF-8, within the limit of {} bytes",
           kMaxMetadataBytes);
    }
    if (location.ends_with(".gz.metadata.json")) text = compress(Codec::kGzip, text);
    try {
      io_->write_file(location, text);
    } catch (const Error& error) {
      if (error.code() != kAlreadyExists) io_->remove_quietly(location);
      throw;
    }
  }

  // Removes the new files only if the swap certainly did not happen.
  std::pair<Outcome, std::string> swap(const std::vector<PointerSwap>& swaps,
                                       const PointerStore::Renames& renames = {}) {
    try {
      runtime_->check_interrupt();
      if (renames.empty() ? store_->swap(swaps) : store_->swap_and_rename(swaps, renames))
        return {Outcome::kDone, ""};
    } catch (const Overtaken& error) {
      const Outcome outcome = outcome_by_log(swaps[0]);
      if (outcome != Outcome::kStale) return {outcome, error.what()};
    } catch (const Error& error) {
      if (leaves_doubt(error)) return {Outcome::kUnknown, error.what()};
      discard(swaps);
      throw;
    } catch (const std::exception& error) {
      return {Outcome::kUnknown, error.what()};
    }
    discard(swaps);
    return {Outcome::kStale, "another commit came first"};
  }

  // The log is the newest part of the history. If it reaches back to the base, it would show ours.
  Outcome outcome_by_log(const PointerSwap& swap) noexcept {
    try {
      const auto now = swap.table ? load(swap.name, {}) : std::nullopt;
      const auto has = [&](const std::string& file) {
        return now->location == file ||
               std::ranges::count(now->metadata->metadata_log, file, &MetadataLogEntry::file) > 0;
      };
      if (!now || now->location == swap.expected) return Outcome::kUnknown;
      if (has(swap.next)) return Outcome::kDone;
      return has(swap.expected) ? Outcome::kStale : Outcome::kUnknown;
    } catch (const std::exception&) {
      return Outcome::kUnknown;
    }
  }

  void discard(const std::vector<PointerSwap>& swaps) {
    for (const PointerSwap& one : swaps) io_->remove_quietly(one.next);
  }

  // The commit has landed, so a failure here only leaves orphans.
  void remove_trimmed_files(const TableName& name, const TableMetadata& base,
                            const TableState& next) noexcept {
    const TableMetadata& table = *next.metadata;
    const std::string enabled =
        text_property(table.properties, "write.metadata.delete-after-commit.enabled");
    if (!equals_ignoring_case(enabled, "true")) return;
    std::vector<std::string> trimmed;
    for (const MetadataLogEntry& old : base.metadata_log) {
      if (std::ranges::count(table.metadata_log, old.file, &MetadataLogEntry::file) == 0)
        trimmed.push_back(old.file);
    }
    if (trimmed.empty()) return;
    try {
      DeletionGate gate(*io_, *runtime_, *this, name, next);
      std::erase_if(trimmed,
                    [&](const auto& file) { return !gate.owns(file, FileKind::kMetadata); });
      if (gate.ban().empty()) gate.remove(trimmed, FileKind::kMetadata);
    } catch (const std::exception&) {
      return;
    }
  }

  std::shared_ptr<PointerStore> store_;
  std::shared_ptr<FileIO> io_;
  std::shared_ptr<Runtime> runtime_;
  std::string warehouse_;
  std::shared_ptr<Home> home_;
  PointerOwnership ownership_;
};

}  // namespace

bool PointerStore::swap_and_rename(const std::vector<PointerSwap>&, const Renames&) {
  fail(kUnsupported, "the catalog cannot rename as part of a commit");
}

bool PointerStore::send_again(const Error& doubt, const std::function<bool()>& write) {
  try {
    return write();
  } catch (const Error&) {
    throw Error(kCommitUnknown, doubt.what());
  }
}

std::shared_ptr<CatalogBackend> make_pointer_catalog(std::shared_ptr<PointerStore> store,
                                                     std::shared_ptr<FileIO> io,
                                                     std::shared_ptr<Runtime> runtime,
                                                     std::string warehouse,
                                                     std::shared_ptr<Home> home) {
  return std::make_shared<PointerCatalog>(std::move(store), std::move(io), std::move(runtime),
                                          std::move(warehouse), std::move(home));
}

}  // namespace nunatak
