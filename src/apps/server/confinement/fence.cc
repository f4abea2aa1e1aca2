#include "apps/server/confinement/fence.h"

#include <algorithm>
#include <filesystem>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/properties.h"

namespace nunatak::server {
namespace {

// For a table with files elsewhere, as after add_files or a change of location.
constexpr std::string_view kMoreFolders = "server.more-folders";

bool is_on_disk(std::string_view plain) { return plain.empty() || plain.starts_with('/'); }

std::string through_links(const std::string& path) {
  std::error_code error;
  return std::filesystem::weakly_canonical(path.empty() ? "/" : path, error).string();
}

bool has_link_below(const std::string& root, const std::string& path) {
  for (std::string_view at = path; is_below(at, root) && at != "/"; at = parent_of(at)) {
    std::error_code error;
    if (std::filesystem::is_symlink(at, error)) return true;
  }
  return false;
}

class FencedIO : public FileIO {
 public:
  FencedIO(std::shared_ptr<FileIO> base, Fence fence)
      : base_(std::move(base)), fence_(std::move(fence)) {}

  std::shared_ptr<InputFile> open(const std::string& path) override {
    return base_->open(checked(path));
  }
  std::shared_ptr<InputFile> open_expecting(const std::string& path, int64_t size) override {
    return base_->open_expecting(checked(path), size);
  }
  std::unique_ptr<OutputFile> create(const std::string& path) override {
    return base_->create(checked(path));
  }
  std::vector<std::string> list(const std::string& folder) override {
    return fence_.holds(folder + "/any") ? base_->list(folder) : std::vector<std::string>();
  }
  void walk(const std::string& folder, const std::function<void(ListedFile)>& visit) override {
    fence_.require(folder + "/any");
    base_->walk(folder, [&](ListedFile file) {
      if (fence_.holds(file.path)) visit(std::move(file));
    });
  }
  void remove(const std::string& path) override { base_->remove(checked(path)); }

  std::vector<std::string> remove_many(std::span<const std::string> paths) override {
    std::vector<std::string> inside;
    std::vector<std::string> outside;
    for (const std::string& path : paths) (fence_.holds(path) ? inside : outside).push_back(path);
    std::vector<std::string> failures = base_->remove_many(inside);
    for (const std::string& path : outside) {
      failures.push_back(printable(path) + " is outside the table's folders");
    }
    return failures;
  }

  bool allows_deletes(std::string_view location) const override {
    return base_->allows_deletes(location);
  }
  int requests_at_once(std::string_view location) const override {
    return fence_.holds(str("{}/any", location)) ? base_->requests_at_once(location) : 0;
  }
  bool try_lock(const std::string& folder, std::shared_ptr<void>& lock) override {
    return !fence_.holds(folder + "/any") || base_->try_lock(folder, lock);
  }

 private:
  const std::string& checked(const std::string& path) const {
    fence_.require(path);
    return path;
  }

  std::shared_ptr<FileIO> base_;
  Fence fence_;
};

}  // namespace

std::optional<std::string> plain_location(std::string_view location) {
  if (location.find_first_of(std::string_view("\\\0", 2)) != location.npos) return std::nullopt;
  const std::string_view scheme = scheme_of(location);
  std::string plain;
  std::string path;
  if (scheme.empty() || scheme == "file") {
    path = local_path(location);
    if (!path.starts_with('/')) return std::nullopt;
  } else {
    if (!location.substr(scheme.size()).starts_with("://")) return std::nullopt;
    plain = str("{}:/", usual_scheme(scheme));
    path = without_trailing_slash(location.substr(scheme.size() + 2));
    // In an object's key, two slashes are not the same as one.
    if (path.size() < 2 || path.find("//") != path.npos) return std::nullopt;
  }
  for (const std::string& part : split(path, '/')) {
    if (part == "." || part == "..") return std::nullopt;
    if (!part.empty()) plain += "/" + part;
  }
  return plain;
}

bool is_below(std::string_view inner, std::string_view outer) {
  return inner.starts_with(outer) && inner.substr(outer.size()).starts_with('/');
}

void refuse_file_in_the_way(std::string_view folder) {
  const auto plain = plain_location(folder);
  if (!plain || !is_on_disk(*plain)) return;
  for (std::string_view at = *plain; at.size() > 1; at = parent_of(at)) {
    std::error_code error;
    const auto status = std::filesystem::status(at, error);
    if (std::filesystem::is_directory(status)) return;
    if (!std::filesystem::exists(status)) continue;
    fail(kInvalidArgument, "{} cannot be a folder, since {} is a file", printable(folder),
         printable(at));
  }
}

AllowedRoots::AllowedRoots(const std::vector<std::string>& roots,
                           const std::vector<std::string>& private_files) {
  for (const std::string& root : roots) {
    const auto plain = plain_location(absolute_location(root));
    if (!plain) fail(kInvalidArgument, "tables cannot be kept in {}", excerpt(root));
    roots_.push_back(*plain);
  }
  std::ranges::sort(roots_, std::greater(), &std::string::size);
  // Each as it is spelled from every root that leads to it.
  for (const std::string& file : private_files) {
    const std::string real = through_links(local_path(absolute_location(file)));
    for (const std::string& root : roots_) {
      if (!is_on_disk(root)) continue;
      const std::string real_root = root.empty() ? root : through_links(root);
      if (is_below(real, real_root)) private_files_.push_back(root + real.substr(real_root.size()));
    }
  }
}

bool AllowedRoots::holds(std::string_view location) const {
  const auto plain = plain_location(location);
  if (!plain) return false;
  const auto root = std::ranges::find_if(roots_, [&](auto& one) { return is_below(*plain, one); });
  if (root == roots_.end()) return false;
  const auto is_it = [&](const std::string& file) { return plain->starts_with(file); };
  return !is_on_disk(*plain) ||
         (std::ranges::none_of(private_files_, is_it) && !has_link_below(*root, *plain));
}

void AllowedRoots::require(std::string_view location) const {
  if (holds(location)) return;
  fail(kDenied,
       "the server may not use {}. A location must be absolute, have no '..' or link in it, and "
       "lie below the warehouse or a folder given by --allow-location",
       printable(location));
}

std::vector<std::string> folders_of(const std::string& location, const Properties& properties) {
  std::vector<std::string> folders{location};
  for (const char* key : kFolderProperties) folders.push_back(text_property(properties, key));
  for (const std::string& more : split(text_property(properties, kMoreFolders), ',')) {
    folders.emplace_back(trim(more));
  }
  folders.erase(std::remove(folders.begin() + 1, folders.end(), ""), folders.end());
  return folders;
}

Fence::Fence(std::shared_ptr<const AllowedRoots> grounds, const std::vector<std::string>& folders)
    : roots_(std::move(grounds)) {
  for (const std::string& folder : folders) {
    const auto plain = plain_location(folder);
    if (plain && roots_->holds(folder)) folders_.push_back(*plain);
  }
}

bool Fence::holds(std::string_view location) const {
  const auto plain = plain_location(location);
  const auto has_it = [&](const std::string& folder) { return is_below(*plain, folder); };
  return plain && std::ranges::any_of(folders_, has_it) && roots_->holds(location);
}

void Fence::require(std::string_view location) const {
  if (holds(location)) return;
  if (folders_.empty()) roots_->require(location);
  fail(kDenied, "the server may not use {} for this table: it is outside the table's folders",
       printable(location));
}

std::shared_ptr<FileIO> make_fenced_io(std::shared_ptr<FileIO> base, Fence fence) {
  return std::make_shared<FencedIO>(std::move(base), std::move(fence));
}

}  // namespace nunatak::server
