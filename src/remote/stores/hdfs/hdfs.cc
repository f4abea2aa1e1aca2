// HDFS shows a file while it is written, and keeps what a broken request brought. So a file is
// sent whole under a hidden name, and then renamed, which is atomic and replaces nothing.
#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "kernel/crypto/scratch_file.h"
#include "kernel/io/path.h"
#include "kernel/metadata/properties.h"
#include "remote/stores/hdfs/site_files.h"
#include "remote/stores/hdfs/webhdfs.h"

namespace nunatak {
namespace {

constexpr std::string_view kMissing = "FileNotFoundException";

struct Status {
  explicit Status(const Json& json)
      : name(json["pathSuffix"].string()),
        type(json["type"].string()),
        id(json["fileId"].int64()),
        size(json["length"].int64()),
        modified_ms(json["modificationTime"].int64()) {}

  std::string etag() const { return str("{}-{}-{}", id, modified_ms, size); }

  std::string name;
  std::string type;
  int64_t id;  // It stays through a rename.
  int64_t size;
  int64_t modified_ms;
};

std::string path_of(const std::string& key) {
  const std::string path = NormalPath("/" + key).path;
  return path.empty() ? "/" : path;
}

// WebHDFS leaves the umask to its client. Under a default ACL, the unmasked mode counts.
Properties creation_query(const std::string& umask) {
  constexpr int kFileMode = 0666;
  if (umask.empty() || umask.size() > 4 || umask.find_first_not_of("01234567") != umask.npos)
    fail(kUnsupported, "the umask {} is not octal: set hdfs.umask", excerpt(umask));
  return {{"op", "CREATE"},
          {"createflag", "create,sync_block"},
          {"permission", str("{:o}", kFileMode & ~std::stoi(umask, nullptr, 8))},
          {"unmaskedpermission", str("{:o}", kFileMode)}};
}

class Hdfs : public ObjectStore {
 public:
  Hdfs(BucketSetup given, NameNodes nodes, std::string umask)
      : ObjectStore(std::move(given)), web_(setup(), std::move(nodes)), umask_(std::move(umask)) {}

  // The answer to OPEN says nothing about the file.
  std::optional<Piece> read(const Object& object, ByteRange range) override {
    const std::string deed = "read " + object.location;
    const std::optional<Status> file = status_of(path_of(object.key), deed);
    if (!file) fail(kNotFound, "cannot {}: it does not exist", deed);
    if (file->type == "DIRECTORY") fail(kNotFound, "cannot {}: it is a folder", deed);
    if (range.offset >= file->size) return std::nullopt;
    const int64_t length = std::min(range.length, file->size - range.offset);
    std::optional<HttpResponse> answer = web_.run(
        {.deed = deed,
         .method = "GET",
         .path = path_of(object.key),
         .query = {{"op", "OPEN"},
                   {"offset", str("{}", range.offset)},
                   {"length", str("{}", length)}},
         .fill = [](HttpRequest&) {},
         .inspect =
             [&](const HttpResponse& got) {
               if (std::ssize(got.body) != length)
                 fail(kIo, "{} bytes were asked for, but {} came", length, got.body.size());
             }});
    return Piece{range.offset, std::move(answer.value().body), file->size, file->etag()};
  }

  void remove(const Object& object) override {
    remove_path(path_of(object.key), "remove " + object.location);
  }

  // One page has all: each folder takes requests of its own, so those of a level go side by side.
  Listing list(const Object& folder, bool deep, const std::string& /*page*/) override {
    Listing listing;
    for (std::vector<std::string> level{folder.key}; !level.empty();) {
      std::vector<std::vector<Status>> found(level.size());
      parallel_for(*setup().link.runtime, setup().tuning.requests_at_once, level.size(),
                   [&](size_t i) { found[i] = entries_of(level[i], "list " + folder.location); });
      std::vector<std::string> below;
      for (size_t i = 0; i < level.size(); ++i) {
        for (const Status& entry : found[i]) {
          const std::string key = level[i] + entry.name;
          if (entry.type == "DIRECTORY" && deep) below.push_back(key + "/");
          if (entry.type == "FILE")
            listing.files.push_back({key, entry.size, entry.modified_ms, entry.etag()});
        }
      }
      level = std::move(below);
    }
    return listing;
  }

