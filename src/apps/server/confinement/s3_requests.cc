#include "apps/server/confinement/s3_requests.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws_signing.h"
#include "remote/credentials/settings.h"
#include "remote/http/url.h"

namespace nunatak::server {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, Words words) {
  return std::ranges::find(words, word) != words.end();
}

struct Target {
  std::string location_of(std::string_view object) const {
    return str("s3://{}/{}", bucket, object);
  }

  std::string bucket_url;
  std::string bucket;
  std::string key;  // Empty for the bucket itself.
};

std::optional<Target> target_at(const Url& url, const std::string& endpoint) {
  const Url base = Url::parse(endpoint);
  const std::string root = base.path == "/" ? "/" : base.path + "/";
  if (url.scheme != base.scheme || url.port != base.port || !url.path.starts_with(root))
    return std::nullopt;
  std::string path = url.path.substr(root.size());
  Target target{url.origin() + root};
  if (url.host == base.host) {
    target.bucket = path.substr(0, path.find('/'));
    target.bucket_url += target.bucket + "/";
    path.erase(0, target.bucket.size() + 1);
  } else if (url.host.ends_with("." + base.host)) {
    target.bucket = url.host.substr(0, url.host.size() - base.host.size() - 1);
  }
  const auto key = url_decode(path);
  if (!key || !is_plain_name(target.bucket)) return std::nullopt;
  target.key = *key;
  return target;
}

Target target_of(const Url& url, const std::vector<std::string>& endpoints) {
  for (const std::string& endpoint : endpoints) {
    if (auto target = target_at(url, endpoint)) return std::move(*target);
  }
  fail(kDenied, "{} is not in a bucket of this catalog's store", excerpt(url.shown()));
}

// A parameter or a header can make a request mean something else, as ?acl and x-amz-copy-source do.
void allow_only(const Properties& query, Words names) {
  for (const auto& [name, value] : query) {
    if (name != "x-id" && !is_among(name, names))
      fail(kDenied, "a request with the parameter {} is not signed", excerpt(name));
  }
}

bool is_harmless(std::string_view header, const std::string& value) {
  if (header == "acl") return is_among(value, {"private", "bucket-owner-full-control"});
  // With these MinIO unpacks an archive, to keys that the archive names.
  if (header.starts_with("meta-"))
    return !header.starts_with("meta-snowball") && !header.starts_with("meta-minio");
  return header.starts_with("server-side-encryption") || header.starts_with("checksum-") ||
         is_among(header,
                  {"content-sha256", "date", "decoded-content-length", "expected-bucket-owner",
                   "mp-object-size", "request-payer", "sdk-checksum-algorithm", "security-token",
                   "storage-class", "tagging", "te", "trailer", "user-agent"});
}

Properties headers_to_sign(const Properties& headers) {
  constexpr std::string_view kAmazons = "x-amz-";
  Properties chosen;
  for (const auto& [name, value] : headers) {
    const bool is_amazons = name.starts_with(kAmazons);
    if (!is_amazons && name != "content-md5" && name != "content-type") continue;
    // A line's end could make one header pass for two.
    if (!is_plain_name(name) || printable(value) != value ||
        (is_amazons && !is_harmless(name.substr(kAmazons.size()), value)))
      fail(kDenied, "a request with the header {} is not signed", excerpt(name));
    chosen[name] = value;
  }
  return chosen;
}

// Empty if it holds any but XML's named entities.
std::optional<std::string> unescaped(std::string_view text) {
  static const Properties kEntities{
      {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}};
  std::string plain;
  for (size_t at = 0; (at = text.find('&')) != text.npos;) {
    const auto entity = kEntities.find(text.substr(at, text.find(';', at) - at + 1));
    if (entity == kEntities.end()) return std::nullopt;
    plain += str("{}{}", text.substr(0, at), entity->second);
    text.remove_prefix(at + entity->first.size());
  }
  return plain + std::string(text);
}

