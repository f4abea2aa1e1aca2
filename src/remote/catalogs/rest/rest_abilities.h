// What one REST catalog can do: from what it declares and what it answers, never from its name.
#pragma once

#include <atomic>
#include <set>

#include "remote/http/transport.h"
#include "remote/rest_protocol/answers.h"

namespace nunatak::rest {

// Where a catalog may differ from the spec's usual one.
enum class Trait {
  kNoDelegation,
  kNoStaging,
  kNeedsLocation,
  kNoSetLocation,
  kNoLayoutRemoval,
  kDropsOnlyWithPurge,
  kOneSnapshot,     // It versions the whole catalog, and keeps only a table's last snapshot.
  kKeepsOwnership,  // It is Nunatak's, which keeps track of ownership and drops by itself.
};

// Any thread may call it, once declare() has returned.
class Abilities {
 public:
  // `properties` are the server's and the user's together.
  void declare(const CatalogConfig& config, const Properties& properties);
  void learn_from(const TableMetadata& table);

  // Whether a refusal looks like the trait's. It is noted only once the way around it has worked.
  static bool suggests(Trait trait, const HttpResponse& refusal);
  void note(Trait trait) { traits_ |= 1U << static_cast<int>(trait); }
  bool has(Trait trait) const { return ((traits_ >> static_cast<int>(trait)) & 1U) != 0; }

  bool offers(std::string_view method, std::string_view route) const;
  bool takes_idempotency_keys() const { return takes_idempotency_keys_; }
  // Servers on Iceberg Java before 1.9 take one id in each removal. Those keys came later.
  bool removes_snapshots_in_bulk() const { return takes_idempotency_keys_; }
  // Of Nessie's own API; empty if there is none.
  const std::string& references_uri() const { return references_uri_; }
  // Whether the prefix names one commit. Nessie would put a change on its branch, out of our sight.
  bool shows_one_commit() const { return shows_one_commit_; }
  static bool maintains(const TableMetadata& table);

  std::vector<std::string> limits() const;

 private:
  std::set<std::string> endpoints_;
  bool takes_idempotency_keys_ = false;
  std::string references_uri_;
  bool shows_one_commit_ = false;
  std::atomic<unsigned> traits_ = 0;
};

// As the spec lists it: "GET /v1/{prefix}/namespaces".
std::string endpoint(std::string_view method, std::string_view route);

// "/namespaces/{namespace}/tables", or the same for views; and the route of one of them.
std::string list_route(const TableName& name);
std::string route_of(const TableName& name);

}  // namespace nunatak::rest
