#include <set>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/catalog/hints.h"
#include "kernel/catalog/home.h"
#include "kernel/catalog/table_folders.h"
#include "kernel/io/moved_io.h"
#include "kernel/io/path.h"
#include "kernel/metadata/evolution.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/metadata/ownership.h"
#include "rows/table/transaction_impl.h"

namespace nunatak {
namespace {

Namespace parse_namespace(std::string_view name) {
  Namespace space = parse_name(name);
  if (space.empty()) fail(kInvalidArgument, "a namespace needs a name");
  return space;
}

Properties require_namespace(NameStore& names, const Namespace& space) {
  if (auto properties = names.namespace_properties(space)) return std::move(*properties);
  std::vector<std::string> known;
  for (const Namespace& other : namespaces_to_suggest(names)) known.push_back(format_name(other));
  fail(kNotFound, "there is no namespace {}{}", excerpt(format_name(space)),
       suggestion(format_name(space), known));
}

[[noreturn]] void fail_no_table(NameStore& names, const TableName& name) {
  std::vector<std::string> known;
  for (const TableName& other : names_to_suggest(names, name.space, false)) {
    known.push_back(other.to_string());
  }
  fail(kNotFound, "there is no table {}{}", excerpt(name.to_string()),
       suggestion(name.to_string(), known));
}

std::vector<std::string> full_names(const Namespace& space, std::vector<std::string> names) {
  for (std::string& name : names) name = TableName{space, name}.to_string();
  return names;
}

Table::Impl table_in(const Catalog::Impl& catalog, TableName name, TableState state) {
  return {catalog.context, catalog.backend, std::move(name), std::move(state)};
}

Transaction begin_with(const LoadedTable& table, Updates updates) {
  auto transaction = std::make_unique<Transaction::Impl>(table);
  transaction->pending.add(std::move(updates));
  return Transaction(std::move(transaction));
}

}  // namespace

Transaction begin_defining(const Catalog& catalog, const TableName& name, const TableState& base,
                           TableDefinition definition) {
  if (!definition.location.empty()) definition.location = absolute_location(definition.location);
  LoadedTable table = table_in(catalog.impl(), name, base);
  if (base.metadata) {
    return begin_with(table, with_folders_checked(table, *base.metadata,
                                                  define_table(*base.metadata, definition, "")));
  }
  table.state.metadata = std::make_shared<TableMetadata>();
  try {
    return begin_with(table, place_new_table(table, definition));
  } catch (const CannotStage&) {
    table.state = create_empty_table(table, definition);
    return Transaction(std::make_unique<Transaction::Impl>(table));
  }
}

const std::string& Catalog::name() const { return impl_->name; }

const Properties& Catalog::properties() const { return impl_->shown_settings; }

void Catalog::create_namespace(std::string_view name, const Properties& properties) const {
  const Namespace space = parse_namespace(name);
  if (trim(space.back()).empty()) fail(kInvalidArgument, "a namespace needs a name");
  impl_->backend->names().create_namespace(space, properties);
}

void Catalog::drop_namespace(std::string_view name) const {
  impl_->backend->names().drop_namespace(parse_namespace(name));
}

bool Catalog::has_namespace(std::string_view name) const {
  return impl_->backend->names().namespace_properties(parse_namespace(name)).has_value();
}

std::vector<std::string> Catalog::list_namespaces(std::string_view parent) const {
  const Namespace above = parse_name(parent);
  if (!above.empty()) require_namespace(impl_->backend->names(), above);
  std::set<std::string> children;
  for (const Namespace& space : impl_->backend->names().child_namespaces(above)) {
    children.insert(format_name(space));
  }
  return {children.begin(), children.end()};
}

Properties Catalog::namespace_properties(std::string_view name) const {
  return without_notes(require_namespace(impl_->backend->names(), parse_namespace(name)));
}

void Catalog::update_namespace(std::string_view name, const Properties& set,
                               const std::vector<std::string>& remove) const {
  impl_->backend->names().update_namespace(parse_namespace(name), set, remove);
}

Table Catalog::table(std::string_view name) const {
  const TableName parsed = TableName::parse(name);
  const auto state = impl_->backend->load(parsed);
  if (!state) fail_no_table(impl_->backend->names(), parsed);
  return Table(std::make_shared<Table::Impl>(table_in(*impl_, parsed, *state)));
}

bool Catalog::has_table(std::string_view name) const {
  return impl_->backend->names().has_table(TableName::parse(name));
}

std::vector<std::string> Catalog::list_tables(std::string_view namespace_name) const {
  const Namespace space = parse_namespace(namespace_name);
  require_namespace(impl_->backend->names(), space);
  return full_names(space, impl_->backend->names().tables(space));
}

std::vector<std::string> tables_below(const Catalog& catalog, std::string_view namespace_name) {
  NameStore& store = catalog.impl().backend->names();
  const Namespace above = parse_name(namespace_name);
  if (!above.empty()) require_namespace(store, above);
  std::set<std::string> names;
  for (const Namespace& space : store.namespaces_within(above)) {
    for (std::string& table : full_names(space, store.tables(space)))
      names.insert(std::move(table));
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> Catalog::list_views(std::string_view namespace_name) const {
  const Namespace space = parse_namespace(namespace_name);
  require_namespace(impl_->backend->names(), space);
  return full_names(space, impl_->backend->names().views(space));
}

Table Catalog::create_table(std::string_view name, const TableDefinition& definition) const {
  return begin_create(name, definition).commit();
}

Transaction Catalog::begin_create(std::string_view name, const TableDefinition& definition) const {
  const TableName parsed = TableName::parse(name);
  require_namespace(impl_->backend->names(), parsed.space);
  return begin_create_ahead_of_namespace(*this, parsed, definition);
}

Transaction begin_create_ahead_of_namespace(const Catalog& catalog, const TableName& name,
                                            const TableDefinition& definition) {
  if (catalog.impl().backend->names().has_table(name)) {
    fail(kAlreadyExists, "the table {} already exists", name.to_string());
  }
  return begin_defining(catalog, name, {}, definition);
}

Transaction Catalog::begin_create_or_replace(std::string_view name,
                                             const TableDefinition& definition) const {
  const TableName parsed = TableName::parse(name);
  require_namespace(impl_->backend->names(), parsed.space);
  return begin_defining(*this, parsed, impl_->backend->load(parsed).value_or(TableState()),
                        definition);
}

Table Catalog::register_table(std::string_view name, const std::string& metadata_location) const {
  const TableName parsed = TableName::parse(name);
  const TableState state =
      impl_->backend->register_table(parsed, absolute_location(metadata_location));
  if (lies_apart(*state.metadata, state.location)) {
    impl_->context.runtime->warn(
        str("the files of {} are those in {}, not those beside {}. For a table of its own, copy it "
            "with `moved`",
            parsed.to_string(), state.metadata->location, state.location));
  }
  return Table(std::make_shared<Table::Impl>(table_in(*impl_, parsed, state)));
}

void Catalog::rename_table(std::string_view from, std::string_view to) const {
  if (!has_table(from)) fail_no_table(impl_->backend->names(), TableName::parse(from));
  impl_->backend->names().rename_table(TableName::parse(from), TableName::parse(to));
}

bool Catalog::drop_table(std::string_view name) const {
  if (!has_table(name)) fail_no_table(impl_->backend->names(), TableName::parse(name));
  return drop_restorably(*impl_->backend, *impl_->context.runtime, TableName::parse(name));
}

std::string drop_and_explain(const Catalog& catalog, const std::string& name,
                             std::string_view undo) {
  std::string metadata;
  // A damaged table can be dropped too.
  tolerating({kNotFound, kCorrupt, kUnsupported, kDenied, kIo},
             [&] { metadata = catalog.table(name).metadata_location(); });
  const bool can_restore = catalog.drop_table(name);
  const std::string fate = catalog.impl().backend->names().decides_fate_of_files()
                               ? "The catalog was asked to keep its files. While it does, "
                               : "Its files stay, and ";
  if (metadata.empty()) return fate + "they can be registered again";
  if (!catalog.impl().backend->names().can_register())
    return str("{}another catalog, but not this one, can register {}", fate, metadata);
  return str("{}{} brings it back from {}", fate, can_restore ? str("`{}`", undo) : "registering",
             metadata);
}

Table Catalog::restore_table(std::string_view name) const {
  const TableName parsed = TableName::parse(name);
  const TableState state = restore_dropped(*impl_->backend, parsed);
  return Table(std::make_shared<Table::Impl>(table_in(*impl_, parsed, state)));
}

Table Catalog::open_path(const std::string& path, bool moved) const {
  Context context = impl_->context;
  if (const Home* home = impl_->backend->home()) context.io = home->bare_io();
  std::string location = absolute_location(path);
  if (!location.ends_with(".json") && !location.ends_with(".json.gz")) {
    const auto own = table_in_folder(*impl_->backend, *context.runtime, location);
    location = own ? *own : find_newest_metadata(*context.io, location);
  }
  const MetadataPtr metadata = read_metadata(*context.io, location);
  if (moved) {
    // With a manifest cache of its own, since two copies of a table record the same paths.
    const std::string folder(parent_of(parent_of(location)));
    context = Context(make_moved_io(context.io, metadata->location, folder), context.runtime,
                      context.keys);
  }
  return Table(
      std::make_shared<Table::Impl>(Table::Impl{context, nullptr, {}, {metadata, location}}));
}

}  // namespace nunatak
