// Digests, as bytes.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace nunatak {

std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
// Throws kInvalidArgument if the key cannot be read.
std::string sign_rs256(std::string_view private_key_pem, std::string_view bytes);

// Stores check uploads by it.
class Md5 {
 public:
  Md5();
  Md5& add(std::string_view bytes);
  std::string base64();  // Nothing may be added after this.

 private:
  std::shared_ptr<evp_md_ctx_st> state_;
};

}  // namespace nunatak
