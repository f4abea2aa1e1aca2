#include "sql/session/kept_sources.h"

#include <filesystem>

namespace nunatak::sql {

void KeptSources::note_file(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (opened_.contains(path)) return;
  std::error_code absent;
  std::optional<Source> source = local_source(path);
  if (!source && std::filesystem::is_other(path, absent)) source = Source{.name = path};
  if (source) opened_.emplace(path, *source).first->second.key = path;
}

FileObserver::Paths KeptSources::matches(const std::string& pattern,
                                         const std::function<Paths()>& list) {
  const std::lock_guard lock(mutex_);
  if (!listed_.contains(pattern)) listed_.emplace(pattern, list());
  return listed_.at(pattern);
}

void KeptSources::check_files() {
  for (const auto& [key, rows] : files) {
    for (const auto next = rows->sources().read(); const auto source = next();)
      check_unchanged(*source);
  }
  const std::lock_guard lock(mutex_);
  for (const auto& [path, source] : opened_) check_unchanged(source);
}

void KeptSources::clear() {
  frames.clear();
  files.clear();
  salt.clear();
  const std::lock_guard lock(mutex_);
  opened_.clear();
  listed_.clear();
}

}  // namespace nunatak::sql