  bool put(const Object& object, std::string bytes, const std::string& /*write_id*/) override {
    return publish(object, {std::ssize(bytes), [&](int64_t offset, int64_t length, char* out) {
                              bytes.copy(out, length, offset);
                            }});
  }

  std::unique_ptr<Upload> begin_upload(const Object& object,
                                       const std::string& /*write_id*/) override {
    return std::make_unique<SpooledUpload>(*this, object);
  }

  // publish() knows its own file by the id that HDFS gave it, so any that is asked about is not
  // ours.
  std::optional<std::string> write_id_of(const Object& object, bool cleans_up) override {
    if (!status_of(path_of(object.key), "look for " + object.location, cleans_up))
      return std::nullopt;
    return "";
  }

 private:
  // Appending each part would not do: erasure-coded files refuse it, and it cannot be repeated.
  class SpooledUpload : public Upload {
   public:
    SpooledUpload(Hdfs& store, Object object) : store_(store), object_(std::move(object)) {}

    bool takes_parts_at_once() const override { return false; }
    void send_part(size_t /*index*/, std::string bytes) override {
      spool_->write_at(size_, bytes);
      size_ += std::ssize(bytes);
    }
    bool finish(size_t last_index, std::string last_bytes) override {
      send_part(last_index, std::move(last_bytes));
      const std::unique_ptr<ScratchFile> spool = std::move(spool_);
      return store_.publish(object_, {size_, [&](int64_t offset, int64_t length, char* out) {
                                        spool->read_at(offset, length, out);
                                      }});
    }
    void abort() override { spool_.reset(); }

   private:
    Hdfs& store_;
    Object object_;
    std::unique_ptr<ScratchFile> spool_ = std::make_unique<ScratchFile>();
    int64_t size_ = 0;
  };

  // False if the name is taken.
  bool publish(const Object& object, const BodySource& content) {
    const std::string deed = "write " + object.location;
    const std::string path = path_of(object.key);
    std::vector<std::string> drafts;
    std::optional<Status> sent;
    const auto remove_drafts = [&] {
      for (const std::string& draft : drafts) remove_path(draft, deed);
    };
    const auto has_the_name = [&](bool cleans_up) {
      const std::optional<Status> named = status_of(path, deed, cleans_up);
      return named && named->id == sent.value().id;
    };
    bool is_published = false;
    try {
      send_draft(path, content, deed, drafts);
      sent = status_of(drafts.back(), deed);
      if (!sent || sent->size != content.size)
        fail(kIo, "cannot {}: not all of its {} bytes arrived", deed, content.size);
      // A repeated rename is refused because of its own success.
      is_published = rename(drafts.back(), path, deed) || has_the_name(false);
    } catch (const Error&) {
      tolerating({kIo, kDenied, kInvalidArgument}, [&] {
        remove_drafts();  // After this, no rename that is still on its way can succeed.
        if (sent && has_the_name(true)) remove_path(path, deed);
      });
      throw;
    }
    if (is_published) drafts.pop_back();
    tolerating({kIo, kDenied}, remove_drafts);
    return is_published;
  }

  // Each attempt has a new name, since a data node may still be at work on the last.
  void send_draft(const std::string& path, const BodySource& content, const std::string& deed,
                  std::vector<std::string>& drafts) {
    std::string draft;
    web_.run({.deed = deed,
              .method = "PUT",
              .query = creation_query(umask_),
              .fill =
                  [&](HttpRequest& request) {
                    drafts.push_back(draft);
                    request.headers["content-type"] = "application/octet-stream";
                    request.source = content;
                  },
              .before_attempt =
                  [&](WebHdfs::Operation& operation) {
                    operation.path = draft = str("{}.{}{}", path.substr(0, path.rfind('/') + 1),
                                                 setup().link.runtime->random_uuid(), kDraftSuffix);
                  }});
  }

