#include "kernel/retention/file_set.h"

#include <algorithm>
#include <utility>

namespace nunatak {

void FileSet::add(const std::string& path, FileKind kind) {
  files_.try_emplace(NormalPath(path).path, path, kind);
}

void FileSet::erase(const std::string& path) { files_.erase(NormalPath(path).path); }

int64_t FileSet::keep_owned(DeletionGate& gate) {
  return static_cast<int64_t>(std::erase_if(
      files_, [&](const auto& file) { return !gate.owns(file.second.first, file.second.second); }));
}

int64_t FileSet::keep_deletable(DeletionGate& gate) {
  return gate.ban().empty() ? keep_owned(gate) : std::ssize(std::exchange(files_, {}));
}

std::map<FileKind, std::vector<std::string>> FileSet::by_kind() const {
  std::map<FileKind, std::vector<std::string>> lists;
  for (const auto& [key, file] : files_) lists[file.second].push_back(file.first);
  for (auto& [kind, paths] : lists) std::ranges::sort(paths);
  return lists;
}

std::map<FileKind, int64_t> FileSet::remove(DeletionGate& gate) const {
  std::map<FileKind, int64_t> counts;
  for (const auto& [kind, paths] : by_kind()) {
    gate.remove(paths, kind);
    counts[kind] = std::ssize(paths);
  }
  return counts;
}

}  // namespace nunatak
