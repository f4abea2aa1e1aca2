#include "apps/server/routes/commits.h"

#include <algorithm>

#include "apps/server/confinement/fenced_catalog.h"
#include "kernel/base/overloaded.h"
#include "kernel/catalog/table_folders.h"
#include "kernel/commit/rebase.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/ownership.h"
#include "remote/rest_protocol/accept.h"
#include "remote/rest_protocol/update_json.h"
#include "rows/table/impl.h"

namespace nunatak::server {
namespace {

using Outcome = CommitResult::Outcome;

// The actions, and the ids of the snapshots.
std::string summary_of(const Updates& updates, bool is_rebased) {
  std::vector<std::string> actions;
  std::vector<int64_t> snapshots;
  for (const Update& each : updates) {
    JsonWriter written;
    rest::write_update(written, each);
    std::string action = Json::parse(written.take())["action"].string();
    if (std::ranges::count(actions, action) == 0) actions.push_back(std::move(action));
    if (const auto* add = std::get_if<update::AddSnapshot>(&each))
      snapshots.push_back(add->snapshot->id);
  }
  JsonWriter out;
  out.begin_object().member("updates", actions);
  if (!snapshots.empty()) out.member("snapshots", snapshots);
  if (is_rebased) out.member("rebased", true);
  return out.end_object().take();
}

// The location and properties that the updates leave, which are all that decide the folders.
TableMetadata placed_by(const TableMetadata& base, const Updates& updates) {
  TableMetadata next{.uuid = base.uuid, .location = base.location, .properties = base.properties};
  for (const Update& each : updates) {
    std::visit(Overloaded{
                   [&](const update::AssignUuid& change) { next.uuid = change.uuid; },
                   [&](const update::SetLocation& change) { next.location = change.location; },
                   [&](const update::SetProperties& change) {
                     for (const auto& [key, value] : change.properties)
                       next.properties[key] = value;
                   },
                   [&](const update::RemoveProperties& change) {
                     for (const std::string& key : change.keys) next.properties.erase(key);
                   },
                   [](const auto&) {},
               },
               each);
  }
  return next;
}

// The server itself would not follow them outside, but another engine's cleanup might.
void require_files_within(const Fence& fence, const Updates& updates) {
  for (const Update& each : updates) {
    if (const auto* add = std::get_if<update::AddSnapshot>(&each)) {
      if (!add->snapshot->manifest_list.empty()) fence.require(add->snapshot->manifest_list);
      for (const std::string& manifest : add->snapshot->manifests) fence.require(manifest);
    } else if (const auto* statistics = std::get_if<update::SetStatistics>(&each)) {
      fence.require(statistics->file.path);
    }
  }
}

// Whether the updates only add snapshots and move refs to them, and all of that has been done.
bool is_wholly_in(const TableMetadata& table, const Updates& updates) {
  return std::ranges::all_of(updates, [&](const Update& each) {
    if (const auto* add = std::get_if<update::AddSnapshot>(&each)) {
      return table.find_snapshot(add->snapshot->id) != nullptr;
    }
    const auto* move = std::get_if<update::SetRef>(&each);
    return move != nullptr && std::ranges::count(table.ancestry(table.head(move->name)),
                                                 move->ref.snapshot_id, &Snapshot::id) > 0;
  });
}

class Committer {
 public:
  Committer(Call& call, std::vector<Submission> submissions)
      : call_(call), service_(call.service), submissions_(std::move(submissions)) {}

  Committer(const Committer&) = delete;
  Committer& operator=(const Committer&) = delete;
  ~Committer() {
    if (!may_have_landed_) forget_rebased();
  }

  bool may_have_landed() const { return may_have_landed_; }

  std::vector<ServedPtr> run() {
    std::vector<TableName> names;
    for (const Submission& one : submissions_) names.push_back(one.name);
    const Tables::Turn turn(service_.tables, names);
    std::vector<ServedPtr> tables;
    std::string cause;
    const auto attempt = [&] {
      tables.clear();
      for (const TableName& name : names) tables.push_back(service_.tables.find(name));
      if (is_resent(tables)) return true;
      std::vector<TableCommit> commits;
      for (size_t i = 0; i < names.size(); ++i)
        commits.push_back(prepare(submissions_[i], tables[i]));
      if (commits.size() == 1 && commits[0].commit.updates.empty()) return true;

      const std::vector<CommitResult> results = service_.backend.commit_all(commits);
      may_have_landed_ = results[0].outcome != Outcome::kStale;
      cause = results[0].cause;
      if (results[0].outcome == Outcome::kUnknown) throw commit_unknown(cause);
      if (may_have_landed_) tables = settle(results);
      return may_have_landed_;
    };
    if (!retry_commit(service_.runtime, kCommitRetries, attempt)) throw commit_failed(cause);
    return tables;
  }

 private:
  // A client that is refused deletes its files, so one whose commit has landed must never be.
  bool is_resent(const std::vector<ServedPtr>& tables) const {
    bool has_some = false;
    bool has_all = true;
    for (size_t i = 0; i < tables.size(); ++i) {
      const Updates& updates = submissions_[i].commit.updates;
      has_some |= tables[i] && has_snapshots_of(tables[i]->metadata(), updates);
    }
    if (!has_some) return false;
    for (size_t i = 0; i < tables.size(); ++i) {
      has_all &= tables[i] && is_wholly_in(tables[i]->metadata(), submissions_[i].commit.updates);
    }
    if (!has_all) throw commit_unknown("the table already has this commit's snapshots");
    return true;
  }