  // Without the option, a file would be moved into a folder that has the name. HttpFS ignores it,
  // and answers with a boolean that is true then too, so only an empty answer is a sure success.
  bool rename(const std::string& from, const std::string& to, const std::string& deed) {
    std::optional<HttpResponse> answer;
    tolerating({kNotFound}, [&] {
      answer =
          web_.run({.deed = deed,
                    .method = "PUT",
                    .path = from,
                    .query = {{"op", "RENAME"}, {"destination", to}, {"renameoptions", "NONE"}},
                    .allows = "FileAlreadyExistsException"});
    });
    return answer && answer->body.empty();
  }

  void remove_path(const std::string& path, const std::string& deed) {
    web_.run({.deed = deed,
              .method = "DELETE",
              .path = path,
              .query = {{"op", "DELETE"}, {"recursive", "false"}},
              .allows = kMissing,
              .cleans_up = true});
  }

  std::optional<Status> status_of(const std::string& path, const std::string& deed,
                                  bool cleans_up = false) {
    std::optional<Status> status;
    web_.run({.deed = deed,
              .method = "GET",
              .path = path,
              .query = {{"op", "GETFILESTATUS"}},
              .allows = kMissing,
              .cleans_up = cleans_up,
              .inspect = [&](const HttpResponse& answer) {
                status.emplace(Json::parse(answer.body)["FileStatus"]);
              }});
    return status;
  }

  std::vector<Status> entries_of(const std::string& key, const std::string& deed) {
    std::vector<Status> entries;
    for (bool has_more = true; std::exchange(has_more, false);) {
      const std::string last = entries.empty() ? "" : entries.back().name;
      Properties query{{"op", "LISTSTATUS_BATCH"}};
      if (!last.empty()) query["startafter"] = last;
      const auto take_page = [&](const HttpResponse& answer) {
        const Json root = Json::parse(answer.body);
        const Json& listing = root["DirectoryListing"];
        std::vector<Status> page;
        for (const Json& one : listing["partialListing"]["FileStatuses"]["FileStatus"].items()) {
          // A file lists itself, without a name.
          if (!one["pathSuffix"].string().empty()) page.emplace_back(one);
        }
        if (!page.empty() && page.back().name == last) fail(kIo, "the server repeats a page");
        has_more = listing["remainingEntries"].int64() > 0 && !page.empty();
        std::ranges::move(page, std::back_inserter(entries));
      };
      web_.run({.deed = deed,
                .method = "GET",
                .path = path_of(key),
                .query = std::move(query),
                .allows = kMissing,
                .inspect = take_page});
    }
    return entries;
  }

  WebHdfs web_;
  std::string umask_;
};

}  // namespace

void check_hdfs_settings(const Properties& settings) {
  for (const auto& [key, value] : settings) {
    if (key.starts_with("hdfs.endpoint")) parse_endpoints(key, value);
    if (key == "hdfs.umask") creation_query(value);
    if (key == "hdfs.port" && !parse_number<uint16_t>(value))
      fail(kInvalidArgument, "hdfs.port must be a port's number, not {}", excerpt(value));
  }
}

std::shared_ptr<ObjectStore> open_hdfs(BucketSetup setup, const Properties& settings) {
  constexpr int kAttemptsToOutlastFailover = 13;  // About a minute.
  const Properties site = read_site_files();
  NameNodes nodes = find_name_nodes(setup.name, settings, site);
  if (nodes.urls.size() > 1 && !settings.contains("hdfs.retry.num-retries"))
    setup.tuning.retry.max_attempts = kAttemptsToOutlastFailover;
  std::string umask = text_property(settings, "hdfs.umask",
                                    text_property(site, "fs.permissions.umask-mode", "022"));
  return std::make_shared<Hdfs>(std::move(setup), std::move(nodes), std::move(umask));
}

}  // namespace nunatak
