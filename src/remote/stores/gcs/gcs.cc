// Google Cloud Storage, through its JSON API.
#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/credentials/cloud_tokens.h"
#include "remote/http/digests.h"
#include "remote/http/times.h"
#include "remote/http/url.h"
#include "remote/stores/bucket.h"

namespace nunatak {
namespace {

constexpr const char* kJson = "application/json; charset=UTF-8";

std::string endpoint_of(const Properties& settings) {
  const std::string given = text_property(settings, "gcs.service.host");
  return endpoint_url("gcs.service.host", given.empty() ? "storage.googleapis.com" : given);
}

Properties default_token(const std::shared_ptr<Runtime>& runtime) {
  const CloudToken token = fetch_google_token(
      {}, runtime, "set GOOGLE_APPLICATION_CREDENTIALS, gcs.oauth2.token or gcs.no-auth=true");
  return {{"gcs.oauth2.token", token.text},
          {"gcs.oauth2.token-expires-at", std::to_string(token.expires_ms)}};
}

Listing parse_listing(const HttpResponse& answer) {
  const Json root = Json::parse(answer.body);
  Listing listing{.next_page = root.optional_string("nextPageToken").value_or("")};
  for (const Json& item : root.optional_items("items")) {
    // The ETag would change with the metadata too. A composed object has no MD5.
    const Json* content = item.find("md5Hash");
    listing.files.push_back({item["name"].string(), parse_size(item["size"].text()),
                             parse_time_ms(item["updated"].string()),
                             (content != nullptr ? *content : item["generation"]).text()});
  }
  return listing;
}

class GcsBucket : public Bucket {
 public:
  GcsBucket(BucketSetup given, const Properties& settings)
      : Bucket(std::move(given)),
        endpoint_(endpoint_of(settings)),
        objects_(str("/storage/v1/b/{}/o", setup().name)),
        default_token_(setup().link.runtime,
                       [this] { return default_token(setup().link.runtime); }) {
    for (const char* key : {"gcs.encryption-key", "gcs.decryption-key", "gcs.kms-key-name",
                            "gcs.impersonate.service-account"}) {
      if (settings.contains(key)) fail(kUnsupported, "{} is not supported", key);
    }
  }

  size_t batch_size() const override { return 100; }

  std::vector<std::string> remove_batch(std::span<const Object> objects) override {
    std::vector<std::string> deletions;
    for (const Object& object : objects) {
      deletions.push_back(str("DELETE {} HTTP/1.1\r\n", request_for("DELETE", object).url));
    }
    return send_batch(objects, "/batch/storage/v1", deletions);
  }

  Listing list(const Object& folder, bool deep, const std::string& page) override {
    Properties query{{"prefix", folder.key},
                     {"maxResults", "1000"},
                     {"fields", "nextPageToken,items(name,size,updated,md5Hash,generation)"}};
    if (!deep) query["delimiter"] = "/";
    if (!page.empty()) query["pageToken"] = page;
    Listing listing;
    send({.deed = "list " + folder.location,
          .request = {"GET", objects_ + "?" + encode_query(query)},
          .inspect = [&](const HttpResponse& answer) { listing = parse_listing(answer); }});
    return listing;
  }

  bool put(const Object& object, std::string bytes, const std::string& write_id) override {
    const std::string boundary = setup().link.runtime->random_uuid();
    bytes.insert(0, str("--{0}\r\nContent-Type: {1}\r\n\r\n{2}\r\n"
                        "--{0}\r\nContent-Type: application/octet-stream\r\n\r\n",
                        boundary, kJson, describe(object, write_id, Md5().add(bytes).base64())));
    bytes += str("\r\n--{}--\r\n", boundary);
    const Properties headers{{"content-type", "multipart/related; boundary=" + boundary}};
    return send({.deed = "write " + object.location,
                 .request = {"POST", upload_url("multipart"), headers, std::move(bytes)},
                 .allows = {412}})
               .status != 412;
  }

  std::unique_ptr<Upload> begin_upload(const Object& object, const std::string& write_id) override {
    std::string query;
    const HttpResponse answer =
        send({.deed = "write " + object.location,
              .request = {"POST",
                          upload_url("resumable"),
                          {{"content-type", kJson}},
                          describe(object, write_id, {})},
              .allows = {412},
              .inspect = [&](const HttpResponse& begun) {
                query = Url::parse(text_property(begun.headers, "location")).query;
              }});
    if (answer.status == 412) return nullptr;
    return std::make_unique<Resumable>(*this, object, str("/upload{}?{}", objects_, query));
  }

  std::optional<std::string> write_id_of(const Object& object, bool cleans_up) override {
    std::optional<std::string> id;
    send({.deed = "look for " + object.location,
          .request = {"GET", url_of(object)},
          .allows = {404},
          .inspect =
              [&](const HttpResponse& answer) {
                const Json root = Json::parse(answer.body);
                const Json* metadata = root.find("metadata");
                id = metadata != nullptr ? metadata->optional_string(kWriteId).value_or("") : "";
              },
          .cleans_up = cleans_up});
    return id;
  }

 private:
  // GCS ignores bytes that it already has, so a part may be sent twice.
  class Resumable : public Upload {
   public:
    Resumable(GcsBucket& bucket, Object object, std::string url)
        : bucket_(bucket), object_(std::move(object)), url_(std::move(url)) {}

