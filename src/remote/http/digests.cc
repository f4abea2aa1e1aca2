#include "remote/http/digests.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>

#include "kernel/base/error.h"
#include "kernel/base/text.h"

namespace nunatak {
namespace {

struct Digest {
  std::string take(bool succeeded) const {
    if (!succeeded) fail(kUnsupported, "OpenSSL refused to compute a digest");
    return {reinterpret_cast<const char*>(bytes), size};
  }

  unsigned char bytes[EVP_MAX_MD_SIZE] = {};
  unsigned size = 0;
};

const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

std::string sha256(std::string_view bytes) {
  Digest out;
  return out.take(
      EVP_Digest(bytes.data(), bytes.size(), out.bytes, &out.size, EVP_sha256(), nullptr) == 1);
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  Digest out;
  return out.take(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), unsigned_data(bytes),
                       bytes.size(), out.bytes, &out.size) != nullptr);
}

std::string sign_rs256(std::string_view private_key_pem, std::string_view bytes) {
  const std::shared_ptr<BIO> text(
      BIO_new_mem_buf(private_key_pem.data(), static_cast<int>(private_key_pem.size())), BIO_free);
  const auto no_password = [](char*, int, int, void*) { return 0; };
  const std::shared_ptr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(text.get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  const std::shared_ptr<EVP_MD_CTX> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(key ? EVP_PKEY_get_size(key.get()) : 0, '\0');
  size_t size = signature.size();
  if (!key || EVP_DigestSignInit(state.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(state.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     unsigned_data(bytes), bytes.size()) != 1) {
    fail(kInvalidArgument, "the private key is not an RSA key in PEM form");
  }
  return signature.substr(0, size);
}

Md5::Md5() : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!state_ || EVP_DigestInit_ex(state_.get(), EVP_md5(), nullptr) != 1) {
    fail(kUnsupported, "OpenSSL refused to compute MD5, by which uploads are checked");
  }
}

Md5& Md5::add(std::string_view bytes) {
  EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
  return *this;
}

std::string Md5::base64() {
  Digest out;
  return to_base64(out.take(EVP_DigestFinal_ex(state_.get(), out.bytes, &out.size) == 1));
}

}  // namespace nunatak
