// The top of Java's hierarchy of keys. The key manager wraps a key-encryption key (KEK), which
// seals the key metadata of each manifest list. Both lie in table metadata. Lists and manifests
// hold the keys of their children as they are.
//
// A KEK is never removed: a commit that is on its way to a REST catalog may rely on it.
#pragma once

#include "kernel/manifest/context.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/updates.h"

namespace nunatak {

// The key metadata that is stored under this id.
std::string open_key(const Context& context, const TableMetadata& table, const std::string& id);

// Gives the id under which `updates`, to which it adds, store the key metadata.
std::string store_key(const Context& context, const TableMetadata& table,
                      const std::string& key_metadata, Updates& updates);

// The entry of this id with other key metadata in it, under the same KEK.
Json replace_key(const Context& context, const TableMetadata& table, const std::string& id,
                 const std::string& key_metadata);

// Wraps each KEK anew with the master key's current version, and starts a new one.
Updates rotate_keys(const Context& context, const TableMetadata& table);

// Removes the keys that only these snapshots and their statistics need.
Updates remove_keys_of(const TableMetadata& table, const std::set<int64_t>& snapshot_ids);

// Throws now, before any row is written, if a commit would fail for want of a key.
void require_key_access(const Context& context, const TableMetadata& table);

}  // namespace nunatak
