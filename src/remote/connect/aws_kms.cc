// Master keys in AWS KMS, by the two calls and the settings that Java uses.

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws.h"
#include "remote/aws/aws_json.h"
#include "remote/connect/key_managers.h"
#include "remote/http/retry.h"
#include "remote/http/url.h"

namespace nunatak {
namespace {

class AwsKms : public KeyManager {
 public:
  AwsKms(const Properties& settings, std::shared_ptr<Runtime> runtime)
      : runtime_(std::move(runtime)),
        transport_(
            make_sigv4_transport(make_http_transport({.ca_file = aws_ca_file(settings)}, runtime_),
                                 settings, "kms", "kms", runtime_)),
        endpoint_(aws_endpoint(settings, "kms")),
        algorithm_(text_property(settings, "kms.encryption-algorithm-spec", "SYMMETRIC_DEFAULT")) {}

  std::string wrap(const std::string& key, const std::string& master_key_id) override {
    return call("Encrypt", master_key_id, "Plaintext", key, "CiphertextBlob");
  }

  std::string unwrap(const std::string& wrapped, const std::string& master_key_id) override {
    return call("Decrypt", master_key_id, "CiphertextBlob", wrapped, "Plaintext");
  }

 private:
  std::string call(const std::string& action, const std::string& master_key_id,
                   std::string_view given_name, const std::string& given,
                   std::string_view wanted_name) const {
    JsonWriter body;
    body.begin_object().member("KeyId", master_key_id).member("EncryptionAlgorithm", algorithm_);
    body.member(given_name, to_base64(given)).end_object();
    const HttpRequest request =
        aws_json_request(endpoint_(), "TrentService." + action, body.take());
    for (Retries retries(*runtime_);;) {
      const HttpResponse answer =
          with_retries(*runtime_, Repeat::kHarmless, [&] { return transport_->send(request); });
      if (answer.status == 200) return bytes_in(answer.body, wanted_name);
      const AwsRefusal refusal(answer);
      const bool passes = is_transient(answer.status);
      if (!passes && refusal.asks_to_wait() && retries.wait(answer)) continue;
      fail(passes || refusal.asks_to_wait() ? kIo : kDenied, "AWS KMS answered {} with {}", action,
           refusal.to_string());
    }
  }

  // The parser's message could quote the answer, which holds a key.
  static std::string bytes_in(const std::string& body, std::string_view name) {
    try {
      return from_base64(Json::parse(body)[name].string()).value();
    } catch (const std::exception&) {
      fail(kIo, "the answer of AWS KMS has no {}", name);
    }
  }

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<Transport> transport_;
  std::function<std::string()> endpoint_;
  std::string algorithm_;
};

}  // namespace

std::shared_ptr<KeyManager> make_aws_kms(const Properties& settings,
                                         std::shared_ptr<Runtime> runtime) {
  return std::make_shared<AwsKms>(settings, std::move(runtime));
}

}  // namespace nunatak
