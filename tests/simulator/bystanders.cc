// What people do around tables, with upkeep in between.

#include "kernel/base/error.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/catalog/ownership_records.h"
#include "kernel/catalog/table_folders.h"
#include "kernel/commit/restore.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "kernel/plan/planner.h"
#include "kernel/retention/adoption.h"
#include "kernel/retention/commits.h"
#include "kernel/retention/expiry.h"
#include "kernel/retention/orphans.h"
#include "kernel/retention/purge.h"
#include "kernel/retention/reachable.h"
#include "kernel/types/name_mapping.h"
#include "simulator/estate.h"
#include "simulator/simulation.h"
#include "support/memory_store.h"

namespace nunatak::test {
namespace {

const Namespace kSpace{"db"};

class Bystanders {
 public:
  Bystanders(uint64_t seed, const SimulationOptions& options, Tally& tally)
      : options_(options),
        tally_(tally),
        dice_(seed),
        estate_(seed, options.disabled_invariant),
        runtime_(*estate_.runtime) {
    // Some catalogs have an identity, as SQL ones do, and some have none, as Hive and Glue.
    for (const std::string folder : {"/prod", "/trial"}) {
      const bool shares_warehouse = !estate_.sites.empty() && dice_.one_in(4);
      estate_.sites.push_back({shares_warehouse ? "/prod" : folder,
                               make_memory_store(dice_.one_in(3) ? "" : folder + "/catalog.db")});
      estate_.sites.back().store->create_namespace(kSpace, {});
    }
  }

  void run() {
    for (int step = 0; step < kSteps; ++step) {
      if (estate_.entries.empty() || dice_.one_in(12)) {
        create();
      } else if (dice_.one_in(4)) {
        runtime_.sleep_ms(dice_.pick<int64_t>({kHourMs / 3, 4 * kDayMs, 31 * kDayMs, 31 * kDayMs}));
      } else {
        act_on(any_of(estate_.entries));
      }
    }
    check_garbage_goes();
    tally_["files deleted beside bystanders"] += estate_.files_removed;
  }

 private:
  static constexpr int kSteps = 36;

  template <typename T>
  T& any_of(std::list<T>& all) {
    return *std::next(all.begin(), dice_.below(all.size()));
  }

  void note(std::string_view deed, const Entry& entry) {
    ++tally_[std::string(deed)];
    if (options_.trace)
      std::puts(str("{} {} of {} at {}", deed, entry.name.to_string(),
                    entry.site->store->identity(), entry.site->warehouse)
                    .c_str());
  }

  TableName fresh_name() { return {kSpace, str("t{}", names_++)}; }
  std::string engine_name() { return runtime_.random_uuid() + "-00000.parquet"; }
  std::string users_name() { return str("{}.{}", dice_.unique(), dice_.pick({"csv", "parquet"})); }
  std::string any_name() { return dice_.one_in(2) ? engine_name() : users_name(); }
  bool is_owner(const Entry& entry) const { return entry.lineage->owner == entry.site; }

  void create() {
    Site& site = any_of(estate_.sites);
    if (site.is_copy) return;
    const TableName name = fresh_name();
    TableDefinition definition{.schema = Schema::parse("id int"),
                               .properties = {{"write.manifest.compression-codec", "none"}}};
    if (dice_.one_in(4)) {
      definition.properties["write.metadata.delete-after-commit.enabled"] = "true";
      definition.properties["write.metadata.previous-versions-max"] = "20";
    }
    const int place = dice_.below(6);
    if (place == 0)
      estate_.add_users_file(str("{}/db/{}/data/{}", site.warehouse, name.name, any_name()));
    if (place == 1) {
      definition.location = "/chosen/" + name.name;
      estate_.add_users_file(definition.location + "/data/" + any_name());
    }
    if (place == 2 && !estate_.entries.empty()) {
      const Lineage& other = *any_of(estate_.entries).lineage;
      if (other.owner != nullptr)
        definition.properties["write.data.path"] = other.location + "/data";
    }
    runtime_.sleep_ms(1);

    const bool is_nunataks = place < 3 || !dice_.one_in(3);
    Entry entry{&site, name, &estate_.lineages.emplace_back(&site, "", is_nunataks)};
    const bool is_made = tolerating({kDenied}, [&] {
      estate_.act_as(entry, false, [&] {
        const LoadedTable table = estate_.connect(site, name);
        if (!is_nunataks) return create_as_another_engine(table, entry, definition);
        const Updates updates = place_new_table(table, definition);
        check_place(apply_updates({}, "", updates, 0), definition.location.empty());
        commit_updates(table, updates);
      });
    });
    note(is_made ? "created" : "refused another's folder", entry);
    if (!is_made) return;
    entry.lineage->location = estate_.open(entry).metadata().location;
    estate_.entries.push_back(std::move(entry));
  }

