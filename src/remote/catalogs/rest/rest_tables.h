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
  void take_in(const TableName& name, const TableAnswer& table, const std::string& etag,
               const std::optional<Call>& staging = {});
  Call commit_call(const std::vector<TableCommit>& commits);
  CommitResult::Outcome judge_refusal(const std::vector<TableCommit>& commits,
                                      const Changed& changed);
  CommitResult confirm(const TableCommit& commit, const std::string& answer);

  std::shared_ptr<Client> client_;
  RestStorage storage_;
  NameStore& names_;

  std::mutex mutex_;
  std::map<TableName, Seen> seen_;
  MetadataPtr newest_;  // Kept alive, since a lost race asks for it twice.
  bool has_warned_of_signing_ = false;
};

// The request to register a table or a view.
std::string registration_json(const TableName& name, const std::string& location);

}  // namespace nunatak::rest
