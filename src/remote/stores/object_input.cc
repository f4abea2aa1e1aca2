#include <algorithm>
#include <deque>

#include "kernel/base/error.h"
#include "kernel/io/concurrency.h"
#include "remote/stores/object_files.h"

namespace nunatak {
namespace {

// One connection brings a few megabytes in the time that a request takes to begin.
constexpr int64_t kSmallFileBytes = 1 << 20;
constexpr int64_t kMinReadBytes = 256 << 10;
constexpr int64_t kWidestGapBytes = 512 << 10;
constexpr int64_t kPieceBytes = 8 << 20;
constexpr int kPiecesAtOnce = 8;
constexpr size_t kRecentPieces = 2;

struct HeldPiece : Piece {
  std::shared_ptr<void> share;
};
using PiecePtr = std::shared_ptr<const HeldPiece>;

// Of these, the end or a few parts are read. Others are read from their start.
bool is_read_in_parts(std::string_view key) {
  return key.ends_with(".parquet") || key.ends_with(".orc") || key.ends_with(".puffin");
}

// Ascending and apart. Near ranges are joined, and long ones cut into equal pieces.
std::vector<ByteRange> as_requests(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> joined;
  for (const auto [offset, length] : ranges) {
    if (joined.empty() || offset > joined.back().offset + joined.back().length + kWidestGapBytes) {
      joined.push_back({offset, 0});
    }
    joined.back().length = std::max(joined.back().length, offset + length - joined.back().offset);
  }
  std::vector<ByteRange> requests;
  for (const auto [offset, length] : joined) {
    const int64_t count = (length + kPieceBytes - 1) / kPieceBytes;
    const int64_t step = (length + count - 1) / count;
    for (int64_t done = 0; done < length; done += step) {
      requests.push_back({offset + done, std::min(step, length - done)});
    }
  }
  return requests;
}

class ObjectInput : public InputFile {
 public:
  ObjectInput(std::shared_ptr<ObjectStore> bucket, Object object,
              std::optional<int64_t> expected_size, std::shared_ptr<Allowance> allowance)
      : InputFile(object.location),
        bucket_(std::move(bucket)),
        object_(std::move(object)),
        allowance_(std::move(allowance)) {
    const int64_t expected = expected_size.value_or(0);
    ByteRange range{0, kSmallFileBytes};
    std::shared_ptr<void> share;
    if (is_read_in_parts(object_.key)) {
      if (expected > kSmallFileBytes) range = {expected - kMinReadBytes, kMinReadBytes};
    } else {
      if (expected > kSmallFileBytes) share = allowance_->take(std::min(expected, kPieceBytes));
      if (share || !expected_size) range.length = kPieceBytes;
    }
    std::optional<Piece> piece = bucket_->read(object_, range);
    if (!piece && range.offset > 0) piece = bucket_->read(object_, {0, kSmallFileBytes});
    first_ = std::make_shared<HeldPiece>(HeldPiece{std::move(piece).value_or(Piece()), share});
    pieces_.push_back(first_);
    read_until_ = first_->end();
  }

  int64_t size() const override { return first_->object_size; }
  std::string version() const override { return first_->etag; }
  bool is_remote() const override { return true; }

  // What the allowance has no room for is left to be read when it is needed.
  std::shared_ptr<void> prefetch(const std::vector<ByteRange>& ranges) const override {
    auto held = std::make_shared<std::vector<PiecePtr>>();
    std::vector<ByteRange> missing;
    for (const auto [offset, length] : ranges) {
      if (offset < 0 || offset >= size() || length <= 0) continue;
      const int64_t end = offset + std::min(length, size() - offset);
      for (int64_t at = offset; at < end;) {
        const auto [piece, until] = find(at);
        if (piece) held->push_back(piece);
        if (!piece) missing.push_back({at, std::min(until, end) - at});
        at = until;
      }
    }
    const std::vector<ByteRange> requests = as_requests(std::move(missing));
    std::vector<std::shared_ptr<void>> shares;
    for (const ByteRange& request : requests) {
      if (!shares.emplace_back(allowance_->take(request.length))) {
        shares.pop_back();
        break;
      }
    }
    const size_t earlier = held->size();
    held->resize(earlier + shares.size());
    at_once(shares.size(), [&](size_t i) { (*held)[earlier + i] = fetch(requests[i], shares[i]); });
    return held;
  }

