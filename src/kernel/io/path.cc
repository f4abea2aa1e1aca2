#include "kernel/io/path.h"

#include <algorithm>
#include <filesystem>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {

std::string_view scheme_of(std::string_view location) {
  const size_t colon = location.find(":/");
  if (colon == location.npos) return {};
  const std::string_view scheme = location.substr(0, colon);
  const auto allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '-'; };
  return std::ranges::all_of(scheme, allowed) ? scheme : std::string_view();
}

std::string usual_scheme(std::string_view scheme) {
  std::string lower = to_lower(scheme);
  if (lower == "s3a" || lower == "s3n") return "s3";
  if (lower == "gcs") return "gs";
  if (lower == "webhdfs" || lower == "swebhdfs") return "hdfs";
  return lower == "abfs" || lower == "wasb" || lower == "wasbs" ? "abfss" : lower;
}

bool is_local(std::string_view location) {
  const std::string_view scheme = scheme_of(location);
  return scheme.empty() || scheme == "file";
}

std::string local_path(std::string_view location) {
  if (location.find('\0') != location.npos) {
    fail(kInvalidArgument, "the path {} holds a zero byte", excerpt(location));
  }
  for (const std::string_view prefix : {"file://localhost/", "file:///"}) {
    if (location.starts_with(prefix)) return std::string(location.substr(prefix.size() - 1));
  }
  for (const std::string_view prefix : {"file://", "file:"}) {
    if (location.starts_with(prefix)) return std::string(location.substr(prefix.size()));
  }
  if (const std::string_view scheme = scheme_of(location); !scheme.empty()) {
    fail(kUnsupported, "{}: only a local file will do here, not '{}:' storage", location, scheme);
  }
  return std::string(location);
}

std::string absolute_location(std::string_view location) {
  const std::string_view scheme = scheme_of(location);
  if (!scheme.empty() && scheme != "file") return std::string(without_trailing_slash(location));
  const auto path = std::filesystem::current_path() / local_path(location);
  return "file://" + std::string(without_trailing_slash(path.lexically_normal().string()));
}

std::string_view without_trailing_slash(std::string_view location) {
  while (location.size() > 1 && location.ends_with('/')) location.remove_suffix(1);
  return location;
}

NormalPath::NormalPath(std::string_view location) : scheme(to_lower(scheme_of(location))) {
  if (scheme.empty() || scheme == "file") {
    path = local_path(location);
  } else {
    location.remove_prefix(scheme.size() + 1);
    if (location.starts_with("//")) {
      authority = location.substr(2, location.find('/', 2) - 2);
      location.remove_prefix(2 + authority.size());
    }
    path = location;
  }
  scheme = usual_scheme(scheme);
  if (const size_t at = authority.find(".blob."); scheme == "abfss" && at != authority.npos) {
    authority.replace(at + 1, 4, "dfs");  // One account answers at both hosts.
  }
  if (scheme == "hdfs") {
    authority = to_lower(authority);
    if (authority.ends_with(":8020")) authority.resize(authority.size() - 5);  // The default port.
  }
  if (path.find("//") != path.npos || path.find("./") != path.npos || path.ends_with('.')) {
    path = std::filesystem::path(path).lexically_normal();
  }
  while (path.ends_with('/')) path.pop_back();
  if (scheme != "abfss") return;
  // Azure drops the dots that end a segment, so it lists "Acme Inc./f" as "Acme Inc/f".
  std::vector<std::string> segments = split(path, '/');
  for (std::string& segment : segments) segment.erase(segment.find_last_not_of('.') + 1);
  path = join(segments, "/");
}

bool NormalPath::is_at_or_below(const NormalPath& folder) const {
  const auto agree = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || a == b;
  };
  return agree(scheme, folder.scheme) && agree(authority, folder.authority) &&
         (path == folder.path || path.starts_with(folder.path + "/"));
}

bool NormalPath::may_be_at_or_below(const NormalPath& folder) const {
  if (scheme != "hdfs") return is_at_or_below(folder);
  NormalPath anywhere = *this;
  anywhere.authority.clear();
  return anywhere.is_at_or_below(folder);
}

NormalPath real_path(std::string_view location) {
  NormalPath plain(location);
  if (!plain.is_local()) return plain;
  std::error_code error;
  const auto real = std::filesystem::weakly_canonical(plain.path, error);
  return error ? plain : NormalPath(real.string());
}

bool lies_in(std::string_view inner, std::string_view outer) {
  return !inner.empty() && !outer.empty() && real_path(inner).is_surely_in(real_path(outer));
}

bool may_lie_in(std::string_view inner, std::string_view outer) {
  return !inner.empty() && !outer.empty() && real_path(inner).may_be_in(real_path(outer));
}

bool is_same_place(std::string_view a, std::string_view b) {
  std::error_code missing;
  return (lies_in(a, b) && lies_in(b, a)) ||
         (is_local(a) && is_local(b) &&
          std::filesystem::equivalent(local_path(a), local_path(b), missing));
}

bool may_be_same_place(std::string_view a, std::string_view b) {
  return is_same_place(a, b) || (may_lie_in(a, b) && may_lie_in(b, a));
}

bool is_hidden(std::string_view relative_path) {
  const std::vector<std::string> parts = split(relative_path, '/');
  return std::ranges::any_of(parts, [&](const std::string& part) {
    const bool is_partition = &part != &parts.back() && part.find('=') != part.npos;
    return (part.starts_with('_') || part.starts_with('.')) && !is_partition;
  });
}

std::string_view parent_of(std::string_view location) {
  const size_t slash = location.rfind('/');
  return slash == location.npos ? "." : location.substr(0, std::max<size_t>(slash, 1));
}

std::string_view file_name_of(std::string_view location) {
  return location.substr(location.rfind('/') + 1);
}

}  // namespace nunatak
