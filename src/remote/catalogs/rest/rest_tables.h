#pragma once

#include <map>

#include "remote/catalogs/rest/rest_client.h"
#include "remote/rest_protocol/answers.h"

namespace nunatak::rest {

// The methods of CatalogBackend that concern tables.
class Tables {
 public:
  Tables(std::shared_ptr<Client> client, RestStorage storage, NameStore& names);

  std::optional<TableState> load(const TableName& name, const TableState& known = {});
  Updates stage_create(const TableName& name, const Updates& definition);
  TableState create_empty(const TableName& name, const Updates& definition);
  std::vector<CommitResult> commit_all(const std::vector<TableCommit>& commits);
  TableState register_table(const TableName& name, const std::string& location,
                            Provenance provenance);
  Ownership ownership(const TableName& name, const TableMetadata& table);

 private:
  struct Seen {
    std::string etag;
    std::string location;
    std::weak_ptr<const TableMetadata> metadata;
    std::string token;
  };

  Seen seen(const TableName& name);
  TableState enter(const TableName& name, const std::string& location);
  TableState mark_borrowed(const TableName& name, const TableState& table);
  // Also gives the call that was accepted.
  std::pair<TableAnswer, Call> ask_to_create(const TableName& name, const Updates& definition,
                                             bool stages);
  std::string location_below_namespace(const TableName& name);
  void take_in(const TableName& name, TableAnswer& table, const std::string& etag,
               const std::optional<Call>& staging = {});
  std::optional<Call> commit_call(std::vector<TableCommit> commits);
  Changed send_commits(const std::vector<TableCommit>& commits);
  Changed send_what_it_takes(std::vector<TableCommit> commits);
  // Unset for a 409 on tables that nobody has changed.
  std::optional<CommitResult::Outcome> judge_refusal(const std::vector<TableCommit>& commits,
                                                     const Changed& changed);
  CommitResult confirm(const TableCommit& commit, const std::string& answer);

  std::shared_ptr<Client> client_;
  RestStorage storage_;
  NameStore& names_;

  std::mutex mutex_;
  std::map<TableName, Seen> seen_;
  MetadataPtr newest_;  // Kept alive, since a lost race asks for it twice.
};

// The request to register a table or a view.
std::string registration_json(const TableName& name, const std::string& location);

}  // namespace nunatak::rest
