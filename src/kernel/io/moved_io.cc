#include "kernel/io/moved_io.h"

#include "kernel/base/error.h"
#include "kernel/io/path.h"
#include "nunatak/file_io.h"

namespace nunatak {
namespace {

// One table's files spell its location in several ways; this is what they have in common.
std::string_view essence(std::string_view path) {
  for (const std::string_view prefix : {"file:", "s3:", "s3a:", "s3n:"}) {
    if (path.starts_with(prefix)) path.remove_prefix(prefix.size());
  }
  while (path.starts_with('/') || path.starts_with("./")) path.remove_prefix(1);
  return without_trailing_slash(path);
}

std::string_view without_authority(std::string_view path) {
  const std::string_view scheme = scheme_of(path);
  if (scheme != "hdfs") return path;
  path.remove_prefix(scheme.size() + 1);
  return path.starts_with("//") ? path.substr(std::min(path.size(), path.find('/', 2))) : path;
}

class MovedIO : public FileIO {
 public:
  MovedIO(std::shared_ptr<FileIO> base, std::string_view recorded, std::string actual)
      : base_(std::move(base)),
        recorded_(std::string(essence(without_authority(recorded))) + "/"),
        actual_(std::move(actual)) {}

  std::shared_ptr<InputFile> open(const std::string& path) override {
    return base_->open(resolve(path));
  }
  std::shared_ptr<InputFile> open_expecting(const std::string& path, int64_t size) override {
    return base_->open_expecting(resolve(path), size);
  }
  int requests_at_once(std::string_view location) const override {
    return base_->requests_at_once(resolve(str("{}/any", location)));
  }
  std::vector<std::string> list(const std::string& folder) override {
    return base_->list(resolve(folder));
  }
  void walk(const std::string& folder, const std::function<void(ListedFile)>&) override {
    refuse(folder);
  }
  std::unique_ptr<OutputFile> create(const std::string& path) override { refuse(path); }
  void remove(const std::string& path) override { refuse(path); }

 private:
  [[noreturn]] static void refuse(const std::string& path) {
    fail(kDenied, "{}: a moved table is read-only", path);
  }

  std::string resolve(const std::string& path) const {
    const std::string_view rest = essence(without_authority(path));
    if (!rest.starts_with(recorded_)) return path;
    return actual_ + "/" + std::string(rest.substr(recorded_.size()));
  }

  std::shared_ptr<FileIO> base_;
  std::string recorded_;
  std::string actual_;
};

}  // namespace

std::shared_ptr<FileIO> make_moved_io(std::shared_ptr<FileIO> base, const std::string& recorded,
                                      std::string actual) {
  return std::make_shared<MovedIO>(std::move(base), recorded, std::move(actual));
}

}  // namespace nunatak
