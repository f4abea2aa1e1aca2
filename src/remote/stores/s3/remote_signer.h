// Remote signing: a REST catalog signs each request for S3, so that its clients need no keys.
#pragma once

#include "remote/stores/bucket.h"

namespace nunatak {

// It is set up by plain settings, which a catalog grants and a worker can be sent:
//   s3.signer.url             where to ask
//   s3.signer.header.NAME     sent there, such as the catalog's authorization
//   s3.signer.property.NAME   passed on in each request
//   s3.signer.ssl.*           as the catalog's own ssl.*
// Any thread may call it.
class RemoteSigner {
 public:
  // Whether the settings ask for it, and hold no keys that would serve instead.
  static bool is_chosen(const Properties& settings);

  RemoteSigner(const BucketSetup& setup, const Properties& settings);

  // A request may be signed again.
  void sign(HttpRequest& request, const std::string& region) const;

 private:
  HttpResponse ask(const HttpRequest& request, const std::string& region,
                   const Properties& settings) const;

  std::shared_ptr<Lease> lease_;
  Tuning tuning_;
  Link link_;
};

}  // namespace nunatak
