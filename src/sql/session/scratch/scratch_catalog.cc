#include "sql/session/scratch/scratch_catalog.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "kernel/base/error.h"
#include "kernel/catalog/foreign_tables.h"
#include "kernel/catalog/name_changes.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "sql/session/scratch/scratch_io.h"

namespace nunatak::sql {
namespace {

// In each map, an unset value hides what the base has.
class ScratchCatalog : public CatalogBackend,
                       public NameStore,
                       public NameCommitter,
                       public ForeignTables {
 public:
  ScratchCatalog(std::shared_ptr<CatalogBackend> base, Context context)
      : base_(std::move(base)), context_(std::move(context)) {}

  NameStore& names() override { return *this; }
  References* references() override { return base_ ? base_->references() : nullptr; }

  std::vector<Namespace> namespaces() override {
    const std::lock_guard lock(mutex_);
    std::set<Namespace> all;
    for (Namespace& space : base_ ? base_->names().namespaces() : std::vector<Namespace>())
      all.insert(std::move(space));
    for (const auto& [space, properties] : spaces_)
      properties ? void(all.insert(space)) : void(all.erase(space));
    return {all.begin(), all.end()};
  }

  std::optional<Properties> namespace_properties(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    for (auto at = spaces_.lower_bound(space);
         at != spaces_.end() && std::ranges::mismatch(space, at->first).in1 == space.end(); ++at) {
      if (at->first == space) return at->second;
      if (at->second) return base_properties(space).value_or(Properties());
    }
    return base_properties(space);
  }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    const std::lock_guard lock(mutex_);
    if (namespace_properties(space))
      fail(kAlreadyExists, "the namespace {} already exists", format_name(space));
    spaces_[space] = properties;
  }

  void update_namespace(const Namespace& space, const Properties& set,
                        const std::vector<std::string>& remove) override {
    const std::lock_guard lock(mutex_);
    Properties properties = updated(require(space), set, remove);
    spaces_[space] = std::move(properties);
  }

  void drop_namespace(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    require(space);
    if (!tables(space).empty() || !views(space).empty() || !child_namespaces(space).empty())
      fail(kInvalidArgument, "the namespace {} is not empty", format_name(space));
    spaces_[space].reset();
  }

  Properties notes(const Namespace& space) override {
    const std::lock_guard lock(mutex_);
    if (notes_.contains(space)) return notes_.at(space);
    return base_ ? base_->names().notes(space) : Properties();
  }

  void update_notes(const Namespace& space, const Properties& set,
                    const std::vector<std::string>& remove) override {
    const std::lock_guard lock(mutex_);
    notes_.insert_or_assign(space, updated(notes(space), set, remove));
  }

  std::vector<std::string> tables(const Namespace& space) override {
    return list(tables_, &NameStore::tables, space);
  }
  std::vector<std::string> views(const Namespace& space) override {
    return list(views_, &NameStore::views, space);
  }

  bool has_table(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    if (tables_.contains(name)) return tables_.at(name).has_value();
    if (views_.contains(name)) return views_.at(name).has_value();
    return base_ && base_->names().has_table(name);
  }

  void rename_table(const TableName& from, const TableName& to) override {
    const std::lock_guard lock(mutex_);
    require_free(to);
    from.is_view ? void(views_.insert_or_assign(to, load_view(from)))
                 : void(tables_.insert_or_assign(to, load(from, {})));
    drop_table(from);
  }

  std::string drop_table(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    if (!has_table(name)) fail(kNotFound, "there is no {} {}", name.noun(), name.to_string());
    if (name.is_view) return views_[name].reset(), "";
    if (const auto last = std::exchange(tables_[name], {}); last && base_)
      dropped_[last->location] = *last;
    return "";
  }

  std::string usual_location(const TableName& name) override { return default_location(name); }
  std::string default_location(const TableName&) override {
    return str("{}/{}", kScratchFolder, context_.runtime->random_uuid());
  }

  std::optional<TableState> load(const TableName& name, const TableState& known) override {
    const std::lock_guard lock(mutex_);
    if (tables_.contains(name)) return tables_.at(name);
    return base_ && !views_.contains({name.space, name.name, true}) ? base_->load(name, known)
                                                                    : std::nullopt;
  }

  std::vector<CommitResult> commit_all(const std::vector<TableCommit>& commits) override {
    return commit_with_names(commits, {});
  }
  bool can_commit_names() override { return base_ && NameCommitter::of(*base_) != nullptr; }

