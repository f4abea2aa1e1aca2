#include "sql/session/scratch/scratch_io.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "kernel/base/error.h"
#include "kernel/crypto/scratch_file.h"
#include "kernel/io/path.h"

namespace nunatak::sql {
namespace {

constexpr int64_t kPieceBytes = 1 << 20;

// Where the pieces of all the files lie. Any thread may call any method.
class Shelf {
 public:
  struct Piece {
    std::string bytes;  // Empty if it has spilled.
    int64_t offset = 0;
    int64_t size = 0;
  };

  explicit Shelf(const Runtime& runtime) : memory_(runtime.memory, Share::kEighth) {}

  Piece put(std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    const int64_t size = std::ssize(bytes);
    if (memory_.try_resize(memory_.bytes() + size)) return {std::string(bytes), 0, size};
    if (!spill_) spill_ = std::make_unique<ScratchFile>();
    const int64_t offset = std::exchange(end_, end_ + size);
    spill_->write_at(offset, bytes);
    return {"", offset, size};
  }

  void read(const Piece& piece, int64_t offset, int64_t length, char* out) const {
    if (piece.bytes.empty()) return spill_->read_at(piece.offset + offset, length, out);
    std::memcpy(out, piece.bytes.data() + offset, length);
  }

  void release(const Piece& piece) {
    const std::lock_guard lock(mutex_);
    piece.bytes.empty() ? spill_->discard(piece.offset, piece.size)
                        : memory_.resize(memory_.bytes() - piece.size);
  }

 private:
  std::mutex mutex_;
  Reservation memory_;
  std::unique_ptr<const ScratchFile> spill_;
  int64_t end_ = 0;
};

// Each piece but the last has kPieceBytes.
class File : public InputFile {
 public:
  File(std::string path, std::shared_ptr<Shelf> shelf)
      : InputFile(std::move(path)), shelf_(std::move(shelf)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() override {
    for (const Shelf::Piece& piece : pieces_) shelf_->release(piece);
  }

  int64_t size() const override { return size_; }
  void add(std::string_view bytes) {
    pieces_.push_back(shelf_->put(bytes));
    size_ += std::ssize(bytes);
  }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    for (int64_t done = 0; done < length;) {
      const int64_t inside = (offset + done) % kPieceBytes;
      const int64_t part = std::min(length - done, kPieceBytes - inside);
      shelf_->read(pieces_[(offset + done) / kPieceBytes], inside, part, out + done);
      done += part;
    }
  }

  std::shared_ptr<Shelf> shelf_;
  std::vector<Shelf::Piece> pieces_;
  int64_t size_ = 0;
};

class Output : public OutputFile {
 public:
  Output(std::shared_ptr<File> file, std::function<void()> publish)
      : file_(std::move(file)), publish_(std::move(publish)) {}

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, kPieceBytes - waiting_.size());
      waiting_ += part;
      bytes.remove_prefix(part.size());
      if (waiting_.size() == kPieceBytes) file_->add(std::exchange(waiting_, {}));
    }
  }

  void close() override {
    if (!waiting_.empty()) file_->add(std::exchange(waiting_, {}));
    publish_();
  }

 private:
  std::shared_ptr<File> file_;
  std::function<void()> publish_;
  std::string waiting_;
};

class ScratchIO : public FileIO, public std::enable_shared_from_this<ScratchIO> {
 public:
  ScratchIO(std::shared_ptr<FileIO> base, std::shared_ptr<Runtime> runtime)
      : base_(std::move(base)),
        runtime_(std::move(runtime)),
        shelf_(std::make_shared<Shelf>(*runtime_)) {}

  std::shared_ptr<InputFile> open(const std::string& path) override {
    const auto own = find(path);
    return own ? own : base_->open(path);
  }

  std::shared_ptr<InputFile> open_expecting(const std::string& path, int64_t size) override {
    const auto own = find(path);
    return own ? own : base_->open_expecting(path, size);
  }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    const auto file = std::make_shared<File>(path, shelf_);
    return std::make_unique<Output>(file, [self = shared_from_this(), file] {
      const std::lock_guard lock(self->mutex_);
      if (!self->files_.emplace(file->path(), file).second)
        fail(kAlreadyExists, "{} already exists", file->path());
    });
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    if (!is_scratch(folder)) names = base_->list(folder);
    for (const ListedFile& file : own_below(folder)) {
      if (parent_of(file.path) == without_trailing_slash(folder))
        names.emplace_back(file_name_of(file.path));
    }
    std::ranges::sort(names);
    return names;
  }

  void walk(const std::string& folder, const std::function<void(ListedFile)>& visit) override {
    if (!is_scratch(folder)) base_->walk(folder, visit);
    for (ListedFile& file : own_below(folder)) visit(std::move(file));
  }

  void remove(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    files_.erase(path);
  }

 private:
  static bool is_scratch(std::string_view path) { return path.starts_with(kScratchFolder); }

  // Null if it is for the base to say.
  std::shared_ptr<InputFile> find(const std::string& path) {
    const std::lock_guard lock(mutex_);
    if (const auto found = files_.find(path); found != files_.end()) return found->second;
    if (is_scratch(path) && !std::dynamic_pointer_cast<ScratchIO>(base_))
      fail(kNotFound, "there is no file {}", path);
    return nullptr;
  }

  std::vector<ListedFile> own_below(const std::string& folder) {
    const std::string prefix = str("{}/", without_trailing_slash(folder));
    const std::lock_guard lock(mutex_);
    std::vector<ListedFile> found;
    for (auto at = files_.lower_bound(prefix); at != files_.end() && at->first.starts_with(prefix);
         ++at)
      found.push_back({at->first, at->second->size(), runtime_->now_ms()});
    return found;
  }

  std::shared_ptr<FileIO> base_;
  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Shelf> shelf_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<InputFile>> files_;
};

}  // namespace

std::shared_ptr<FileIO> make_scratch_io(std::shared_ptr<FileIO> base,
                                        std::shared_ptr<Runtime> runtime) {
  return std::make_shared<ScratchIO>(std::move(base), std::move(runtime));
}

}  // namespace nunatak::sql
