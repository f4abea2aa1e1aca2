// AES, by OpenSSL. A key has 16, 24 or 32 bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_cipher_ctx_st;

namespace nunatak {

inline constexpr size_t kNonceBytes = 12;
inline constexpr size_t kTagBytes = 16;

inline bool is_key_length(size_t bytes) { return bytes == 16 || bytes == 24 || bytes == 32; }

// For keys and nonces. Never from the Runtime, whose chance can be seeded.
std::string secure_random(size_t count);

// One message, in pieces.
class Cipher {
 public:
  enum class Mode {
    kEncrypt,  // In GCM, as is kDecrypt.
    kDecrypt,
    kCounter,  // Its own reverse, with no tag. The nonce is the first 16-byte counter.
  };
  Cipher(Mode mode, std::string_view key, std::string_view nonce, std::string_view aad = {});

  void apply(const void* in, size_t size, void* out);  // The two may be the same.
  void write_tag(void* out);
  bool matches_tag(const void* tag);

 private:
  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> state_;
};

// A new nonce, the ciphertext and the tag, which also covers `aad`.
std::string seal(std::string_view key, std::string_view plain, std::string_view aad);
// Empty if the key is wrong or a byte has changed.
std::optional<std::string> unseal(std::string_view key, std::string_view sealed,
                                  std::string_view aad);

}  // namespace nunatak
