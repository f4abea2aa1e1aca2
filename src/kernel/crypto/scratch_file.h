#pragma once

#include "kernel/crypto/aes.h"
#include "kernel/io/descriptor.h"

namespace nunatak {

// A temporary file, encrypted with a key that never leaves memory. All of them are, since rows can
// spill before it is known which table they are for. Any thread may call any method.
class ScratchFile {
 public:
  // No byte may be written twice.
  void write_at(int64_t offset, std::string_view bytes) const;
  void read_at(int64_t offset, int64_t length, void* out) const;
  void discard(int64_t offset, int64_t length) const { file_.discard(offset, length); }

 private:
  Cipher cipher_at(int64_t offset) const;

  Descriptor file_ = Descriptor::temporary();
  std::string key_ = secure_random(16);
};

}  // namespace nunatak
