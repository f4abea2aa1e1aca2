#include "kernel/crypto/aes.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>

#include "kernel/base/error.h"

namespace nunatak {
namespace {

void require(bool succeeded) {
  if (!succeeded) fail(kIo, "OpenSSL could not run AES");
}

const unsigned char* bytes_of(const void* data) { return static_cast<const unsigned char*>(data); }

// Fetched once, since that costs more than a small message does.
const EVP_CIPHER* algorithm(bool is_counter, size_t key_bytes) {
  static const auto kFetched = [] {
    std::array<const EVP_CIPHER*, 6> all{};
    for (size_t i = 0; i < all.size(); ++i) {
      const std::string name = str("AES-{}-{}", 128 + 64 * (i % 3), i < 3 ? "GCM" : "CTR");
      all[i] = EVP_CIPHER_fetch(nullptr, name.c_str(), nullptr);
    }
    return all;
  }();
  if (!is_key_length(key_bytes)) {
    fail(kInvalidArgument, "a key has 16, 24 or 32 bytes, not {}", key_bytes);
  }
  return kFetched[(is_counter ? 3 : 0) + key_bytes / 8 - 2];
}

}  // namespace

std::string secure_random(size_t count) {
  std::string bytes(count, 0);
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) != 1) {
    fail(kIo, "the system has no random numbers");
  }
  return bytes;
}

Cipher::Cipher(Mode mode, std::string_view key, std::string_view nonce, std::string_view aad)
    : state_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  const EVP_CIPHER* cipher = algorithm(mode == Mode::kCounter, key.size());
  require(state_ && cipher != nullptr && EVP_CIPHER_get_iv_length(cipher) == std::ssize(nonce) &&
          EVP_CipherInit_ex2(state_.get(), cipher, bytes_of(key.data()), bytes_of(nonce.data()),
                             mode == Mode::kDecrypt ? 0 : 1, nullptr) == 1);
  if (!aad.empty()) apply(aad.data(), aad.size(), nullptr);
}

void Cipher::apply(const void* in, size_t size, void* out) {
  constexpr size_t kMaxValuesAtOnce = 1 << 30;
  for (size_t done = 0; done < size; done += kMaxValuesAtOnce) {
    int written = 0;
    require(EVP_CipherUpdate(state_.get(),
                             out != nullptr ? static_cast<unsigned char*>(out) + done : nullptr,
                             &written, bytes_of(in) + done,
                             static_cast<int>(std::min(kMaxValuesAtOnce, size - done))) == 1);
  }
}

void Cipher::write_tag(void* out) {
  int written = 0;
  require(EVP_CipherFinal_ex(state_.get(), static_cast<unsigned char*>(out), &written) == 1 &&
          EVP_CIPHER_CTX_ctrl(state_.get(), EVP_CTRL_AEAD_GET_TAG, kTagBytes, out) == 1);
}

bool Cipher::matches_tag(const void* tag) {
  std::array<unsigned char, kTagBytes> copy{};
  std::copy_n(bytes_of(tag), kTagBytes, copy.begin());
  require(EVP_CIPHER_CTX_ctrl(state_.get(), EVP_CTRL_AEAD_SET_TAG, kTagBytes, copy.data()) == 1);
  int written = 0;
  return EVP_CipherFinal_ex(state_.get(), copy.data(), &written) == 1;
}

std::string seal(std::string_view key, std::string_view plain, std::string_view aad) {
  std::string sealed = secure_random(kNonceBytes);
  Cipher cipher(Cipher::Mode::kEncrypt, key, sealed, aad);
  sealed.resize(kNonceBytes + plain.size() + kTagBytes);
  cipher.apply(plain.data(), plain.size(), &sealed[kNonceBytes]);
  cipher.write_tag(&sealed[kNonceBytes + plain.size()]);
  return sealed;
}

std::optional<std::string> unseal(std::string_view key, std::string_view sealed,
                                  std::string_view aad) {
  if (sealed.size() < kNonceBytes + kTagBytes) return std::nullopt;
  Cipher cipher(Cipher::Mode::kDecrypt, key, sealed.substr(0, kNonceBytes), aad);
  std::string plain(sealed.size() - kNonceBytes - kTagBytes, 0);
  cipher.apply(&sealed[kNonceBytes], plain.size(), plain.data());
  if (!cipher.matches_tag(&sealed[kNonceBytes + plain.size()])) return std::nullopt;
  return plain;
}

}  // namespace nunatak
