// One imaginary process, which adds random steps to one transaction.
#pragma once

#include "kernel/commit/pending_commit.h"
#include "simulator/change_builder.h"

namespace nunatak::test {

// What all the writers of a run share.
struct Shared {
  Dice& dice;
  Contents& contents;
  const Model& model;
  std::optional<ConflictRule> disabled_rule;
  // Once history has expired, nothing tells whether a snapshot was published. So a run with expiry
  // picks only staged snapshots, each once: those in this set, which is otherwise null.
  std::set<int64_t>* unpublished;
  Tally& tally;
};

class Writer {
 public:
  Writer(Shared shared, Context context, const std::shared_ptr<CatalogBackend>& catalog,
         const TableName& name);

  // Adds nothing if the step that it drew does not suit the table.
  void add_step();
  void commit() { pending_.commit(); }
  const std::vector<Intent>& steps() const { return steps_; }

 private:
  void write_rows();
  void change_rows(ChangeBuilder& builder, Intent& intent);
  void choose_rows(ChangeBuilder& builder, Meaning& meaning);
  void maintain();
  void add_resolver(ChangeBuilder& builder, const Meaning& meaning);
  void change_definition();
  void move_ref();
  void pick_snapshot();
  void add(Intent intent, Updates updates, std::optional<FileChange> change = {});
  std::vector<Record> new_records();
  const TableMetadata& table() const { return *pending_.current(); }

  Shared shared_;
  Dice& dice_;
  Context context_;
  PendingCommit pending_;
  std::vector<Intent> steps_;
};

std::string random_partitioning(Dice& dice, const Schema& schema);

}  // namespace nunatak::test