    bool takes_parts_at_once() const override { return false; }

    void send_part(size_t, std::string bytes) override {
      md5_.add(bytes);
      if (send_all(std::move(bytes), "*", {}).status == kIncomplete) return;
      fail(kIo, "cannot write {}: the upload ended before its last part", object_.location);
    }

    bool finish(size_t, std::string last_bytes) override {
      const std::string md5 = md5_.add(last_bytes).base64();
      const std::string size = std::to_string(stored_ + std::ssize(last_bytes));
      const HttpResponse answer =
          send_all(std::move(last_bytes), size, {{"x-goog-hash", "md5=" + md5}});
      if (answer.status / 100 != 2) return false;
      const Json stored = at_place(object_.location, [&] { return Json::parse(answer.body); });
      if (stored["size"].text() != size || stored.optional_string("md5Hash").value_or(md5) != md5) {
        fail(kIo, "cannot write {}: what was stored is not what was sent", object_.location);
      }
      return true;
    }

    void abort() override {
      bucket_.send({.deed = "give up writing " + object_.location,
                    .request = {"DELETE", url_, {{"content-length", "0"}}},
                    .allows = {404, 410, 499},
                    .cleans_up = true});
    }

   private:
    static constexpr int kIncomplete = 308;

    // GCS may keep only the start of what it is sent, and says how much it has.
    HttpResponse send_all(std::string bytes, const std::string& size, const Properties& headers) {
      const int64_t end = stored_ + std::ssize(bytes);
      Call call{.deed = "write " + object_.location,
                .request = {"PUT", url_, headers, std::move(bytes)},
                .allows = {kIncomplete, 404, 412}};
      for (int idle = 0; idle < bucket_.setup().tuning.retry.max_attempts;) {
        call.request.headers["content-range"] = str("bytes {}-{}/{}", stored_, end - 1, size);
        HttpResponse answer = bucket_.send(call);
        if (answer.status != kIncomplete) return answer;
        const std::string range = text_property(answer.headers, "range");
        const int64_t kept =
            1 + parse_number<uint64_t>(range.substr(range.find('-') + 1)).value_or(-1);
        if (kept < stored_ || kept > end) break;
        idle += kept == stored_ ? 1 : 0;
        call.request.body.erase(0, kept - std::exchange(stored_, kept));
        if (stored_ == end) return answer;
      }
      fail(kIo, "cannot write {}: the store did not keep what was sent", object_.location);
    }

    GcsBucket& bucket_;
    Object object_;
    std::string url_;
    int64_t stored_ = 0;
    Md5 md5_;
  };

  static std::string describe(const Object& object, const std::string& write_id,
                              const std::optional<std::string>& md5) {
    JsonWriter out;
    out.begin_object().member("name", object.key).member("md5Hash", md5);
    return out.member("metadata", Properties{{std::string(kWriteId), write_id}})
        .end_object()
        .take();
  }

  std::string url_of(const Object& object) const { return objects_ + "/" + url_encode(object.key); }

  std::string upload_url(std::string_view type) const {
    return str("/upload{}?uploadType={}&ifGenerationMatch=0", objects_, type);
  }

  HttpRequest request_for(const std::string& method, const Object& object) override {
    return {method,
            method == "GET" ? str("/download{}?alt=media", url_of(object)) : url_of(object)};
  }

  void prepare(HttpRequest& request, const Properties& settings) override {
    request.url = endpoint_ + request.url;
    const bool pays = flag_property(settings, "gcs.requester-pays", false);
    const std::string payer =
        first_setting(settings, {"gcs.user-project", pays ? "gcs.project-id" : ""});
    if (!payer.empty()) request.headers["x-goog-user-project"] = payer;
    std::string token = text_property(settings, "gcs.oauth2.token");
    if (token.empty() && flag_property(settings, "gcs.no-auth", false)) return;
    has_default_token_ = token.empty();
    if (token.empty()) token = text_property(*default_token_.get(), "gcs.oauth2.token");
    request.headers["authorization"] = "Bearer " + token;
  }

  Refusal explain(const HttpResponse& answer) override {
    if (!trim(answer.body).starts_with('{')) {
      return {"", answer.status == 404 ? "there is no such object" : ""};
    }
    return {"", Json::parse(answer.body)["error"]["message"].string()};
  }

  // A token may be withdrawn before its time.
  bool learn_from(const HttpRequest& request, const HttpResponse& answer) override {
    if (answer.status != 401 || !has_default_token_) return false;
    const Lease::Settings held = default_token_.get();
    return text_property(request.headers, "authorization") !=
               "Bearer " + held->at("gcs.oauth2.token") ||
           default_token_.renew_refused(held);
  }

  std::string endpoint_;
  std::atomic<bool> has_default_token_ = false;
  std::string objects_;
  Lease default_token_;
};

}  // namespace

void check_gcs_settings(const Properties& settings) {
  if (settings.contains("gcs.service.host")) endpoint_of(settings);
  flag_property(settings, "gcs.no-auth", false);
  flag_property(settings, "gcs.requester-pays", false);
}

std::shared_ptr<Bucket> open_gcs(BucketSetup setup, const Properties& settings) {
  return std::make_shared<GcsBucket>(std::move(setup), settings);
}

}  // namespace nunatak
