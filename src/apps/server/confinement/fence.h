// Confines the server's use of storage. Whatever it does for a table goes through that table's
// fence, so no path in a request, in metadata or in a manifest leads to another table's files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nunatak/file_io.h"

namespace nunatak::server {

// The one spelling by which locations are compared. Empty for a location that is relative, or has
// a part that some storage would resolve, such as "..".
std::optional<std::string> plain_location(std::string_view location);
// Both must be plain.
bool is_below(std::string_view inner, std::string_view outer);
// Throws if a local file is at the folder's place, or above it.
void refuse_file_in_the_way(std::string_view folder);

// The warehouse, and the other places that the operator allows.
class AllowedRoots {
 public:
  // Nothing whose path begins as one of `private_files` does is allowed, so nor are its journals.
  AllowedRoots(const std::vector<std::string>& roots,
               const std::vector<std::string>& private_files);

  // Whether it lies below a root, with no symbolic link on the way from there.
  bool holds(std::string_view location) const;
  void require(std::string_view location) const;  // Throws kDenied.

 private:
  std::vector<std::string> roots_;  // Plain, the longest first.
  std::vector<std::string> private_files_;
};

// The folders of a table or view: its location, and those that its properties name.
std::vector<std::string> folders_of(const std::string& location, const Properties& properties);

class Fence {
 public:
  // Folders outside the grounds are left out.
  Fence(std::shared_ptr<const AllowedRoots> grounds, const std::vector<std::string>& folders);

  const std::vector<std::string>& folders() const { return folders_; }  // Plain.
  bool holds(std::string_view location) const;
  void require(std::string_view location) const;  // Throws kDenied.

 private:
  std::shared_ptr<const AllowedRoots> roots_;
  std::vector<std::string> folders_;
};

// Outside the fence, a folder lists as empty and all else throws kDenied.
std::shared_ptr<FileIO> make_fenced_io(std::shared_ptr<FileIO> base, Fence fence);

}  // namespace nunatak::server
