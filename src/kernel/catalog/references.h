// Branches and tags of a whole catalog, as Nessie has them.
#pragma once

#include "kernel/catalog/catalog_backend.h"

namespace nunatak {

struct Reference {
  std::string name;
  std::string hash;  // Of its commit.
  bool is_tag = false;
};

struct ReferenceCommit {
  std::string hash;
  std::string author;
  std::string committer;
  std::string signed_off_by;
  std::string message;
  int64_t author_micros = 0;
  int64_t commit_micros = 0;
  Properties properties;
};

struct MergeOptions {
  bool is_dry_run = false;
  // For a table that the source has changed: NORMAL refuses if the target has too, FORCE takes the
  // source's version, and DROP keeps the target's.
  std::string behavior = "NORMAL";
  std::vector<std::pair<std::vector<std::string>, std::string>> behaviors;  // By a table's name.
};

// Each change holds only if the reference that it changes is still at the hash given.
class References {
 public:
  virtual ~References() = default;

  // The one that this catalog shows. It has a hash only if it is pinned to a commit.
  virtual Reference current() = 0;
  virtual std::string default_branch() = 0;
  // The same catalog, showing another. With a hash it stays at that commit.
  virtual std::shared_ptr<CatalogBackend> showing(const Reference& reference) = 0;

  virtual std::vector<Reference> list() = 0;
  virtual std::optional<Reference> find(const std::string& name) = 0;
  // Newest first, for as long as `visit` gives true.
  virtual void walk_log(const Reference& from,
                        const std::function<bool(const ReferenceCommit&)>& visit) = 0;

  virtual Reference create(const Reference& wanted, const Reference& source) = 0;
  virtual Reference assign(const Reference& reference, const Reference& target) = 0;
  virtual void drop(const Reference& reference) = 0;
  // Gives the branch as it then is. Throws kConflict, and changes nothing, if the sides clash.
  virtual Reference merge(const Reference& from, const Reference& into,
                          const MergeOptions& options) = 0;
};

}  // namespace nunatak