  // One session makes all its commits, so none is stale.
  std::vector<CommitResult> commit_with_names(const std::vector<TableCommit>& commits,
                                              const NameChanges& names) override {
    const std::lock_guard lock(mutex_);
    std::vector<CommitResult> results;
    for (const auto& [name, base, commit] : commits) {
      const auto next = std::make_shared<TableMetadata>(
          apply_updates(*base.metadata, base.location, commit.updates, context_.runtime->now_ms()));
      results.push_back(
          {CommitResult::Outcome::kDone,
           {next, next_metadata_location(*next, base.location, context_.runtime->random_uuid())}});
    }
    for (size_t i = 0; i < commits.size(); ++i) tables_[commits[i].name] = results[i].state;
    for (const auto& [name, view] : names.views) commit_view(name, view.location, view.metadata);
    for (const Rename& one : names.renames) rename_table(one.from, one.to);
    if (results.empty()) results.push_back({CommitResult::Outcome::kDone});
    return results;
  }

  TableState register_table(const TableName& name, const std::string& location,
                            Provenance) override {
    const std::lock_guard lock(mutex_);
    require_free(name);
    const TableState state = dropped_.contains(location)
                                 ? dropped_.at(location)
                                 : TableState{read_metadata(*context_.io, location), location};
    tables_[name] = state;
    return state;
  }

  Ownership ownership(const TableName&, const TableState&) override { return {"is not stored"}; }

  void register_view(const TableName& name, const std::string& location) override {
    commit_view(name, "", parse_view(read_metadata_text(*context_.io, location)));
  }

  std::optional<ViewState> load_view(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    if (views_.contains(name)) return views_.at(name);
    return base_ && !tables_.contains({name.space, name.name}) ? base_->load_view(name)
                                                               : std::nullopt;
  }

  bool commit_view(const TableName& name, const std::string&, const ViewMetadata& next) override {
    const std::lock_guard lock(mutex_);
    if (has_table({name.space, name.name})) return false;
    views_[name] = ViewState{next, default_location(name)};
    return true;
  }

  std::optional<ForeignTable> foreign_table(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    ForeignTables* foreign = base_ ? ForeignTables::of(*base_) : nullptr;
    return foreign == nullptr || tables_.contains(name) ? std::nullopt
                                                        : foreign->foreign_table(name);
  }
  void rename_foreign(const TableName& from, const TableName&) override { drop_foreign(from); }
  void drop_foreign(const TableName& name) override {
    const std::lock_guard lock(mutex_);
    tables_[name].reset();
  }

 private:
  static Properties updated(Properties properties, const Properties& set,
                            const std::vector<std::string>& remove) {
    for (const std::string& key : remove) properties.erase(key);
    for (const auto& [key, value] : set) properties[key] = value;
    return properties;
  }

  std::optional<Properties> base_properties(const Namespace& space) {
    return base_ ? base_->names().namespace_properties(space) : std::nullopt;
  }

  Properties require(const Namespace& space) {
    if (auto properties = namespace_properties(space)) return std::move(*properties);
    fail(kNotFound, "there is no namespace {}", format_name(space));
  }

  void require_free(const TableName& name) {
    require(name.space);
    if (has_table({name.space, name.name, false}) || has_table({name.space, name.name, true}))
      fail(kAlreadyExists, "the name {} is taken", name.to_string());
  }

  template <typename Own, typename List>
  std::vector<std::string> list(const Own& own, List in_base, const Namespace& space) {
    const std::lock_guard lock(mutex_);
    std::set<std::string> all;
    if (base_properties(space)) {
      for (std::string& name : (base_->names().*in_base)(space)) all.insert(std::move(name));
    }
    for (const auto& [name, state] : own) {
      if (name.space == space) state ? void(all.insert(name.name)) : void(all.erase(name.name));
    }
    return {all.begin(), all.end()};
  }

  std::shared_ptr<CatalogBackend> base_;  // Null if it begins empty.
  Context context_;
  std::recursive_mutex mutex_;
  std::map<Namespace, std::optional<Properties>> spaces_;
  std::map<TableName, std::optional<TableState>> tables_;
  std::map<TableName, std::optional<ViewState>> views_;
  std::map<Namespace, Properties> notes_;
  std::map<std::string, TableState> dropped_;  // By the metadata file that they would have.
};

Catalog scratch_over(Catalog::Impl catalog) {
  const Context& base = catalog.context;
  catalog.context = Context(make_scratch_io(base.io, base.runtime), base.runtime, base.keys);
  catalog.backend = std::make_shared<ScratchCatalog>(catalog.backend, catalog.context);
  return Catalog(std::make_shared<Catalog::Impl>(std::move(catalog)));
}

}  // namespace

Catalog make_temporary_catalog(const Context& context) {
  const Catalog catalog = scratch_over({kTemporaryNamespace[0], context});
  catalog.create_namespace(format_name(kTemporaryNamespace));
  return catalog;
}

Catalog make_scratch_copy(const Catalog& base) { return scratch_over(base.impl()); }

}  // namespace nunatak::sql
