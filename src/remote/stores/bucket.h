// What each store provides, and the sending of requests that S3, GCS and Azure share.
#pragma once

#include <optional>
#include <span>

#include "nunatak/file_io.h"
#include "remote/credentials/lease.h"
#include "remote/credentials/settings.h"

namespace nunatak {

struct Object {
  std::string location;  // As the caller spelled it.
  std::string key;
};

// Some bytes of an object.
struct Piece {
  int64_t end() const { return offset + std::ssize(bytes); }

  int64_t offset = 0;
  std::string bytes;
  int64_t object_size = 0;
  std::string etag;
};

struct Listing {
  std::vector<ListedFile> files;  // Each path is a key.
  std::string next_page;          // Empty on the last.
};

// An object that is sent in parts, and appears whole at finish().
class Upload {
 public:
  virtual ~Upload() = default;

  // If not, each part must have arrived before the next is sent.
  virtual bool takes_parts_at_once() const { return true; }
  virtual void send_part(size_t index, std::string bytes) = 0;
  // Comes after all other parts have arrived. False if the name seems to be taken.
  virtual bool finish(size_t last_index, std::string last_bytes) = 0;
  virtual void abort() = 0;
};

// The connections to one store.
struct Link {
  Link(const Tuning& tuning, std::shared_ptr<Runtime> machine);

  std::shared_ptr<Runtime> runtime;
  std::shared_ptr<Transport> transport;
  // Cleaning up goes on after an interrupt.
  std::shared_ptr<Runtime> steady_runtime;
  std::shared_ptr<Transport> steady_transport;
};

struct BucketSetup {
  std::string name;  // The authority in a location.
  std::shared_ptr<Lease> lease;
  Tuning tuning;
  Link link;
};

// Any thread may call any method. Each retries what may pass, and its errors name the object.
class ObjectStore {
 public:
  explicit ObjectStore(BucketSetup setup) : setup_(std::move(setup)) {}
  virtual ~ObjectStore() = default;

  const BucketSetup& setup() const { return setup_; }

  // Gives less where the object ends sooner, and all of it if the server knows no ranges. Empty if
  // it ends before the range begins.
  virtual std::optional<Piece> read(const Object& object, ByteRange range) = 0;
  virtual void remove(const Object& object) = 0;
  // The keys of those that are not known to be gone. A store without batches leaves them all.
  virtual std::vector<std::string> remove_batch(std::span<const Object> objects) {
    std::vector<std::string> left;
    for (const Object& object : objects) left.push_back(object.key);
    return left;
  }
  virtual size_t batch_size() const { return 1; }
  // `folder.key` is the prefix.
  virtual Listing list(const Object& folder, bool deep, const std::string& page) = 0;

  // A write is refused if its name is taken, perhaps by its own earlier attempt whose answer was
  // lost. So it stores an id, by which to tell. The first gives false, and the second null, if the
  // name seems to be taken.
  virtual bool put(const Object& object, std::string bytes, const std::string& write_id) = 0;
  virtual std::unique_ptr<Upload> begin_upload(const Object& object,
                                               const std::string& write_id) = 0;
  // Empty if there is no such object.
  virtual std::optional<std::string> write_id_of(const Object& object, bool cleans_up) = 0;

 protected:
  BucketSetup setup_;
};

// A cloud's store, where each operation is one request to one endpoint.
class Bucket : public ObjectStore {
 public:
  explicit Bucket(BucketSetup setup) : ObjectStore(std::move(setup)) {}

  std::optional<Piece> read(const Object& object, ByteRange range) override;
  void remove(const Object& object) override;
  std::optional<std::string> write_id_of(const Object& object, bool cleans_up) override;

  struct Call {
    std::string deed;                       // Such as "read s3://b/k".
    HttpRequest request;                    // Its URL is what prepare() completes.
    std::vector<int> allows;                // Statuses that are no error, beside those of success.
    std::vector<std::string> allows_codes;  // Likewise the store's codes, where a status has many.
    // Sees each successful answer, and throws kIo or kCorrupt to have the request sent again.
    std::function<void(const HttpResponse&)> inspect;
    bool cleans_up = false;
    std::string url;  // Where send() keeps the URL as it was given.
  };
  HttpResponse send(Call& call);  // It may be sent again.
  HttpResponse send(Call&& call) { return send(call); }

 protected:
  static constexpr std::string_view kWriteId = "writeid";

  struct Refusal {
    std::string code;
    std::string message;
  };

  virtual HttpRequest request_for(const std::string& method, const Object& object) = 0;
  // Completes the URL and adds credentials, before each attempt.
  virtual void prepare(HttpRequest& request, const Properties& settings) = 0;
  virtual Refusal explain(const HttpResponse& answer) = 0;
  // Whether the refusal taught us how to do better at once.
  virtual bool learn_from(const HttpRequest&, const HttpResponse&) { return false; }

  // GCS and Azure take a batch as HTTP requests in the parts of one. Each of `deletions` is the
  // text of a request.
  std::vector<std::string> send_batch(std::span<const Object> objects, const std::string& url,
                                      const std::vector<std::string>& deletions);
};

// Of a listed object. Throws kCorrupt.
int64_t parse_size(const std::string& text);

// Each store checks its settings without any request, and opens a bucket at its first use.
void check_s3_settings(const Properties& settings);
void check_gcs_settings(const Properties& settings);
void check_azure_settings(const Properties& settings);
void check_hdfs_settings(const Properties& settings);
std::shared_ptr<Bucket> open_s3(BucketSetup setup, const Properties& settings);
std::shared_ptr<Bucket> open_gcs(BucketSetup setup, const Properties& settings);
std::shared_ptr<Bucket> open_azure(BucketSetup setup, const Properties& settings);
// Its name has the scheme too, as in "hdfs://nn:8020".
std::shared_ptr<ObjectStore> open_hdfs(BucketSetup setup, const Properties& settings);

}  // namespace nunatak
