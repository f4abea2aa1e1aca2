#include "kernel/commit/summary.h"

#include "kernel/base/text.h"
#include "kernel/manifest/manifest_list.h"
#include "kernel/metadata/properties.h"

namespace nunatak {

void SummaryBuilder::count(const DataFile& file, bool added) {
  const std::string verb = added ? "added-" : "removed-";
  partitions_.insert(file.partition_key());
  counts_[verb + "files-size"] += file.content_size.value_or(file.size_bytes);
  if (file.content == Content::kData) {
    counts_[added ? "added-data-files" : "deleted-data-files"] += 1;
    counts_[added ? "added-records" : "deleted-records"] += file.record_count;
    return;
  }
  const std::string kind = file.content == Content::kEqualityDeletes ? "equality" : "position";
  counts_[verb + "delete-files"] += 1;
  counts_[verb + (file.is_deletion_vector() ? "dvs" : kind + "-delete-files")] += 1;
  counts_[verb + kind + "-deletes"] += file.record_count;
}

Properties SummaryBuilder::build(Properties given, const Snapshot* parent,
                                 const std::vector<ManifestFile>& manifests) const {
  std::map<std::string, int64_t> figures = counts_;
  std::erase_if(figures, [](const auto& figure) { return figure.second <= 0; });
  figures["changed-partition-count"] = std::ssize(partitions_);

  // These the manifest list gives exactly, whatever the parent's summary claims.
  figures["total-data-files"] = figures["total-delete-files"] = figures["total-records"] = 0;
  for (const ManifestFile& manifest : manifests) {
    figures[manifest.has_deletes ? "total-delete-files" : "total-data-files"] +=
        manifest.live_files();
    if (!manifest.has_deletes) figures["total-records"] += manifest.live_rows();
  }
  for (const std::string name : {"files-size", "position-deletes", "equality-deletes"}) {
    const auto counted = [&](const std::string& verb) {
      const auto found = counts_.find(verb + name);
      return found != counts_.end() ? found->second : 0;
    };
    const auto before =
        parent == nullptr ? 0
                          : parse_number<int64_t>(text_property(parent->summary, "total-" + name));
    const int64_t total = before.value_or(0) + counted("added-") - counted("removed-");
    given.erase("total-" + name);
    if (before && total >= 0) figures["total-" + name] = total;
  }

  given.erase("operation");
  for (const auto& [key, figure] : figures) given[key] = std::to_string(figure);
  given["engine-name"] = kEngineName;
  given["engine-version"] = NUNATAK_VERSION;
  return given;
}

}  // namespace nunatak
