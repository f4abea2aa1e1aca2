// The methods of Tables that make a new table.

#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/rest/rest_tables.h"
#include "remote/rest_protocol/create_json.h"
#include "remote/rest_protocol/names.h"

namespace nunatak::rest {

// Empty if the namespace has none. The name is not enough, since a dropped table may have had it.
std::string Tables::location_below_namespace(const TableName& name) {
  const std::string above =
      text_property(names_.namespace_properties(name.space).value_or(Properties()), "location");
  if (above.empty()) return "";
  return str("{}/{}-{}", without_trailing_slash(above), form_encode(name.name),
             client_->runtime().random_uuid().substr(0, 8));
}

std::pair<TableAnswer, Call> Tables::ask_to_create(const TableName& name, const Updates& definition,
                                                   bool stages) {
  encode_segment(name.name);
  Abilities& abilities = client_->abilities();
  const TableMetadata wanted = apply_updates({}, "", definition, 0);
  CreateTableRequest request{name.name,           wanted.location,   wanted.schema(), wanted.spec(),
                             wanted.sort_order(), wanted.properties, stages};
  request.properties["format-version"] = std::to_string(wanted.format_version);
  const std::string deed = "create " + name.to_string();
  Call call{"POST", list_route(name), name};
  const auto send = [&]() -> HttpResponse {
    call.body = request.to_json();
    if (stages) return client_->ask(call);
    // A table that is there after a lost answer may be another writer's.
    const Changed changed = client_->change(
        call, [&] { return names_.has_table(name) ? Finding::kUnclear : Finding::kNotYet; });
    if (changed.is_done()) return {200, {}, changed.body};
    if (!changed.is_refused()) client_->refuse(changed, deed);
    return changed.refusal;
  };

  if (request.location.empty() && abilities.has(Trait::kNeedsLocation))
    request.location = location_below_namespace(name);
  HttpResponse answer = send();
  // A load creates its namespace last, but most catalogs stage nothing without one.
  if (answer.status == 404 && !names_.namespace_properties(name.space)) {
    tolerating({kAlreadyExists}, [&] { names_.create_namespace(name.space, {}); });
    answer = send();
  }
  if (answer.status == 409 &&
      (names_.has_table(name) || names_.has_table({name.space, name.name, true})))
    fail(kAlreadyExists, "the table {} already exists", name.to_string());
  if (request.location.empty() && Abilities::suggests(Trait::kNeedsLocation, answer)) {
    request.location = location_below_namespace(name);
    if (request.location.empty()) {
      fail(kInvalidArgument, "cannot {}: {}. Give the table or its namespace a location", deed,
           client_->describe(answer));
    }
    answer = send();
    if (answer.status / 100 == 2) abilities.note(Trait::kNeedsLocation);
  }
  if (stages && Abilities::suggests(Trait::kNoStaging, answer))
    throw CannotStage(str("cannot {}: {}", deed, client_->describe(answer)));
  if (answer.status == 409)
    fail(kInvalidArgument, "cannot {}: {}", deed, client_->describe(answer));
  TableAnswer table = client_->parsed(answer, deed, TableAnswer::read);
  request.location = table.state.metadata->location;
  call.body = request.to_json();
  return {std::move(table), std::move(call)};
}

// The catalog picks the location, and may change the ids and add properties.
Updates Tables::stage_create(const TableName& name, const Updates& definition) {
  if (client_->abilities().has(Trait::kNoStaging))
    throw CannotStage(str("the catalog cannot stage {}", name.to_string()));
  auto [table, call] = ask_to_create(name, definition, true);
  const TableMetadata wanted = apply_updates({}, "", definition, 0);
  TableMetadata staged = *table.state.metadata;
  if (staged.uuid.empty()) staged.uuid = wanted.uuid;
  staged.format_version = std::max(staged.format_version, wanted.format_version);
  staged.properties.erase("format-version");
  take_in(name, table, "", call);
  return updates_to_create(staged);
}

TableState Tables::create_empty(const TableName& name, const Updates& definition) {
  TableAnswer table = ask_to_create(name, definition, false).first;
  client_->abilities().note(Trait::kNoStaging);
  if (table.state.location.empty())
    fail(kCorrupt, "the catalog created {}, but names no metadata file", name.to_string());
  take_in(name, table, "");
  return table.state;
}

}  // namespace nunatak::rest
