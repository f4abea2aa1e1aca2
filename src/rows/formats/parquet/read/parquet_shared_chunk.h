// What the readers of one column chunk's parts need only find out once. Any thread may call any
// method.
#pragma once

#include <mutex>

#include "kernel/base/bytes.h"
#include "rows/formats/parquet/parquet_page.h"
#include "rows/formats/parquet/parquet_runs.h"

namespace nunatak {

// Memory that is reused from page to page. Decoders may read a little past what they were given.
class PageBuffer {
 public:
  static constexpr size_t kSlack = 2 * kCopySlack;

  std::span<char> take(size_t size);

 private:
  std::unique_ptr<arrow::Buffer> buffer_;
};

using Inflate = std::function<std::string_view(PageBuffer&)>;

struct StoredPage {
  PageHeader header;
  int64_t offset = 0;  // Of its body.
};

// The length that is read may lie in the slack after the bytes.
inline std::string_view take_plain_string(std::string_view& bytes) {
  const size_t size = load_little_endian<uint32_t>(bytes.data());
  if (4 + size > bytes.size()) [[unlikely]] {
    fail_cut_short();
  }
  const std::string_view value(bytes.data() + 4, size);
  bytes.remove_prefix(4 + size);
  return value;
}

class DictionaryPage {
 public:
  struct Strings {
    std::vector<std::string_view> values;
    int64_t longest = 1;
  };

  // Does nothing once it has succeeded. The other methods come after it.
  void load(int size, const Inflate& inflate);
  bool is_loaded() const { return size_ >= 0; }

  int size() const { return size_; }
  std::string_view bytes() const { return bytes_; }
  const Strings& strings();
  // Of its strings. It is the same each time, so that readers can tell that they have seen it.
  std::shared_ptr<arrow::ArrayData> as_array(const std::shared_ptr<arrow::DataType>& type);

 private:
  std::mutex mutex_;
  PageBuffer buffer_;
  std::string_view bytes_;
  std::atomic<int> size_ = -1;
  std::optional<Strings> strings_;
  std::shared_ptr<arrow::ArrayData> array_;
};

class SharedChunk {
 public:
  // It keeps inflated pages too, up to so many bytes.
  explicit SharedChunk(int64_t room_for_pages = 0) : room_(room_for_pages) {}

  // By the offset of its header.
  std::optional<StoredPage> known_page(int64_t start) const;
  void note_page(int64_t start, const StoredPage& page);
  // The page's body, as kept or else as `inflate` puts it in a buffer: `spare`, unless it is kept.
  std::string_view body_of(const StoredPage& page, PageBuffer& spare, const Inflate& inflate);
  // Whether the pages from `begin` to `end` can be read without their file.
  bool holds(int64_t begin, int64_t end) const;

  DictionaryPage dictionary;

 private:
  mutable std::mutex mutex_;
  std::map<int64_t, StoredPage> pages_;
  std::map<int64_t, std::pair<PageBuffer, std::string_view>> bodies_;  // By their offsets.
  int64_t room_;
};

class SharedRowGroup {
 public:
  std::shared_ptr<SharedChunk> chunk(int leaf,
                                     const std::function<std::shared_ptr<SharedChunk>()>& make);

 private:
  std::mutex mutex_;
  std::map<int, std::shared_ptr<SharedChunk>> chunks_;
};

}  // namespace nunatak