  void check_place(const TableMetadata& table, bool is_usual) {
    if (is_usual && estate_.io->any_file_below(table.location))
      throw Violation("a bystander was harmed: a new table took over " + table.location);
    for (const Entry& other : estate_.entries) {
      if (lies_in(data_folder(table), other.lineage->location) && other.lineage->owner != nullptr)
        throw Violation("a bystander was harmed: a new table writes into " +
                        other.lineage->location);
    }
  }

  void create_as_another_engine(const LoadedTable& table, const Entry& entry,
                                TableDefinition definition) {
    definition.location = table.backend->default_location(table.name);
    definition.properties["owner"] = "spark";
    const auto metadata = std::make_shared<TableMetadata>(apply_updates(
        {}, "", define_table({}, definition, runtime_.random_uuid()), runtime_.now_ms()));
    const std::string path = next_metadata_location(*metadata, "", runtime_.random_uuid());
    table.context.io->write_file(path, to_json(*metadata));
    entry.site->store->swap({{table.name, "", path, metadata}});
  }

  // An owner may have deleted what its twins and copies still name.
  void act_on(Entry& entry) {
    const int roll = dice_.below(32);
    bool is_purged = false;
    try {
      estate_.act_as(entry, roll == 0, [&] {
        const LoadedTable table = estate_.open(entry);
        if (roll == 0) return clean_on_request(entry, table);
        if (roll < 10) return maintain(entry, table);
        if (roll == 10) {
          note("purged", entry);
          purge(table);
          is_purged = true;
          return;
        }
        if (roll < 24) return write(entry, table);
        roll < 27 ? add_users_files(entry, table) : change_names(entry, table);
      });
    } catch (const Error& error) {
      const bool may_be_refused = !is_owner(entry) || estate_.has_twin(entry);
      if (!may_be_refused || (error.code() != kDenied && error.code() != kNotFound))
        throw Violation(str("upkeep failed without cause: {}", error.what()));
      note("refused", entry);
    }
    if (is_purged) {
      entry.lineage->owner = nullptr;
      estate_.entries.remove_if([&](const Entry& one) { return &one == &entry; });
    }
    if (roll > 10) return;
    for (const Entry& one : estate_.entries) {
      const std::string missing = is_owner(one) ? estate_.missing_file(one) : "";
      if (!missing.empty()) throw Violation("a bystander was harmed: a table has lost " + missing);
    }
  }

  void write(Entry& entry, const LoadedTable& table) {
    const TableMetadata& metadata = table.metadata();
    const Snapshot* head = metadata.head();
    const int roll = head == nullptr ? 9 : dice_.below(10);
    if (roll == 0) {
      note("replaced", entry);
      commit_updates(
          table, define_table(metadata, {.schema = Schema::parse(str("c{} int", names_++))}, ""));
    } else if (roll == 1) {
      note("restored", entry);
      const int64_t id = metadata.snapshots[dice_.below(metadata.snapshots.size())]->id;
      commit_updates(table, restore_version(table.context, metadata, {.snapshot_id = id}));
    } else {
      note("written", entry);
      FileChange change{.read = table.state.metadata};
      if (roll < 6) {
        for (const TaskPtr& task : collect(plan_snapshot({table.context, change.read}, head)))
          change.removed.push_back(std::make_shared<ManifestEntry>(task->entry));
      }
      change.added = {data_file(metadata, data_folder(metadata) + "/" + engine_name(), {{1}})};
      table.context.io->write_file(change.added[0].path, "");
      commit_change(table, {}, std::move(change));
    }
    if (head != nullptr) entry.left_main_ms[head->id] = runtime_.now_ms();
  }

  void add_users_files(Entry& entry, const LoadedTable& table) {
    if (entry.site->is_copy) return;
    const TableMetadata& metadata = table.metadata();
    const std::string& location = metadata.location;
    if (dice_.one_in(2)) {
      note("user's files", entry);
      estate_.add_users_file(str("{}-old/data/{}", location, any_name()));
      return estate_.add_users_file(
          location + dice_.pick({"/", "/data/", "/metadata/"}) + users_name(), true);
    }
    note("files added in place", entry);
    // A program may also add a file from elsewhere by hand, with no name mapping.
    const bool is_by_hand = dice_.one_in(3);
    const std::string path =
        (is_by_hand || dice_.one_in(2) ? "/raw/" : location + "/data/") + any_name();
    // To a catalog that lacks the mapping, a user's name in the folder is a stray like any other.
    const bool has_twins = std::ranges::count(estate_.entries, entry.lineage, &Entry::lineage) > 1;
    estate_.add_users_file(path, has_twins && !is_engine_file_name(file_name_of(path)));
    Updates mapping;
    if (!is_by_hand) {
      mapping = {update::SetProperties{{{std::string(kNameMappingProperty), "[]"}}}};
      record_added_files(*table.context.io, runtime_, metadata, {path});
    }
    if (metadata.head() != nullptr) entry.left_main_ms[metadata.head()->id] = runtime_.now_ms();
    commit_change(table, mapping,
                  {.read = table.state.metadata,
                   .added = {data_file(metadata, path, {{1}})},
                   .owns_added_files = false});
  }

