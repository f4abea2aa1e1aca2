#pragma once

#include <string>
#include <string_view>

namespace nunatak {

// Such as "s3"; empty for a plain path.
std::string_view scheme_of(std::string_view location);
// The one that stands for all of a store's: s3 for s3a, gs for gcs, abfss for wasb, and hdfs
// for webhdfs.
std::string usual_scheme(std::string_view scheme);
bool is_local(std::string_view location);

// Without any file: scheme. Like Hadoop's, these URIs are not percent-encoded.
// Throws kUnsupported for other schemes.
std::string local_path(std::string_view location);
// Makes a local path an absolute file: URI, and drops a trailing slash.
std::string absolute_location(std::string_view location);
std::string_view without_trailing_slash(std::string_view location);
// A location in the parts by which two spellings of it can be compared.
struct NormalPath {
  explicit NormalPath(std::string_view location);
  bool is_local() const { return scheme.empty() || scheme == "file"; }
  // An empty scheme or authority agrees with any, as in Hadoop.
  bool is_at_or_below(const NormalPath& folder) const;
  // The same, but a local path never agrees with an object's.
  bool is_surely_in(const NormalPath& folder) const {
    return is_local() == folder.is_local() && is_at_or_below(folder);
  }
  // For sparing files. One HDFS cluster has many names: its name service, each name node, and their
  // web ports. So there, any two authorities may be the same.
  bool may_be_at_or_below(const NormalPath& folder) const;
  bool may_be_in(const NormalPath& folder) const {
    return is_local() == folder.is_local() && may_be_at_or_below(folder);
  }

  std::string scheme;  // One for each store, so s3a is s3. Either of these two may be empty.
  std::string authority;
  std::string path;  // Without repeated slashes, "." and "..".
};

// With links resolved, if it is local.
NormalPath real_path(std::string_view location);

// Whether `inner` is `outer` or lies below it, through any links. False if either is empty.
bool lies_in(std::string_view inner, std::string_view outer);
bool may_lie_in(std::string_view inner, std::string_view outer);  // Under any name of a cluster.

// Also sees through bind mounts.
bool is_same_place(std::string_view a, std::string_view b);
bool may_be_same_place(std::string_view a, std::string_view b);  // Under any name of a cluster.

// On HDFS a file is written as .UUID with this suffix, and then renamed.
inline constexpr std::string_view kDraftSuffix = ".nunatak-draft";

// As in Hadoop, by a part that starts with _ or a dot; but never by a partition's folder.
bool is_hidden(std::string_view relative_path);
std::string_view parent_of(std::string_view location);
std::string_view file_name_of(std::string_view location);

}  // namespace nunatak
