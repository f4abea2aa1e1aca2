#include "remote/rest_protocol/names.h"

#include "kernel/base/limits.h"
#include "kernel/base/text.h"
#include "remote/http/url.h"
#include "remote/rest_protocol/request.h"

namespace nunatak::rest {
namespace {

// The rules of parse_name, so that every name can be typed.
std::string checked(std::string name) {
  constexpr size_t kMaxBytes = 255;
  if (name.empty() || name.size() > kMaxBytes || printable(name) != name) {
    fail(kInvalidArgument,
         "{} is not a valid name: it must be 1 to {} bytes of UTF-8, without control characters",
         excerpt(name), kMaxBytes);
  }
  return name;
}

Namespace checked(Namespace space) {
  if (space.empty() || space.size() > kMaxNesting) {
    fail(kInvalidArgument, "a namespace must have 1 to {} levels", kMaxNesting);
  }
  for (std::string& level : space) level = checked(std::move(level));
  return space;
}

std::string decoded(std::string_view segment) {
  auto text = url_decode(segment, true);
  if (!text) fail(kInvalidArgument, "{} is not validly encoded", excerpt(segment));
  return std::move(*text);
}

}  // namespace

std::string read_name(const Json& json) {
  return as_request([&] { return checked(json.string()); });
}

Namespace read_namespace(const Json& json) {
  return as_request([&] { return checked(read_strings(json.items())); });
}

TableName read_identifier(const Json& json, bool is_view) {
  return as_request([&] {
    return TableName{read_namespace(json["namespace"]), read_name(json["name"]), is_view};
  });
}

void write_identifier(JsonWriter& out, const TableName& name) {
  out.begin_object().member("namespace", name.space).member("name", name.name).end_object();
}

std::string encode_segment(std::string_view name) {
  // Whatever lies on the way may resolve these two, however they are spelled.
  if (name == "." || name == "..") {
    fail(kInvalidArgument, "{} cannot be a name in a REST catalog", excerpt(name));
  }
  return url_encode(name);
}

std::string encode_namespace(const Namespace& space, std::string_view separator) {
  const std::string plain = decoded(separator);
  std::vector<std::string> levels;
  for (const std::string& level : space) {
    if (level.find(plain) != level.npos) {
      fail(kInvalidArgument, "{} cannot be a level of a namespace: this catalog parts them with {}",
           excerpt(level), excerpt(plain));
    }
    levels.push_back(encode_segment(level));
  }
  return join(levels, separator);
}

std::string decode_segment(std::string_view segment) { return checked(decoded(segment)); }

Namespace decode_namespace(std::string_view segment) {
  return checked(split(decoded(segment), '\x1F'));
}

Namespace split_namespace(std::string_view text) {
  return text.empty() ? Namespace() : checked(split(text, '\x1F'));
}

}  // namespace nunatak::rest
