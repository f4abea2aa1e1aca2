// DuckDB encrypts what it spills, if it is handed a cipher. Its own is in an extension.

#include <duckdb/common/encryption_state.hpp>

#include "kernel/crypto/aes.h"
#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {
namespace {

std::string_view view_of(db::const_data_ptr_t bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

class GcmState : public db::EncryptionState {
 public:
  using EncryptionState::EncryptionState;

  void InitializeEncryption(db::EncryptionNonce& nonce, db::const_data_ptr_t key,
                            db::const_data_ptr_t aad, db::idx_t aad_size) override {
    start(Cipher::Mode::kEncrypt, nonce, key, view_of(aad, aad_size));
  }
  void InitializeDecryption(db::EncryptionNonce& nonce, db::const_data_ptr_t key,
                            db::const_data_ptr_t aad, db::idx_t aad_size) override {
    start(Cipher::Mode::kDecrypt, nonce, key, view_of(aad, aad_size));
  }

  size_t Process(db::const_data_ptr_t in, db::idx_t size, db::data_ptr_t out, db::idx_t) override {
    cipher_->apply(in, size, out);
    return size;
  }

  size_t Finalize(db::data_ptr_t, db::idx_t, db::data_ptr_t tag, db::idx_t tag_size) override {
    if (tag_size != kTagBytes) throw db::NotImplementedException("a tag has 16 bytes");
    if (mode_ == Cipher::Mode::kEncrypt) {
      cipher_->write_tag(tag);
    } else if (!cipher_->matches_tag(tag)) {
      throw db::IOException("a spill file was changed");
    }
    return 0;
  }

  void GenerateRandomData(db::data_ptr_t out, db::idx_t size) override {
    std::ranges::copy(secure_random(size), out);
  }

 private:
  void start(Cipher::Mode mode, db::EncryptionNonce& nonce, db::const_data_ptr_t key,
             std::string_view aad) {
    if (GetCipher() != db::EncryptionTypes::GCM) throw db::NotImplementedException("only GCM");
    mode_ = mode;
    cipher_ = std::make_unique<Cipher>(mode, view_of(key, metadata->GetKeyLen()),
                                       view_of(nonce.data(), nonce.size()), aad);
  }

  Cipher::Mode mode_ = Cipher::Mode::kEncrypt;
  std::unique_ptr<Cipher> cipher_;
};

class Ciphers : public db::EncryptionUtil {
 public:
  db::shared_ptr<db::EncryptionState> CreateEncryptionState(
      db::unique_ptr<db::EncryptionStateMetadata> metadata) const override {
    return db::make_shared_ptr<GcmState>(std::move(metadata));
  }
};

}  // namespace

void encrypt_spill_files(db::DatabaseInstance& database) {
  database.config.encryption_util = db::make_shared_ptr<Ciphers>();
  database.config.SetOptionByName("temp_file_encryption", db::Value::BOOLEAN(true));
}

}  // namespace nunatak
