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
  static constexpr size_t kSlack = kCopySlack;

  std::span<char> take(size_t size);

 private:
  std::unique_ptr<arrow::Buffer> buffer_;
};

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
  void load(int size, const std::function<std::string_view(PageBuffer&)>& inflate);

  int size() const { return size_; }
  std::string_view bytes() const { return bytes_; }
  const Strings& strings();
  // Of its strings. It is the same each time, so that readers can tell that they have seen it.
  std::shared_ptr<arrow::ArrayData> as_array(const std::shared_ptr<arrow::DataType>& type);

 private:
  std::mutex mutex_;
  PageBuffer buffer_;
  std::string_view bytes_;
  int size_ = -1;
  std::optional<Strings> strings_;
  std::shared_ptr<arrow::ArrayData> array_;
};

class SharedChunk {
 public:
  // By the offset of its header.
  std::optional<StoredPage> known_page(int64_t start) const;
  void note_page(int64_t start, const StoredPage& page);

  DictionaryPage dictionary;

 private:
  mutable std::mutex mutex_;
  std::map<int64_t, StoredPage> pages_;
};

class SharedRowGroup {
 public:
  std::shared_ptr<SharedChunk> chunk(int leaf);

 private:
  std::mutex mutex_;
  std::map<int, std::shared_ptr<SharedChunk>> chunks_;
};

}  // namespace nunatak