  void change_names(Entry& entry, const LoadedTable& table) {
    const int roll = dice_.below(8);
    if (roll == 0) {
      note("renamed", entry);
      const TableName name = fresh_name();
      table.backend->names().rename_table(std::exchange(entry.name, name), name);
    } else if (entry.site->is_copy || !estate_.missing_file(entry).empty()) {
      return;
    } else if (roll == 1 && !estate_.has_twin(entry)) {
      note("dropped and restored", entry);
      drop_restorably(*table.backend, runtime_, entry.name);
      restore_dropped(*table.backend, entry.name);
    } else if (roll == 2) {
      copy_warehouse(entry);
    } else if (roll < 5) {
      note("adopted", entry);
      if (adopt(table, /*force=*/true)) entry.lineage->owner = entry.site;
    } else if (Site& site = any_of(estate_.sites); !site.is_copy && is_owner(entry)) {
      const auto is_there = [&](const Entry& one) {
        return one.site == &site && one.lineage == entry.lineage;
      };
      if (&site != entry.site && std::ranges::any_of(estate_.entries, is_there)) return;
      note(&site == entry.site ? "registered twice" : "registered elsewhere", entry);
      const TableName name = fresh_name();
      estate_.connect(site).backend->register_table(name, table.state.location);
      estate_.entries.push_back({&site, name, entry.lineage, entry.files});
    }
  }

  void copy_warehouse(const Entry& entry) {
    const Site& original = *entry.site;
    if (original.store->identity().empty() || !original.store->home_record() ||
        estate_.sites.size() > 2)
      return;
    note("copied with its warehouse", entry);
    estate_.copy_folder(original.warehouse, "/copy");
    Site& copy = estate_.sites.emplace_back(
        "/copy", copy_memory_store(*original.store, "/copy/catalog.db"), true);
    for (const Entry& one : std::list(estate_.entries)) {
      if (one.site == &original) estate_.entries.push_back({&copy, one.name, one.lineage});
    }
  }

  ExpiryPolicy with_grace(ExpiryPolicy policy) const {
    if (!runtime_.enforces("grace")) policy.grace_ms = 0;
    return policy;
  }

  void expire_and_check(const Entry& entry, const LoadedTable& table, const ExpiryPolicy& policy) {
    const int64_t now_ms = runtime_.now_ms();
    expire(table, with_grace(policy));
    const LoadedTable after = table.newest();
    for (const auto& snapshot : table.metadata().snapshots) {
      if (after.metadata().find_snapshot(snapshot->id) != nullptr) continue;
      if (policy.is_unasked && !entry.lineage->is_nunataks)
        throw Violation("a bystander was harmed: another engine's history expired unasked");
      const auto left = entry.left_main_ms.find(snapshot->id);
      if (left != entry.left_main_ms.end() && now_ms - left->second < kHourMs - 1000)
        throw Violation("a bystander was harmed: what was current in the last hour expired");
    }
  }

  void maintain(Entry& entry, const LoadedTable& table) {
    note("maintained", entry);
    expire_and_check(entry, table, maintenance_policy(/*is_unasked=*/dice_.one_in(2)));
    remove_orphans(table, {}, /*is_unattended=*/true);
  }

  void clean_on_request(Entry& entry, const LoadedTable& table) {
    note("cleaned on request", entry);
    expire_and_check(entry, table, {});
    remove_orphans(table, {});
  }

  // Safety that deleted nothing would be easy.
  void check_garbage_goes() {
    for (Entry& entry : estate_.entries) {
      if (!is_owner(entry) || estate_.has_twin(entry)) continue;
      const std::string stray = entry.lineage->location + "/data/" + engine_name();
      estate_.act_as(entry, false, [&] {
        const LoadedTable table = estate_.open(entry);
        table.context.io->write_file(stray, "");
      });
      runtime_.sleep_ms(4 * kDayMs);
      estate_.act_as(entry, false, [&] { remove_orphans(estate_.open(entry), {}, true); });
      if (estate_.exists(stray)) throw Violation(stray + " was left behind");
    }
  }

  const SimulationOptions& options_;
  Tally& tally_;
  Dice dice_;
  Estate estate_;
  SeededRuntime& runtime_;
  int names_ = 0;
};

}  // namespace

void simulate_bystanders(uint64_t seed, const SimulationOptions& options, Tally& tally) {
  Bystanders(seed, options, tally).run();
}

}  // namespace nunatak::test
