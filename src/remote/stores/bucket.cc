#include "remote/stores/bucket.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

bool is_among(std::string_view code, std::initializer_list<std::string_view> codes) {
  return std::ranges::find(codes, code) != codes.end();
}

// S3 says with 400 that a token has expired, and an answer to HEAD has no code.
bool blames_credentials(int status, std::string_view code) {
  return status == 401 || status == 403 ||
         (status == 400 &&
          is_among(code, {"", "ExpiredToken", "InvalidToken", "TokenRefreshRequired"}));
}

bool may_pass(int status, std::string_view code) {
  return is_transient(status) ||
         is_among(code, {"RequestTimeout", "ConditionalRequestConflict", "OperationAborted",
                         "IncompleteBody", "BadDigest", "Md5Mismatch"});
}

// Reads "bytes 0-99/1000", and checks it against the body and the request.
Piece place_of(const HttpResponse& answer, ByteRange asked) {
  const int64_t length = std::ssize(answer.body);
  Piece piece{.object_size = length, .etag = text_property(answer.headers, "etag")};
  if (answer.status != 206) return piece;
  const std::string header = text_property(answer.headers, "content-range");
  piece.offset = asked.offset;
  piece.object_size = parse_number<int64_t>(header.substr(header.find('/') + 1)).value_or(-1);
  const bool is_past_end = piece.object_size >= 0 && piece.object_size <= asked.offset;
  if (!is_past_end && (!header.starts_with(str("bytes {}-", asked.offset)) ||
                       length != std::min(asked.length, piece.object_size - asked.offset))) {
    fail(kIo, "{} bytes were asked for at offset {}, but {} came as {}", asked.length, asked.offset,
         length, excerpt(header));
  }
  return piece;
}

}  // namespace

Link::Link(const Tuning& tuning, std::shared_ptr<Runtime> machine)
    : runtime(std::move(machine)),
      transport(make_http_transport(tuning.http, runtime)),
      steady_runtime(runtime->without_interrupts()),
      steady_transport(make_http_transport(tuning.http, steady_runtime)) {}

HttpResponse Bucket::send(Call& call) {
  const Link& link = setup_.link;
  if (call.url.empty()) call.url = call.request.url;
  Retries retries(call.cleans_up ? *link.steady_runtime : *link.runtime, setup_.tuning.retry);
  // Whoever has interrupted waits for one attempt, and no more.
  const auto wait = [&](const HttpResponse& answer) {
    if (call.cleans_up && link.runtime->interrupted && link.runtime->interrupted()) return false;
    return retries.wait(answer);
  };
  constexpr int kMaxCorrections = 2;
  for (int corrections = 0;;) {
    Lease::Settings settings;
    at_place("cannot " + call.deed, [&] {
      settings = setup_.lease->get();
      call.request.url = call.url;
      prepare(call.request, *settings);
    });
    HttpResponse answer;
    try {
      answer = (call.cleans_up ? link.steady_transport : link.transport)->send(call.request);
      if (std::ranges::count(call.allows, answer.status) > 0) return answer;
      if (answer.status / 100 == 2) {
        if (call.inspect) call.inspect(answer);
        return answer;
      }
    } catch (const Error& error) {
      if (error.code() == kCancelled) throw;
      const ErrorCode code = error.code() == kCorrupt ? kIo : error.code();
      if (code == kIo && wait({})) continue;
      fail(code, "cannot {}: {}", call.deed, error.what());
    }

    Refusal refusal;
    try {
      refusal = explain(answer);
    } catch (const Error&) {
      refusal = {};  // A gateway's page, perhaps.
    }
    if (std::ranges::count(call.allows_codes, refusal.code) > 0) return answer;
    const bool is_denied = blames_credentials(answer.status, refusal.code);
    const auto renew = [&] { return setup_.lease->renew_refused(settings); };
    if (corrections < kMaxCorrections && (learn_from(call.request, answer) ||
                                          (is_denied && at_place("cannot " + call.deed, renew)))) {
      ++corrections;
      continue;
    }
    if (may_pass(answer.status, refusal.code) && wait(answer)) continue;
    const std::string message = refusal.message.substr(0, refusal.message.find('\n'));
    const bool is_missing = answer.status == 404 && refusal.code != "NoSuchUpload";
    fail(is_missing  ? kNotFound
         : is_denied ? kDenied
                     : kIo,
         "cannot {}: {} ({}{})", call.deed,
         message.empty() ? "the store refused" : printable(first_code_points(message, 500)),
         answer.status, refusal.code.empty() ? "" : " " + printable(refusal.code));
  }
}

std::optional<Piece> Bucket::read(const Object& object, ByteRange range) {
  Piece piece;
  Call call{.deed = "read " + object.location,
            .request = request_for("GET", object),
            .allows = {416},
            .inspect = [&](const HttpResponse& answer) { piece = place_of(answer, range); }};
  call.request.headers["range"] = str("bytes={}-{}", range.offset, range.offset + range.length - 1);
  HttpResponse answer = send(call);
  if (answer.status == 416 || piece.object_size <= range.offset) return std::nullopt;
  piece.bytes = std::move(answer.body);
  return piece;
}

void Bucket::remove(const Object& object) {
  send({.deed = "remove " + object.location,
        .request = request_for("DELETE", object),
        .allows = {404},
        .cleans_up = true});
}

std::optional<std::string> Bucket::write_id_of(const Object& object, bool cleans_up) {
  const HttpResponse answer = send({.deed = "look for " + object.location,
                                    .request = request_for("HEAD", object),
                                    .allows = {404},
                                    .cleans_up = cleans_up});
  if (answer.status == 404) return std::nullopt;
  return first_setting(answer.headers,
                       {str("x-amz-meta-{}", kWriteId), str("x-ms-meta-{}", kWriteId)});
}

std::vector<std::string> Bucket::send_batch(std::span<const Object> objects, const std::string& url,
                                            const std::vector<std::string>& deletions) {
  const std::string boundary = "batch_" + setup_.link.runtime->random_uuid();
  HttpRequest request{"POST", url, {{"content-type", "multipart/mixed; boundary=" + boundary}}};
  for (size_t i = 0; i < deletions.size(); ++i) {
    request.body +=
        str("--{}\r\nContent-Type: application/http\r\nContent-Transfer-Encoding: binary\r\n"
            "Content-ID: {}\r\n\r\n{}\r\n\r\n",
            boundary, i, deletions[i]);
  }
  request.body += str("--{}--\r\n", boundary);
  const HttpResponse answer = send({.deed = "remove " + objects[0].location,
                                    .request = std::move(request),
                                    .allows = {400, 403, 404, 405, 409, 501},
                                    .cleans_up = true});
  size_t gone = 0;
  for (const std::string& line : split(answer.body, '\n')) {
    if (line.starts_with("HTTP/1.1 2") || line.starts_with("HTTP/1.1 404")) ++gone;
  }
  std::vector<std::string> left;
  if (gone == objects.size()) return left;
  for (const Object& object : objects) left.push_back(object.key);
  return left;
}

int64_t parse_size(const std::string& text) {
  const int64_t size = parse_number<int64_t>(text).value_or(-1);
  if (size < 0) fail(kCorrupt, "{} is not a size", excerpt(text));
  return size;
}

}  // namespace nunatak
