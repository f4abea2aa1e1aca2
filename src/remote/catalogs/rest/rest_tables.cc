#include "remote/catalogs/rest/rest_tables.h"

#include <algorithm>

#include "kernel/base/text.h"
#include "kernel/catalog/dropped_tables.h"
#include "kernel/io/path.h"
#include "kernel/metadata/ownership.h"
#include "kernel/metadata/properties.h"
#include "kernel/metadata/read_rules.h"
#include "remote/catalogs/rest/nessie_references.h"
#include "remote/catalogs/rest/rest_commit.h"
#include "remote/catalogs/rest/rest_grants.h"
#include "remote/catalogs/rest/rest_names.h"
#include "remote/catalogs/rest/rest_planning.h"
#include "remote/rest_protocol/commit_json.h"
#include "remote/rest_protocol/names.h"
#include "remote/rest_protocol/restrictions_json.h"

namespace nunatak::rest {
namespace {

using Outcome = CommitResult::Outcome;

TableAnswer read_stored(const Json& json) {
  json["metadata-location"].string();
  return TableAnswer::read(json);
}

}  // namespace

Tables::Tables(std::shared_ptr<Client> client, RestStorage storage, NameStore& names)
    : client_(std::move(client)), storage_(std::move(storage)), names_(names) {}

Tables::Seen Tables::seen(const TableName& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = seen_.find(name);
  return found != seen_.end() ? found->second : Seen();
}

void Tables::take_in(const TableName& name, TableAnswer& table, const std::string& etag,
                     const std::optional<Call>& staging) {
  const auto says = [&](std::string_view key, std::string_view value) {
    const std::string usual = text_property(client_->properties(), key);
    return equals_ignoring_case(text_property(table.config, key, usual), value);
  };
  client_->abilities().learn_from(*table.state.metadata);
  if (Abilities::maintains(*table.state.metadata)) table.config["s3.delete-enabled"] = "false";
  const bool is_planned = says("scan-planning-mode", "server");
  if (is_planned || table.restrictions) {
    auto governed = std::make_shared<TableMetadata>(*table.state.metadata);
    ReadRules rules =
        table.restrictions ? read_restrictions(*table.restrictions, *governed) : ReadRules();
    if (is_planned) {
      rules.plan = catalog_planner(client_, storage_, name, table);
      for (const auto& snapshot : governed->snapshots) rules.known_snapshots.insert(snapshot->id);
    }
    if (is_planned || rules.restricts())
      governed->read_rules = std::make_shared<ReadRules>(std::move(rules));
    table.state.metadata = std::move(governed);
  }
  grant_access(storage_, client_, name, table, staging);
  const std::scoped_lock lock(mutex_);
  newest_ = table.state.metadata;
  seen_[name] = {etag, table.state.location, newest_, text_property(table.config, "token")};
}

std::optional<TableState> Tables::load(const TableName& name, const TableState& known) {
  const Seen last = seen(name);
  const TableState kept{last.metadata.lock(), last.location};
  Call call{"GET", route_of(name), name};
  // A catalog may change its rules for reading, and not the table.
  if (known.metadata && known.metadata->read_rules) return load(name);
  if (kept.metadata && !kept.metadata->read_rules && !last.etag.empty())
    call.headers["if-none-match"] = last.etag;
  const HttpResponse answer = client_->ask(call);
  if (says_absent(answer)) return std::nullopt;
  if (answer.status == 304 && !call.headers.empty()) {
    return kept.location == known.location ? known : kept;
  }
  TableAnswer table = client_->parsed(answer, "load " + name.to_string(), read_stored);
  if (table.state.location == known.location) table.state = known;
  take_in(name, table, text_property(answer.headers, "etag"));
  return table.state;
}

// Unset if the commit has lost its race already.
std::optional<Call> Tables::commit_call(std::vector<TableCommit> commits) {
  Call call{"POST", "/transactions/commit"};
  if (commits.size() > 1 && !client_->offers(call.method, call.route))
    fail(kUnsupported, "the catalog at {} cannot commit to several tables at once", client_->uri());
  // Nessie does not check that a table still has no snapshot, so of two first appends one would be
  // lost. It does refuse a commit to a table that has changed since a given commit of its own.
  const auto is_empty = [](const TableCommit& one) {
    return !one.base.location.empty() && one.base.metadata->head() == nullptr;
  };
  if (!client_->abilities().references_uri().empty() && std::ranges::any_of(commits, is_empty)) {
    for (TableCommit& one : commits) {
      if (one.base.location.empty()) continue;
      const HttpResponse answer = client_->ask({"GET", route_of(one.name), one.name});
      if (says_absent(answer)) return std::nullopt;
      const TableState now =
          client_->parsed(answer, "load " + one.name.to_string(), read_stored).state;
      if (now.location != one.base.location) return std::nullopt;
      expect_commit(*client_, *now.metadata, call, one.name);
    }
  }
  std::vector<CommitRequest> requests;
  for (const TableCommit& one : commits)
    requests.push_back({one.name, for_server(one, client_->abilities())});
  if (commits.size() > 1) {
    call.body = transaction_json(requests);
    return call;
  }
  JsonWriter out;
  requests[0].write(out);
  call.name = commits[0].name;
  call.route = route_of(call.name);
  call.body = out.take();
  call.token = seen(call.name).token;
  return call;
}

Changed Tables::send_commits(const std::vector<TableCommit>& commits) {
  const auto call = commit_call(commits);
  if (!call) return {.finding = Finding::kCannotHappen, .cause = "the table has changed"};
  return client_->change(*call, [&] {
    std::vector<Finding> findings;
    for (const TableCommit& one : commits) {
      findings.push_back(find_commit(one, load(one.name, one.base)));
    }
    return find_all(findings);
  });
}

Changed Tables::send_what_it_takes(std::vector<TableCommit> commits) {
  Abilities& abilities = client_->abilities();
  const auto do_without = [&](Trait trait) {
    size_t changed = 0;
    for (TableCommit& one : commits) {
      if (!leave_out(trait, one)) continue;
      if (one.commit.updates.empty())
        fail(kUnsupported, "the catalog cannot remove old schemas and partitionings");
      ++changed;
    }
    return changed > 0;
  };
  constexpr Trait kTraits[] = {Trait::kNoSetLocation, Trait::kNoLayoutRemoval};
  for (const Trait trait : kTraits) {
    if (abilities.has(trait)) do_without(trait);
  }
  Changed changed = send_commits(commits);
  for (const Trait trait : kTraits) {
    if (!Abilities::suggests(trait, changed.refusal) || !do_without(trait)) continue;
    Changed again = send_commits(commits);
    if (again.is_done()) abilities.note(trait);
    // The first refusal is the one about what was asked.
    if (!again.is_refused()) changed = std::move(again);
  }
  return changed;
}

std::vector<CommitResult> Tables::commit_all(const std::vector<TableCommit>& commits) {
  for (const TableCommit& one : commits) {
    if (client_->abilities().has(Trait::kOneSnapshot)) require_only_main(one);
  }
  Changed changed;
  std::optional<Outcome> judged;
  // A busy catalog may answer 409 for a moment. One that goes on doing so means it.
  for (const int64_t pause_ms : {0, 50, 200, 800, 2000}) {
    client_->runtime().sleep_ms(pause_ms);
    changed = send_what_it_takes(commits);
    judged = changed.is_done()                      ? Outcome::kDone
             : changed.is_refused()                 ? judge_refusal(commits, changed)
             : changed.finding == Finding::kUnclear ? Outcome::kUnknown
                                                    : Outcome::kStale;
    if (judged) break;
  }
  if (!judged) {
    fail(kInvalidArgument, "cannot commit to {}, which nobody else has changed: {}",
         commits[0].name.to_string(), changed.cause);
  }
  const Outcome outcome = *judged;
  std::vector<CommitResult> results;
  for (const TableCommit& one : commits) {
    // The answer to a commit does not repeat the rules for reading.
    const bool is_whole = commits.size() == 1 && !one.base.metadata->read_rules;
    const std::string& answer = is_whole ? changed.body : "";
    results.push_back(outcome == Outcome::kDone ? confirm(one, answer)
                                                : CommitResult{outcome, {}, changed.cause});
  }
  const auto doubtful = std::ranges::find(results, Outcome::kUnknown, &CommitResult::outcome);
  if (outcome == Outcome::kDone && doubtful != results.end())
    results.assign(results.size(), CommitResult(*doubtful));
  return results;
}

// A gateway may have sent the commit twice, and some servers stop halfway through a transaction.
// So before its files can be deleted, the tables must show that it did not land.
std::optional<Outcome> Tables::judge_refusal(const std::vector<TableCommit>& commits,
                                             const Changed& changed) {
  const int status = changed.refusal.status;
  size_t marked = 0;
  size_t landed = 0;
  bool was_upgraded = false;
  bool was_changed = false;
  try {
    for (const TableCommit& one : commits) {
      const auto now = load(one.name, one.base);
      was_changed |= now ? now->location != one.base.location
                         : !one.base.location.empty() ||
                               names_.has_table({one.name.space, one.name.name, true});
      if (!now) continue;
      marked += bears_mark_of(one, *now);
      landed += find_commit(one, now) == Finding::kHappened;
      was_upgraded |= now->metadata->format_version != one.base.metadata->format_version;
    }
  } catch (const std::exception&) {
    // Other refusals, such as of a token, are not what a commit's own success brings about.
    if (marked > 0 || status <= 400 || status == 409) return Outcome::kUnknown;
  }
  if (marked > 0) return landed == commits.size() ? Outcome::kDone : Outcome::kUnknown;
  if (status == 409 && !was_changed) return std::nullopt;
  // The format version is one thing that a commit cannot require.
  if (status == 409 || (status == 400 && was_upgraded)) return Outcome::kStale;
  client_->refuse(changed, "commit to " + commits[0].name.to_string());
}

// The catalog has said yes. That counts once its answer, or the table, shows what was asked.
// Nothing here may throw, since the commit's files must stay.
CommitResult Tables::confirm(const TableCommit& commit, const std::string& answer) {
  std::string doubt;
  // A catalog with replicas may take a moment to show it.
  for (const int64_t pause_ms : {-1, 0, 100, 500}) {
    try {
      if (pause_ms < 0 && answer.empty()) continue;
      client_->runtime().sleep_ms(pause_ms);
      const auto state = pause_ms < 0 ? read_stored(Json::parse(answer)).state : load(commit.name);
      doubt = state ? discrepancy(commit, *state->metadata) : "it is not there";
      if (doubt.empty()) return {Outcome::kDone, *state};
    } catch (const std::exception& error) {
      if (doubt.empty() || pause_ms > 0) doubt = str("it cannot be read: {}", error.what());
    }
  }
  return {Outcome::kUnknown,
          {},
          str("the catalog accepted the commit to {}, but {}", commit.name.to_string(), doubt),
          true};
}

Ownership Tables::ownership(const TableName& name, const TableMetadata& table) {
  if (client_->abilities().has(Trait::kOneSnapshot))
    return {"is part of Nessie's history", /*is_link=*/true};
  const HttpResponse answer = client_->ask_with_extension({"GET", route_of(name), name});
  const Properties config = client_->parsed(answer, "load " + name.to_string(), read_stored).config;
  if (config.contains(kWhyBorrowedKey)) {
    client_->abilities().note(Trait::kKeepsOwnership);
    return {printable(config.at(kWhyBorrowedKey)), text_property(config, kIsLinkKey) == "true",
            text_property(config, kHasTwinKey) == "true"};
  }
  if (table.properties.contains(kOwnerProperty))
    return {"belongs to the catalog " + table.properties.at(kOwnerProperty)};
  return {is_marked_borrowed(table) ? "was registered from elsewhere" : ""};
}

// Such a catalog has no record of its own for this, so the table has to say it.
TableState Tables::mark_borrowed(const TableName& name, const TableState& table) {
  const Updates mark{update::SetProperties{{{kBorrowedProperty, "true"}}}};
  try {
    const CommitResult result =
        commit_all({{name, table, {requirements_for(*table.metadata, mark), mark}}})[0];
    if (result.outcome == Outcome::kDone) return result.state;
    fail(kConflict, "{}", result.cause);
  } catch (const Error& error) {
    // Who may not commit to it cannot expire it either.
    if (error.code() == kDenied) return table;
    rethrow_at(
        str("{} was registered, but could not be marked as another catalog's. Drop it, "
            "without PURGE, and register it again",
            name.to_string()));
  }
}

TableState Tables::register_table(const TableName& name, const std::string& location,
                                  Provenance provenance) {
  TableState table = enter(name, location);
  const TableMetadata& metadata = *table.metadata;
  if (provenance == Provenance::kOurs) return table;
  if (!ownership(name, metadata).why_borrowed.empty() ||
      client_->abilities().has(Trait::kKeepsOwnership))
    return table;
  const auto dropped = provenance == Provenance::kUnknown
                           ? find_dropped(names_, name.space, metadata.uuid, parent_of(location))
                           : std::nullopt;
  if (dropped) forget_drop(names_, *dropped);
  return dropped && dropped->is_still_ours(metadata) ? table : mark_borrowed(name, table);
}

TableState Tables::enter(const TableName& name, const std::string& location) {
  const std::string deed = "register " + name.to_string();
  const std::string body = client_->change_or_fail(
      {"POST", "/namespaces/{namespace}/register", name, registration_json(name, location)}, deed,
      [&] {
        const auto now = load(name);
        if (!now) return Finding::kNotYet;
        return now->location == location ? Finding::kHappened : Finding::kUnclear;
      });
  try {
    if (body.empty()) return load(name).value();
    TableAnswer table = client_->parsed({200, {}, body}, deed, read_stored);
    take_in(name, table, "");
    return table.state;
  } catch (const std::exception& error) {
    fail(kCommitUnknown, "{} was registered, but cannot be loaded: {}", name.to_string(),
         error.what());
  }
}

std::string registration_json(const TableName& name, const std::string& location) {
  encode_segment(name.name);
  JsonWriter out;
  out.begin_object().member("name", name.name).member("metadata-location", location);
  return out.end_object().take();
}

}  // namespace nunatak::rest
