// The pages that a rewrite has read, as they were compressed, by a hash of what they hold.
// Compressing is most of the work of writing, and a page that comes out the same needs none.
// Everything else is made afresh, so no deleted value can linger in a dictionary or a bound.
#pragma once

#include <arrow/buffer.h>
#include <arrow/util/type_fwd.h>

#include "kernel/base/recent_cache.h"
#include "kernel/base/runtime.h"

namespace nunatak {

// Any thread may call any method.
class PackedPages {
 public:
  explicit PackedPages(const Runtime& runtime);

  void note(arrow::Compression::type codec, std::string_view body, std::string_view stored);
  // Null unless it was noted, and has not been forgotten.
  std::shared_ptr<arrow::Buffer> take(arrow::Compression::type codec, std::string_view body);

 private:
  std::string key_of(arrow::Compression::type codec, std::string_view body) const;

  RecentCache pages_;
  const uint64_t seed_;  // So that no one can make two pages that pass for one.
};

}  // namespace nunatak
