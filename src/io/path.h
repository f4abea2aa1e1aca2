#pragma once

#include <string>
#include <string_view>

namespace nunatak {

// Such as "s3"; empty for a plain path.
std::string_view scheme_of(std::string_view location);
// Without any file: scheme. Like Hadoop's, these URIs are not percent-encoded.
// Throws kUnsupported for other schemes.
std::string local_path(std::string_view location);
// Makes a local path an absolute file: URI, and drops a trailing slash.
std::string absolute_location(std::string_view location);
std::string_view without_trailing_slash(std::string_view location);
std::string_view parent_of(std::string_view location);
std::string_view file_name_of(std::string_view location);

}  // namespace nunatak
