// S3, and the stores that speak its API.
#include <atomic>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws_endpoints.h"
#include "remote/aws/aws_identity.h"
#include "remote/aws/aws_settings.h"
#include "remote/aws/aws_signing.h"
#include "remote/http/digests.h"
#include "remote/http/times.h"
#include "remote/http/url.h"
#include "remote/http/xml.h"
#include "remote/stores/bucket.h"
#include "remote/stores/s3/remote_signer.h"

namespace nunatak {
namespace {

constexpr std::string_view kEncryption = "x-amz-server-side-encryption";

// A customer's key goes with every request for the object's bytes.
Properties customer_key_headers(const Properties& settings) {
  if (choice_property(settings, "s3.sse.type", {"none", "s3", "kms", "dsse-kms", "custom"}) !=
      "custom") {
    return {};
  }
  const std::string key = text_property(settings, "s3.sse.key");
  const std::string bytes = from_base64(key).value_or("");
  if (bytes.size() != 32) fail(kInvalidArgument, "s3.sse.key must be 32 bytes in base64");
  return {{str("{}-customer-algorithm", kEncryption), "AES256"},
          {str("{}-customer-key", kEncryption), key},
          {str("{}-customer-key-md5", kEncryption), Md5().add(bytes).base64()}};
}

// Each of these says how objects are protected or deleted, so none may be passed over.
void refuse_unheeded_settings(const Properties& settings) {
  const std::string type = to_lower(text_property(settings, "s3.sse.type", "none"));
  const std::string algorithm = text_property(settings, "s3.server-side-encryption");
  if (!text_property(settings, "s3.sse.key").empty() && (type == "none" || type == "s3"))
    fail(kInvalidArgument, "s3.sse.key needs an s3.sse.type of kms, dsse-kms or custom");
  if (!text_property(settings, "s3.sse-kms-key-id").empty() && !type.ends_with("kms") &&
      !algorithm.starts_with("aws:kms"))
    fail(kInvalidArgument, "s3.sse-kms-key-id needs s3.server-side-encryption=aws:kms");
  for (const auto& [key, value] : settings) {
    const bool is_unknown_sse = key.starts_with("s3.sse") && key != "s3.sse.type" &&
                                key != "s3.sse.key" && key != "s3.sse.md5" &&
                                key != "s3.sse-kms-key-id";
    const bool is_switch = key == "s3.write.table-tag-enabled" ||
                           key == "s3.write.namespace-tag-enabled" ||
                           key == "s3.access-grants.enabled";
    if (is_unknown_sse || (is_switch && flag_property(settings, key, false)))
      fail(kUnsupported, "the setting {} is not supported, and is not safe to ignore",
           excerpt(key));
  }
}

Properties creation_headers(const Properties& settings) {
  const std::string type = to_lower(text_property(settings, "s3.sse.type"));
  const bool is_kms = type.ends_with("kms");
  Properties headers{{"content-type", "application/octet-stream"},
                     {"x-amz-acl", text_property(settings, "s3.acl")},
                     {"x-amz-storage-class", text_property(settings, "s3.write.storage-class")},
                     {std::string(kEncryption),
                      type == "s3"         ? "AES256"
                      : type == "kms"      ? "aws:kms"
                      : type == "dsse-kms" ? "aws:kms:dsse"
                                           : text_property(settings, "s3.server-side-encryption")},
                     {str("{}-aws-kms-key-id", kEncryption),
                      first_setting(settings, {is_kms ? "s3.sse.key" : "", "s3.sse-kms-key-id"})},
                     {"x-amz-tagging", encode_query(settings_below(settings, "s3.write.tags."))}};
  std::erase_if(headers, [](const auto& header) { return header.second.empty(); });
  return headers;
}

// S3 may begin an answer with 200, and then fail.
Xml parse_answer(const HttpResponse& answer, std::string_view expected) {
  Xml root = Xml::parse(answer.body);
  if (root.name == expected) return root;
  fail(kIo, "{} came in place of {}: {}", excerpt(root.name), expected,
       printable(root["Message"].text));
}

// Empty if it names none.
std::string region_named_in(const HttpResponse& refusal) {
  std::string region = text_property(refusal.headers, "x-amz-bucket-region");
  if (!region.empty()) return region;
  try {
    const Xml root = Xml::parse(refusal.body);
    if (root["Code"].text != "AuthorizationHeaderMalformed") return "";
    return root["Region"].text;
  } catch (const Error&) {
    return "";
  }
}

void set_body(HttpRequest& request, std::string bytes) {
  request.headers["content-md5"] = Md5().add(bytes).base64();
  request.body = std::move(bytes);
}

Listing parse_listing(const HttpResponse& answer) {
  const Xml root = parse_answer(answer, "ListBucketResult");
  Listing listing;
  const bool is_encoded = root["EncodingType"].text == "url";
  for (const Xml& entry : root.children) {
    if (entry.name != "Contents") continue;
    const std::string& key = entry["Key"].text;
    listing.files.push_back({is_encoded ? url_decode(key, true).value_or(key) : key,
                             parse_size(entry["Size"].text),
                             parse_time_ms(entry["LastModified"].text), entry["ETag"].text});
  }
  if (root["IsTruncated"].text != "true") return listing;
  listing.next_page = root["NextContinuationToken"].text;
  if (listing.next_page.empty()) fail(kIo, "the listing is cut short, with no token for the rest");
  return listing;
}

class S3Bucket : public Bucket {
 public:
  S3Bucket(BucketSetup given, const Properties& settings)
      : Bucket(std::move(given)),
        endpoint_(text_property(settings, "s3.endpoint")),
        customer_key_(customer_key_headers(settings)),
        creation_(creation_headers(settings)),
        delete_tags_(settings_below(settings, "s3.delete.tags.")),
        deletes_(flag_property(settings, "s3.delete-enabled", true)),
        clock_(setup().link.runtime),
        region_(find_aws_region(settings, "s3")),
        has_conditions_(flag_property(settings, "s3.conditional-writes", true)) {
    if (region_.empty()) region_ = "us-east-1";
    if (endpoint_.empty()) endpoint_ = configured_endpoint(settings, "s3", "s3");
    if (!endpoint_.empty()) endpoint_ = endpoint_url("the S3 endpoint", endpoint_);
    // A name with dots would not match the certificate.
    const std::string& name = setup().name;
    const bool suits_host = name.find_first_of("._") == name.npos && name == to_lower(name);
    const bool has_host_name = endpoint_.empty() || is_letter(Url::parse(endpoint_).host.back());
    is_in_host_ =
        flag_property(settings, "s3.force-virtual-addressing",
                      suits_host && has_host_name &&
                          !flag_property(settings, "s3.path-style-access", !endpoint_.empty()));
    if (flag_property(settings, "s3.anonymous", false)) return;
    if (RemoteSigner::is_chosen(settings)) {
      signer_.emplace(setup(), settings);
    } else {
      identity_.emplace(settings, "s3", setup().link.runtime);
    }
  }

