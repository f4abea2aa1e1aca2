// A server applies a commit to whatever the table has become, and its answer may be lost. These
// pure functions say what to send, and what became of it.
#pragma once

#include "remote/catalogs/rest/rest_client.h"

namespace nunatak::rest {

// It requires all of the base that the protocol can: conflicts were checked against no other.
// The updates are in the form that most servers take.
Commit for_server(const TableCommit& commit, const Abilities& abilities);
// Leaves out what a server with this trait refuses, and the commit can do without. False if there
// is nothing of the kind.
bool leave_out(Trait trait, TableCommit& commit);

// Whether the table proves that this very commit landed, by its snapshots or as its creation.
bool bears_mark_of(const TableCommit& commit, const TableState& now);

// `now` is the table since the commit was sent, if there is one.
Finding find_commit(const TableCommit& commit, const std::optional<TableState>& now);
// For commits that were sent as one.
Finding find_all(const std::vector<Finding>& findings);

// How the table differs from what the commit should have left; empty if it shows all of it. Others
// may have committed since, so only what is still as it was counts as missing.
std::string discrepancy(const TableCommit& commit, const TableMetadata& now);

// For a catalog with Trait::kOneSnapshot, which makes each new snapshot current and passes over
// refs. Throws kUnsupported unless that is what the commit means.
void require_only_main(const TableCommit& commit);

}  // namespace nunatak::rest
