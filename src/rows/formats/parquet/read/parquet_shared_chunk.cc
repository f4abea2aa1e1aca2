#include "rows/formats/parquet/read/parquet_shared_chunk.h"

#include "kernel/base/thread_pool.h"

namespace nunatak {

std::span<char> PageBuffer::take(size_t size) {
  if (!buffer_ || buffer_->size() < size + kSlack) {
    buffer_ = nullptr;
    buffer_ = unwrap(arrow::AllocateBuffer(static_cast<int64_t>(size + size / 8 + kSlack)));
  }
  return {buffer_->mutable_data_as<char>(), size};
}

void DictionaryPage::load(int size, const Inflate& inflate) {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) {
    const Waiting waiting;
    lock.lock();
  }
  if (size_ >= 0) return;
  bytes_ = inflate(buffer_);
  size_ = size;
}

const DictionaryPage::Strings& DictionaryPage::strings() {
  const std::lock_guard lock(mutex_);
  if (strings_) return *strings_;
  Strings found;
  found.values.reserve(std::min<size_t>(size_, bytes_.size() / 4));
  for (std::string_view rest = bytes_; std::ssize(found.values) < size_;) {
    const std::string_view value = found.values.emplace_back(take_plain_string(rest));
    found.longest = std::max(found.longest, std::ssize(value));
  }
  return strings_.emplace(std::move(found));
}

std::shared_ptr<arrow::ArrayData> DictionaryPage::as_array(
    const std::shared_ptr<arrow::DataType>& type) {
  const std::vector<std::string_view>& values = strings().values;
  const std::lock_guard lock(mutex_);
  if (array_) return array_;
  arrow::BinaryBuilder builder;
  check(builder.Reserve(std::ssize(values)));
  check(builder.ReserveData(std::ssize(bytes_) - 4 * std::ssize(values)));
  for (const std::string_view value : values) builder.UnsafeAppend(value);
  check(builder.FinishInternal(&array_));
  array_->type = type;
  return array_;
}

std::optional<StoredPage> SharedChunk::known_page(int64_t start) const {
  const std::lock_guard lock(mutex_);
  const auto known = pages_.find(start);
  return known == pages_.end() ? std::nullopt : std::optional(known->second);
}

void SharedChunk::note_page(int64_t start, const StoredPage& page) {
  constexpr size_t kMaxPages = 256;  // The ledger does not count them.
  const std::lock_guard lock(mutex_);
  if (pages_.size() < kMaxPages) pages_.emplace(start, page);
}

std::string_view SharedChunk::body_of(const StoredPage& page, PageBuffer& spare,
                                      const Inflate& inflate) {
  std::unique_lock lock(mutex_);
  if (const auto kept = bodies_.find(page.offset); kept != bodies_.end())
    return kept->second.second;
  const bool is_kept = page.header.inflated_bytes < room_;
  if (is_kept) room_ -= page.header.inflated_bytes + 1;
  lock.unlock();
  if (!is_kept) return inflate(spare);
  PageBuffer own;
  const std::string_view body = inflate(own);
  lock.lock();
  return bodies_.try_emplace(page.offset, std::move(own), body).first->second.second;
}

bool SharedChunk::holds(int64_t begin, int64_t end) const {
  const std::lock_guard lock(mutex_);
  while (begin < end) {
    const auto known = pages_.find(begin);
    if (known == pages_.end()) return false;
    const auto& [header, offset] = known->second;
    const bool is_dictionary = header.type == parquet::PageType::DICTIONARY_PAGE;
    if (!(is_dictionary ? dictionary.is_loaded() : bodies_.contains(offset))) return false;
    begin = offset + header.stored_bytes;
  }
  return true;
}

std::shared_ptr<SharedChunk> SharedRowGroup::chunk(
    int leaf, const std::function<std::shared_ptr<SharedChunk>()>& make) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<SharedChunk>& chunk = chunks_[leaf];
  if (!chunk) chunk = make();
  return chunk;
}

}  // namespace nunatak