  // As in Java, tags without deletes leave the object to the bucket's lifecycle rules.
  void remove(const Object& object) override {
    if (!delete_tags_.empty()) add_delete_tags(object);
    if (deletes_ || delete_tags_.empty()) Bucket::remove(object);
  }

  // S3 tags one object at a time.
  size_t batch_size() const override { return delete_tags_.empty() ? 1000 : 1; }

  std::vector<std::string> remove_batch(std::span<const Object> objects) override {
    std::set<std::string> left;
    std::string body;
    for (const auto& [location, key] : objects) {
      left.insert(key);
      // XML would change or refuse a control character, and another key might then be meant.
      if (printable(key) == key && trim(key) == key) {
        body += str("<Object>{}</Object>", xml_element("Key", key));
      }
    }
    Call call{.deed = "remove " + objects[0].location,
              .request = {"POST", "/?delete", {{"content-type", "application/xml"}}},
              .allows = {400, 403, 405, 501},
              .inspect =
                  [&](const HttpResponse& answer) {
                    const Xml root = parse_answer(answer, "DeleteResult");
                    for (const Xml& entry : root.children) {
                      if (entry.name == "Deleted") left.erase(entry["Key"].text);
                    }
                  },
              .cleans_up = true};
    set_body(call.request, str("<Delete>{}</Delete>", body));
    send(call);
    return {left.begin(), left.end()};
  }

