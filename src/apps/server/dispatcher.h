// Takes each request through the checks, to its route, and into the logs.
#pragma once

#include <semaphore>

#include "apps/server/routes/routes.h"

namespace nunatak::server {

class Dispatcher {
 public:
  explicit Dispatcher(Service& service);

  HttpResponse answer(const Incoming& request);

 private:
  HttpResponse admit_and_run(const Route& route, Call& call);
  void audit(const Route& route, const Call& call, int status) const;

  Service& service_;
  std::counting_semaphore<> large_bodies_;
  std::counting_semaphore<> workers_;
};

}  // namespace nunatak::server