 private:
  void read_range(int64_t offset, int64_t length, char* out) const override {
    const int64_t end = offset + length;
    const auto copy = [&](const Piece& piece, int64_t from, int64_t to) {
      piece.bytes.copy(out + (from - offset), to - from, from - piece.offset);
    };
    for (int64_t at = offset; at < end;) {
      auto [piece, until] = find(at);
      const int64_t wanted = std::min(until, end) - at;
      if (piece) {
        copy(*piece, at, at + wanted);
      } else if (wanted <= kPieceBytes) {
        copy(*read_ahead({at, wanted}, until), at, at + wanted);
      } else {
        const std::vector<ByteRange> requests = as_requests({{at, wanted}});
        at_once(requests.size(), [&](size_t i) {
          copy(*fetch(requests[i]), requests[i].offset, requests[i].offset + requests[i].length);
        });
      }
      at += wanted;
    }
  }

  // The piece that holds this byte, and its end; or else where the next piece begins.
  std::pair<PiecePtr, int64_t> find(int64_t offset) const {
    const std::lock_guard lock(mutex_);
    int64_t next = size();
    for (const auto& known : pieces_) {
      const PiecePtr piece = known.lock();
      if (!piece || piece->end() <= offset) continue;
      if (piece->offset <= offset) return {piece, piece->end()};
      next = std::min(next, piece->offset);
    }
    return {nullptr, next};
  }

  // A reader that goes on where it left off gets more each time.
  PiecePtr read_ahead(ByteRange range, int64_t limit) const {
    std::unique_lock lock(mutex_);
    const bool goes_on =
        range.offset >= read_until_ && range.offset <= read_until_ + kWidestGapBytes;
    window_ = goes_on ? std::min(4 * window_, kPieceBytes) : kMinReadBytes;
    const int64_t window = std::min(window_, limit - range.offset);
    auto share = allowance_->take(window);
    range.length = std::max(range.length, share ? window : std::min(window, kMinReadBytes));
    read_until_ = range.offset + range.length;
    lock.unlock();
    PiecePtr piece = fetch(range, std::move(share));
    lock.lock();
    recent_.push_back(piece);
    if (recent_.size() > kRecentPieces) recent_.pop_front();
    return piece;
  }

  PiecePtr fetch(ByteRange range, std::shared_ptr<void> share = nullptr) const {
    std::optional<Piece> piece = bucket_->read(object_, range);
    if (!piece || piece->object_size != size() || piece->etag != first_->etag) {
      fail(kIo, "{} changed while it was being read", path());
    }
    auto held = std::make_shared<HeldPiece>(HeldPiece{std::move(*piece), std::move(share)});
    const std::lock_guard lock(mutex_);
    std::erase_if(pieces_, [](const auto& known) { return known.expired(); });
    pieces_.push_back(held);
    return held;
  }

  void at_once(size_t count, const std::function<void(size_t)>& body) const {
    const BucketSetup& setup = bucket_->setup();
    parallel_for(*setup.link.runtime, std::min(kPiecesAtOnce, setup.tuning.requests_at_once), count,
                 body);
  }

  std::shared_ptr<ObjectStore> bucket_;
  Object object_;
  std::shared_ptr<Allowance> allowance_;
  PiecePtr first_;

  mutable std::mutex mutex_;
  mutable std::vector<std::weak_ptr<const HeldPiece>> pieces_;
  mutable std::deque<PiecePtr> recent_;
  mutable int64_t read_until_ = 0;
  mutable int64_t window_ = kMinReadBytes;
};

}  // namespace

std::shared_ptr<InputFile> open_object(std::shared_ptr<ObjectStore> bucket, Object object,
                                       std::optional<int64_t> expected_size,
                                       std::shared_ptr<Allowance> allowance) {
  return std::make_shared<ObjectInput>(std::move(bucket), std::move(object), expected_size,
                                       std::move(allowance));
}

}  // namespace nunatak