  Listing list(const Object& folder, bool deep, const std::string& page) override {
    Properties query{{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", folder.key}};
    if (!deep) query["delimiter"] = "/";
    if (!page.empty()) query["continuation-token"] = page;
    Listing listing;
    send({.deed = "list " + folder.location,
          .request = {"GET", "/?" + encode_query(query)},
          .inspect = [&](const HttpResponse& answer) { listing = parse_listing(answer); }});
    return listing;
  }

  bool put(const Object& object, std::string bytes, const std::string& write_id) override {
    Call call{.deed = "write " + object.location, .request = creation("PUT", object, write_id)};
    set_body(call.request, std::move(bytes));
    return send_unless_taken(object, call);
  }

  std::unique_ptr<Upload> begin_upload(const Object& object, const std::string& write_id) override {
    std::string id;
    Call call{.deed = "write " + object.location,
              .request = creation("POST", object, write_id),
              .inspect = [&](const HttpResponse& answer) {
                id = parse_answer(answer, "InitiateMultipartUploadResult")["UploadId"].text;
              }};
    call.request.url += "?uploads";
    send(call);
    return std::make_unique<Multipart>(*this, object, id);
  }

 private:
  class Multipart : public Upload {
   public:
    Multipart(S3Bucket& bucket, Object object, std::string id)
        : bucket_(bucket), object_(std::move(object)), id_(std::move(id)) {}

    void send_part(size_t index, std::string bytes) override {
      Call call = call_for("PUT");
      call.request.url += str("&partNumber={}", index + 1);
      set_body(call.request, std::move(bytes));
      const std::string etag = text_property(bucket_.send(call).headers, "etag");
      const std::lock_guard lock(mutex_);
      etags_[index] = etag;
    }

    bool finish(size_t last_index, std::string last_bytes) override {
      send_part(last_index, std::move(last_bytes));
      std::string parts;
      for (const auto& [index, etag] : etags_) {
        parts +=
            str("<Part><PartNumber>{}</PartNumber>{}</Part>", index + 1, xml_element("ETag", etag));
      }
      Call call = call_for("POST");
      call.request.headers["content-type"] = "application/xml";
      call.request.body = str("<CompleteMultipartUpload>{}</CompleteMultipartUpload>", parts);
      call.allows = {404};  // An earlier attempt may have ended the upload.
      // After this one S3 takes the upload no more, so it is useless to send it again.
      call.allows_codes = {"ConditionalRequestConflict"};
      call.inspect = [](const HttpResponse& answer) {
        parse_answer(answer, "CompleteMultipartUploadResult");
      };
      return bucket_.send_unless_taken(object_, call);
    }

    void abort() override {
      Call call = call_for("DELETE");
      call.allows = {404};
      call.cleans_up = true;
      bucket_.send(call);
    }

   private:
    Call call_for(const std::string& method) {
      Call call{"write " + object_.location, bucket_.request_for(method, object_)};
      call.request.url += "?uploadId=" + url_encode(id_);
      return call;
    }

    S3Bucket& bucket_;
    Object object_;
    std::string id_;
    std::mutex mutex_;
    std::map<size_t, std::string> etags_;
  };

  HttpRequest request_for(const std::string& method, const Object& object) override {
    return {method, "/" + url_encode(object.key, true),
            method == "DELETE" ? Properties() : customer_key_};
  }

  HttpRequest creation(const std::string& method, const Object& object, const std::string& id) {
    HttpRequest request = request_for(method, object);
    request.headers.insert(creation_.begin(), creation_.end());
    request.headers[str("x-amz-meta-{}", kWriteId)] = id;
    return request;
  }

  // The tags are replaced as a whole, so those that it has are read first.
  void add_delete_tags(const Object& object) {
    Properties tags = delete_tags_;
    Call call{.deed = "tag " + object.location,
              .request = {"GET", str("/{}?tagging", url_encode(object.key, true))},
              .allows = {404},
              .inspect =
                  [&](const HttpResponse& answer) {
                    const Xml root = parse_answer(answer, "Tagging");
                    for (const Xml& tag : root["TagSet"].children)
                      tags.try_emplace(tag["Key"].text, tag["Value"].text);
                  },
              .cleans_up = true};
    if (send(call).status == 404) return;
    std::string list;
    for (const auto& [key, value] : tags)
      list += str("<Tag>{}{}</Tag>", xml_element("Key", key), xml_element("Value", value));
    call.request = {"PUT", "", {{"content-type", "application/xml"}}};
    call.inspect = nullptr;
    set_body(call.request, str("<Tagging><TagSet>{}</TagSet></Tagging>", list));
    send(call);
  }

  // A store that knows no conditions is asked first, which leaves a moment for a race.
  bool send_unless_taken(const Object& object, Call& call) {
    if (has_conditions_) {
      call.request.headers["if-none-match"] = "*";
      call.allows.insert(call.allows.end(), {412, 501});
      call.allows_codes.emplace_back("NotImplemented");  // Alibaba says it with 400.
      const int status = send(call).status;
      if (status != 501 && status != 400) return status / 100 == 2;
      has_conditions_ = false;
      call.request.headers.erase("if-none-match");
      call.allows.pop_back();
      call.allows_codes.pop_back();
    }
    return !write_id_of(object, false) && send(call).status / 100 == 2;
  }

  void prepare(HttpRequest& request, const Properties& settings) override {
    std::unique_lock lock(mutex_);
    const std::string region = region_;
    std::string& known = endpoints_[region];
    if (known.empty())
      known = endpoint_.empty() ? regional_endpoint(settings, "s3", "s3", region) : endpoint_;
    std::string base = known;
    lock.unlock();
    if (is_in_host_) {
      base.insert(base.find("://") + 3, setup().name + ".");
    } else {
      base += "/" + setup().name;
    }
    request.url = base + request.url;
    if (signer_) signer_->sign(request, region);
    if (!identity_) return;
    // A signed MD5 already vouches for the body, and saves a second pass over it.
    const bool has_md5 = request.headers.contains("content-md5");
    const AwsKeys keys = identity_->keys(settings);
    sign_v4(request, has_md5 ? kUnsignedPayload : payload_hash(request.body), keys,
            {region, "s3", clock_.now_ms()});
  }

  Refusal explain(const HttpResponse& answer) override {
    const Xml root = Xml::parse(answer.body);
    return {root["Code"].text, root["Message"].text};
  }

  // A bucket in another region says so. A refusal for another cause may name the region too.
  bool learn_from(const HttpRequest& request, const HttpResponse& answer) override {
    if (identity_ && clock_.correct_by(request, answer)) return true;
    if (answer.status / 100 != 3 && answer.status != 400) return false;
    const std::string region = region_named_in(answer);
    const std::string signature = text_property(request.headers, "authorization");
    if (!is_plain_name(region) || signature.find(str("/{}/s3/", region)) != std::string::npos) {
      return false;
    }
    const std::lock_guard lock(mutex_);
    region_ = region;
    return true;
  }

  std::string endpoint_;
  bool is_in_host_ = false;
  Properties customer_key_;
  Properties creation_;
  Properties delete_tags_;
  bool deletes_;
  std::optional<AwsIdentity> identity_;
  std::optional<RemoteSigner> signer_;
  ServiceClock clock_;
  std::mutex mutex_;
  std::string region_;
  Properties endpoints_;  // By region.
  std::atomic<bool> has_conditions_;
};

}  // namespace

void check_s3_settings(const Properties& settings) {
  check_aws_settings(settings, "s3");
  customer_key_headers(settings);
  refuse_unheeded_settings(settings);
  for (const char* key : {"s3.anonymous", "s3.path-style-access", "s3.force-virtual-addressing",
                          "s3.conditional-writes", "s3.delete-enabled", "s3.dualstack-enabled"}) {
    flag_property(settings, key, false);
  }
  if (const std::string url = text_property(settings, "s3.endpoint"); !url.empty()) {
    endpoint_url("s3.endpoint", url);
  }
}

std::shared_ptr<Bucket> open_s3(BucketSetup setup, const Properties& settings) {
  return std::make_shared<S3Bucket>(std::move(setup), settings);
}

}  // namespace nunatak