  TableCommit prepare(Submission& submission, const ServedPtr& table) {
    const bool creates = !table && rest::asks_to_create(submission.commit);
    if (!table && !creates) throw no_such(submission.name);
    if (creates && placed_.insert(submission.name).second) place(submission);
    const TableState base = table ? table->state : TableState{std::make_shared<TableMetadata>()};
    const Commit commit = accept(base.metadata, submission.commit);

    Placement& placement = service_.placement;
    const TableMetadata next = placed_by(*base.metadata, commit.updates);
    std::vector<std::string> folders =
        creates ? std::vector{next.location}
                : folders_of(base.metadata->location, base.metadata->properties);
    const std::vector<std::string> next_folders = folders_of(next.location, next.properties);
    placement.allow_change(call_.who, folders, next_folders);
    // Anyone else has only folders that were found unused.
    if (call_.who.is_operator()) {
      refuse_others_folders(
          {service_.context, service_.catalog.impl().backend, submission.name, base},
          *base.metadata, next);
    }
    // It lets the table's upkeep delete files that another catalog has.
    if (!creates && claim_of(next) != claim_of(*base.metadata)) call_.who.require(Role::kAdmin, {});
    placement.roots().require(metadata_folder(next));
    refuse_file_in_the_way(metadata_folder(next));
    folders.insert(folders.end(), next_folders.begin(), next_folders.end());
    const Fence fence = placement.fence_of(folders);
    require_files_within(fence, commit.updates);
    return {submission.name, without_foreign_log(base, next.properties, fence), commit};
  }

  // Unless the table was staged, it gets a folder and a UUID now: a client's could be another's.
  void place(Submission& submission) {
    const TableName& name = submission.name;
    Updates& updates = submission.commit.updates;
    require_unused_name(call_, name);
    const TableMetadata asked = placed_by({}, updates);
    Placement& placement = service_.placement;
    if (!asked.location.empty() && placement.redeem(call_.who, name, asked.uuid, asked.location))
      return;
    const std::string uuid = service_.runtime.random_uuid();
    const std::string folder = placement.reserve(call_.who, name, uuid, asked.location);
    if (folder.empty() || !placement.redeem(call_.who, name, uuid, folder)) {
      throw bad_request("this table must be staged before it is created");
    }
    updates.emplace_back(update::SetLocation{folder});
    if (!call_.who.is_operator()) updates.emplace_back(update::AssignUuid{uuid});
  }

  Commit accept(const MetadataPtr& base, const Commit& asked) {
    const int64_t now_ms = service_.runtime.now_ms();
    try {
      // Once overtaken, always so.
      if (!rebased_) return rest::accept_commit(*base, asked, now_ms);
    } catch (const Error& error) {
      if (error.code() != kConflict || !may_rebase(*base)) throw;
    }
    return rest::accept_commit(*base, rebased_if_possible(base, asked), now_ms);
  }

  // Otherwise it is left as it is, to be refused with a 409, on which its writer tries again.
  Commit rebased_if_possible(const MetadataPtr& base, const Commit& asked) {
    forget_rebased();
    if (!may_rebase(*base)) return asked;
    try {
      const Context context = service_.placement.context_within(service_.placement.fence_of(*base));
      rebased_ = RebasedAppend::of(context, base, asked);
      if (rebased_) return {{}, rebased_->stage(*base)};
    } catch (const Error& error) {
      LogLine("warning", "rebase")
          .with("table", submissions_[0].name.to_string())
          .with("message", error.what());
      forget_rebased();
    }
    return asked;
  }

  void forget_rebased() {
    if (rebased_) rebased_->staged().abandon();
    rebased_ = nullptr;
  }

  bool may_rebase(const TableMetadata& table) const {
    return submissions_.size() == 1 && rebases_appends(table);
  }

  std::vector<ServedPtr> settle(const std::vector<CommitResult>& results) {
    if (rebased_) {
      rebased_->staged().finish();
      service_.metrics.count("nunatak_rebased_appends_total");
    }
    std::vector<ServedPtr> tables;
    call_.changes.clear();
    for (size_t i = 0; i < results.size(); ++i) {
      const auto& [name, commit] = submissions_[i];
      tables.push_back(service_.tables.remember(name, results[i].state));
      call_.changes.push_back({name.to_string(), summary_of(commit.updates, rebased_ != nullptr)});
    }
    return tables;
  }

  Call& call_;
  Service& service_;
  std::vector<Submission> submissions_;
  std::set<TableName> placed_;
  std::unique_ptr<RebasedAppend> rebased_;
  bool may_have_landed_ = false;
};

}  // namespace

std::vector<ServedPtr> commit_tables(Call& call, std::vector<Submission> submissions) {
  Committer committer(call, std::move(submissions));
  try {
    return committer.run();
  } catch (const Error& error) {
    if (committer.may_have_landed()) throw commit_unknown(error.what());
    throw;
  }
}

}  // namespace nunatak::server
