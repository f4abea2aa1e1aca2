#include "kernel/crypto/scratch_file.h"

#include <algorithm>
#include <array>

#include "kernel/base/bytes.h"

namespace nunatak {

Cipher ScratchFile::cipher_at(int64_t offset) const {
  constexpr int kCounterBytes = 16;
  Cipher cipher(Cipher::Mode::kCounter, key_, to_big_endian(offset / kCounterBytes, kCounterBytes));
  std::array<char, kCounterBytes> skipped{};
  cipher.apply(skipped.data(), offset % kCounterBytes, skipped.data());
  return cipher;
}

void ScratchFile::write_at(int64_t offset, std::string_view bytes) const {
  constexpr size_t kStepBytes = 128 << 10;  // It stays in the processor's cache.
  const auto buffer = std::make_unique_for_overwrite<char[]>(std::min(bytes.size(), kStepBytes));
  Cipher cipher = cipher_at(offset);
  for (size_t done = 0; done < bytes.size(); done += kStepBytes) {
    const size_t count = std::min(kStepBytes, bytes.size() - done);
    cipher.apply(&bytes[done], count, buffer.get());
    file_.write_at(offset + static_cast<int64_t>(done), {buffer.get(), count});
  }
}

void ScratchFile::read_at(int64_t offset, int64_t length, void* out) const {
  file_.read_at(offset, length, out);
  cipher_at(offset).apply(out, length, out);
}

}  // namespace nunatak
