#include "apps/server/confinement/fenced_catalog.h"

#include "kernel/base/text.h"
#include "kernel/catalog/forwarding_backend.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/properties.h"

namespace nunatak::server {
namespace {

class FencedCatalog : public ForwardingBackend {
 public:
  FencedCatalog(std::shared_ptr<CatalogBackend> base, std::shared_ptr<const AllowedRoots> grounds)
      : ForwardingBackend(std::move(base)), roots_(std::move(grounds)) {}

  std::vector<CommitResult> commit_all(const std::vector<TableCommit>& commits) override {
    std::vector<TableCommit> fenced = commits;
    for (TableCommit& one : fenced) {
      const MetadataPtr table = one.base.metadata;
      const Fence fence(roots_, folders_of(table->location, table->properties));
      fence.require(metadata_folder(*table) + "/any");
      one.base = without_foreign_log(one.base, table->properties, fence);
    }
    return ForwardingBackend::commit_all(fenced);
  }

 private:
  std::shared_ptr<const AllowedRoots> roots_;
};

}  // namespace

TableState without_foreign_log(TableState base, const Properties& next, const Fence& fence) {
  const std::string trims = text_property(next, "write.metadata.delete-after-commit.enabled");
  if (!equals_ignoring_case(trims, "true")) return base;
  auto metadata = std::make_shared<TableMetadata>(*base.metadata);
  std::erase_if(metadata->metadata_log, [&](const auto& old) { return !fence.holds(old.file); });
  return {std::move(metadata), std::move(base.location)};
}

std::shared_ptr<CatalogBackend> make_fenced_catalog(std::shared_ptr<CatalogBackend> base,
                                                    std::shared_ptr<const AllowedRoots> grounds) {
  return std::make_shared<FencedCatalog>(std::move(base), std::move(grounds));
}

}  // namespace nunatak::server
