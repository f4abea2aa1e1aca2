// Azure's blob service, which also serves accounts that have a hierarchical namespace (ADLS Gen2).
#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/digests.h"
#include "remote/http/times.h"
#include "remote/http/url.h"
#include "remote/http/xml.h"
#include "remote/stores/azure/azure_account.h"
#include "remote/stores/bucket.h"

namespace nunatak {
namespace {

constexpr const char* kVersion = "2021-12-02";

Listing parse_listing(const HttpResponse& answer) {
  const Xml root = Xml::parse(answer.body);
  if (root.name != "EnumerationResults")
    fail(kIo, "{} came in place of a listing", excerpt(root.name));
  Listing listing{.next_page = root["NextMarker"].text};
  for (const Xml& blob : root["Blobs"].children) {
    const Xml& name = blob["Name"];
    const Xml& properties = blob["Properties"];
    if (blob.name != "Blob" || properties["ResourceType"].text == "directory" ||
        equals_ignoring_case(blob["Metadata"]["hdi_isfolder"].text, "true")) {
      continue;
    }
    listing.files.push_back(
        {name.is_encoded ? url_decode(name.text).value_or(name.text) : name.text,
         parse_size(properties["Content-Length"].text),
         parse_time_ms(properties["Last-Modified"].text), properties["Etag"].text});
  }
  return listing;
}

class AzureContainer : public Bucket {
 public:
  AzureContainer(BucketSetup given, const Properties& settings)
      : Bucket(std::move(given)), account_(setup().name, settings, setup().link.runtime) {}

  size_t batch_size() const override { return 256; }

  std::vector<std::string> remove_batch(std::span<const Object> objects) override {
    const Lease::Settings settings = setup().lease->get();
    std::vector<std::string> deletions;
    for (const Object& object : objects) {
      HttpRequest request = request_for("DELETE", object);
      request.url = account_.container_url() + request.url;
      account_.authorize(request, *settings);
      const Url url = Url::parse(request.url);
      std::string& text = deletions.emplace_back(
          str("DELETE {}{}{} HTTP/1.1\r\n", url.path, url.query.empty() ? "" : "?", url.query));
      for (const auto& [name, value] : request.headers) text += str("{}: {}\r\n", name, value);
      text += "Content-Length: 0\r\n";
    }
    return send_batch(objects, "?restype=container&comp=batch", deletions);
  }

  Listing list(const Object& folder, bool deep, const std::string& page) override {
    Properties query{{"restype", "container"}, {"comp", "list"}, {"include", "metadata"}};
    if (!folder.key.empty()) query["prefix"] = folder.key;
    if (!deep) query["delimiter"] = "/";
    if (!page.empty()) query["marker"] = page;
    Listing listing;
    send({.deed = "list " + folder.location,
          .request = {"GET", "?" + encode_query(query)},
          .inspect = [&](const HttpResponse& answer) { listing = parse_listing(answer); }});
    return listing;
  }

  bool put(const Object& object, std::string bytes, const std::string& write_id) override {
    Call call = writing(object, "", std::move(bytes));
    call.request.headers["x-ms-blob-type"] = "BlockBlob";
    return send_unless_taken(call, write_id);
  }

  std::unique_ptr<Upload> begin_upload(const Object& object, const std::string& write_id) override {
    return std::make_unique<Blocks>(*this, object, write_id);
  }

 private:
  class Blocks : public Upload {
   public:
    Blocks(AzureContainer& container, Object object, std::string write_id)
        : container_(container), object_(std::move(object)), write_id_(std::move(write_id)) {}

    void send_part(size_t index, std::string bytes) override {
      const std::string query = "?comp=block&blockid=" + url_encode(block_id(index));
      container_.send(container_.writing(object_, query, std::move(bytes)));
    }

    bool finish(size_t last_index, std::string last_bytes) override {
      send_part(last_index, std::move(last_bytes));
      std::string list = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
      for (size_t i = 0; i <= last_index; ++i) list += xml_element("Latest", block_id(i));
      Call call = container_.writing(object_, "?comp=blocklist", list + "</BlockList>");
      return container_.send_unless_taken(call, write_id_);
    }

    // Azure has no such request. It hides loose blocks, and drops them after a week.
    void abort() override {}

   private:
    std::string block_id(size_t index) const { return to_base64(str("{}{:06}", write_id_, index)); }

    AzureContainer& container_;
    Object object_;
    std::string write_id_;
  };

  Call writing(const Object& object, const std::string& query, std::string bytes) {
    Call call{"write " + object.location, request_for("PUT", object)};
    call.request.url += query;
    call.request.headers = {{"content-md5", Md5().add(bytes).base64()},
                            {"content-type", "application/octet-stream"}};
    call.request.body = std::move(bytes);
    return call;
  }

  bool send_unless_taken(Call& call, const std::string& write_id) {
    call.request.headers["if-none-match"] = "*";
    call.request.headers[str("x-ms-meta-{}", kWriteId)] = write_id;
    call.allows = {412};
    call.allows_codes = {"BlobAlreadyExists"};
    return send(call).status / 100 == 2;
  }

  HttpRequest request_for(const std::string& method, const Object& object) override {
    return {method, "/" + url_encode(object.key, true)};
  }

  void prepare(HttpRequest& request, const Properties& settings) override {
    request.url = account_.container_url() + request.url;
    request.headers["x-ms-version"] = kVersion;
    account_.authorize(request, settings);
  }

  Refusal explain(const HttpResponse& answer) override {
    return {text_property(answer.headers, "x-ms-error-code"),
            answer.body.empty() ? "" : Xml::parse(answer.body)["Message"].text};
  }

  AzureAccount account_;
};

}  // namespace

std::shared_ptr<Bucket> open_azure(BucketSetup setup, const Properties& settings) {
  return std::make_shared<AzureContainer>(std::move(setup), settings);
}

}  // namespace nunatak
