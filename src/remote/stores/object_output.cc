#include <deque>
#include <future>

#include "kernel/base/error.h"
#include "kernel/crypto/scratch_file.h"
#include "remote/stores/object_files.h"

namespace nunatak {
namespace {

constexpr size_t kPartsAtOnce = 4;

// The part that is being filled. It waits on disk if the allowance has no room for it.
class Part {
 public:
  int64_t size() const { return size_; }
  bool has_share() const { return share_ != nullptr; }

  void append(std::string_view bytes, Allowance& allowance, int64_t full_size) {
    constexpr int64_t kAlwaysInMemory = 256 << 10;
    if (size_ + std::ssize(bytes) > kAlwaysInMemory && !share_ && !spilled_) {
      share_ = allowance.take(full_size);
      if (share_) {
        bytes_.reserve(full_size);
      } else {
        spilled_ = std::make_unique<ScratchFile>();
        spilled_->write_at(0, std::exchange(bytes_, {}));
      }
    }
    if (spilled_) spilled_->write_at(size_, bytes);
    if (!spilled_) bytes_ += bytes;
    size_ += std::ssize(bytes);
  }

  std::string take() {
    if (spilled_) {
      bytes_.resize(size_);
      spilled_->read_at(0, size_, bytes_.data());
    }
    return std::move(bytes_);
  }

 private:
  std::string bytes_;
  std::shared_ptr<void> share_;
  std::unique_ptr<ScratchFile> spilled_;
  int64_t size_ = 0;
};

class ObjectOutput : public OutputFile {
 public:
  ObjectOutput(std::shared_ptr<ObjectStore> bucket, Object object,
               std::shared_ptr<Allowance> allowance)
      : bucket_(std::move(bucket)),
        object_(std::move(object)),
        allowance_(std::move(allowance)),
        write_id_(bucket_->setup().link.runtime->random_uuid()) {}

  ~ObjectOutput() override {
    senders_.reset();
    if (is_closed_) return;
    quietly([&] {
      if (upload_) upload_->abort();
    });
    quietly([&] {
      if (may_exist_ && bucket_->write_id_of(object_, true) == write_id_) bucket_->remove(object_);
    });
  }

  // A full part waits for one more byte, so that the last is never empty.
  void write(std::string_view bytes) override {
    unless_failed([&] {
      while (!bytes.empty()) {
        if (part_.size() == part_bytes()) send_part();
        const std::string_view fitting = bytes.substr(0, part_bytes() - part_.size());
        part_.append(fitting, *allowance_, part_bytes());
        bytes.remove_prefix(fitting.size());
      }
    });
  }

  void close() override {
    if (is_closed_) return;
    unless_failed([&] {
      wait_until_sending(0);
      may_exist_ = true;
      const bool is_stored = upload_ ? upload_->finish(parts_, part_.take())
                                     : bucket_->put(object_, part_.take(), write_id_);
      part_ = {};
      if (!is_stored) check_it_is_ours();
      is_closed_ = true;
    });
  }

 private:
  static void quietly(const std::function<void()>& clean_up) noexcept {
    try {
      clean_up();
    } catch (const std::exception&) {
      return;
    }
  }

  // Writers of formats may go on after a failure, and the object would then have a hole.
  void unless_failed(const std::function<void()>& step) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      step();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  // S3 takes 10,000 parts, so the later ones grow. Some look-alikes want all to be equal.
  int64_t part_bytes() const {
    constexpr size_t kEqualParts = 5000;
    constexpr size_t kPartsToDouble = 600;
    constexpr int64_t kLargest = int64_t{4000} << 20;
    const size_t doublings = parts_ < kEqualParts ? 0 : 1 + (parts_ - kEqualParts) / kPartsToDouble;
    return std::min(kLargest,
                    bucket_->setup().tuning.part_bytes << std::min<size_t>(doublings, 10));
  }

  void send_part() {
    if (!upload_) upload_ = bucket_->begin_upload(object_, write_id_);
    if (!upload_) fail_as_taken();
    wait_until_sending(upload_->takes_parts_at_once() ? kPartsAtOnce - 1 : 0);
    const bool may_go_on = part_.has_share();
    const auto send = std::make_shared<std::packaged_task<void()>>(
        [this, index = parts_++, waiting = std::exchange(part_, {})]() mutable {
          Part part = std::move(waiting);
          upload_->send_part(index, part.take());
        });
    sending_.push_back(send->get_future());
    if (!senders_) senders_.emplace(bucket_->setup().link.runtime->pool);
    senders_->start([send] { (*send)(); });
    if (!may_go_on) wait_until_sending(0);
  }

  void wait_until_sending(size_t most) {
    const Waiting waiting;
    for (; sending_.size() > most; sending_.pop_front()) sending_.front().get();
  }

  void check_it_is_ours() {
    const std::optional<std::string> id = bucket_->write_id_of(object_, false);
    if (id == write_id_) return;
    may_exist_ = false;
    if (id) fail_as_taken();
    fail(kIo, "cannot write {}: the store refused to finish it", object_.location);
  }

  [[noreturn]] void fail_as_taken() const {
    fail(kAlreadyExists, "cannot create {}: it exists", object_.location);
  }

  std::shared_ptr<ObjectStore> bucket_;
  Object object_;
  std::shared_ptr<Allowance> allowance_;
  std::string write_id_;
  Part part_;
  size_t parts_ = 0;
  std::unique_ptr<Upload> upload_;
  std::deque<std::future<void>> sending_;
  std::optional<TaskGroup> senders_;
  std::exception_ptr failure_;
  bool may_exist_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<OutputFile> create_object(std::shared_ptr<ObjectStore> bucket, Object object,
                                          std::shared_ptr<Allowance> allowance) {
  return std::make_unique<ObjectOutput>(std::move(bucket), std::move(object), std::move(allowance));
}

}  // namespace nunatak