// It takes only the XML that SDKs write, so that no parser can find other keys in it.
std::vector<std::string> keys_to_delete(const std::string& body) {
  std::vector<std::string> keys;
  const std::vector<std::string> pieces = split(body, '<');
  bool is_plain = pieces.size() > 1 && trim(pieces[0]).empty();
  for (size_t i = 1; is_plain && i < pieces.size(); ++i) {
    const size_t end = std::min(pieces[i].find('>'), pieces[i].size());
    const std::string tag = pieces[i].substr(0, end);
    if (tag != "Key") {
      is_plain =
          is_among(tag, {"Delete", R"(Delete xmlns="http://s3.amazonaws.com/doc/2006-03-01/")",
                         "/Delete", "Object", "/Object", "/Key", "Quiet", "/Quiet"}) ||
          is_among(to_lower(tag),
                   {R"(?xml version="1.0"?)", R"(?xml version="1.0" encoding="utf-8"?)"});
      continue;
    }
    const std::string key =
        unescaped(pieces[i].substr(std::min(end + 1, pieces[i].size()))).value_or("");
    is_plain = !key.empty() && printable(key) == key && trim(key) == key && i + 1 < pieces.size() &&
               pieces[i + 1].starts_with("/Key>");
    keys.push_back(key);
  }
  if (!is_plain || keys.empty())
    fail(kDenied, "a batch of deletes is signed only with its body, which must list plain keys");
  return keys;
}

void check_listing(const Target& target, const Properties& query, const Fence& fence) {
  allow_only(query, {"list-type", "prefix", "delimiter", "encoding-type", "max-keys", "marker",
                     "continuation-token", "start-after", "fetch-owner"});
  const std::string prefix = text_property(query, "prefix");
  fence.require(target.location_of(prefix.ends_with('/') ? prefix + "any" : prefix));
}

void check_object(const std::string& method, const Target& target, const Properties& query,
                  const Fence& fence) {
  fence.require(target.location_of(target.key));
  if (method == "GET" || method == "HEAD") return allow_only(query, {"partNumber"});
  if (method == "DELETE") return allow_only(query, {"uploadId"});
  const bool is_upload = query.contains("uploads") || query.contains("uploadId");
  if (method != "PUT" && !(method == "POST" && is_upload))
    fail(kDenied, "this {} of an object is not signed", excerpt(method));
  allow_only(query, {"uploads", "uploadId", "partNumber"});
  // Metadata says where the table's folders are. Whoever could rewrite it could name any.
  if (target.key.find(".metadata.json") != target.key.npos)
    fail(kDenied, "only the catalog writes metadata files");
}

}  // namespace

ConfinedRequest confine(const HttpRequest& asked, const std::vector<std::string>& endpoints,
                        const Fence& fence, bool may_write) {
  const Url url = Url::parse(asked.url);
  const Target target = target_of(url, endpoints);
  const auto query = decode_query(url.query);
  if (!query) fail(kInvalidArgument, "the query of the URI is not validly encoded");
  if (!may_write && asked.method != "GET" && asked.method != "HEAD")
    fail(kDenied, "only GET and HEAD are signed for a reader");

  const Properties headers = headers_to_sign(asked.headers);
  std::string payload = text_property(
      headers, "x-amz-content-sha256",
      headers.contains("x-amz-trailer") ? "STREAMING-UNSIGNED-PAYLOAD-TRAILER" : kUnsignedPayload);
  if (!target.key.empty()) {
    check_object(asked.method, target, *query, fence);
  } else if (asked.method == "GET") {
    check_listing(target, *query, fence);
  } else if (asked.method == "POST" && query->contains("delete")) {
    allow_only(*query, {"delete"});
    for (const std::string& key : keys_to_delete(asked.body))
      fence.require(target.location_of(key));
    payload = payload_hash(asked.body);  // So the signature is good for these keys alone.
  } else {
    fail(kDenied, "this {} of a bucket is not signed", excerpt(asked.method));
  }
  const std::string rest = query->empty() ? "" : "?" + encode_query(*query);
  return {{asked.method, target.bucket_url + url_encode(target.key, true) + rest, headers},
          payload};
}

}  // namespace nunatak::server
