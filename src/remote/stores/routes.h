// Which store, settings and connections serve a location.
#pragma once

#include <map>

#include "remote/stores/bucket.h"

namespace nunatak {

// Any thread may call any method. Those that take a location refuse schemes of no object store.
class Routes {
 public:
  Routes(const Properties& settings, std::shared_ptr<Runtime> runtime);

  void grant(const std::string& prefix, const Properties& settings, Lease::Renew refresh);

  struct Route {
    std::shared_ptr<ObjectStore> bucket;
    Object object;
  };
  Route to(const std::string& location);
  Properties settings_for(std::string_view location);
  int requests_at_once(std::string_view location) const;  // 0 for any other scheme.

 private:
  struct Grant {
    std::shared_ptr<Lease> lease;
    Properties lasting;  // Its settings but for the credentials: what the buckets were opened with.
    std::map<std::string, std::shared_ptr<ObjectStore>> buckets;  // By scheme and authority.
  };

  Grant& grant_for(std::string_view location);

  Properties usual_;
  std::shared_ptr<Runtime> runtime_;
  std::mutex mutex_;
  Grant ungranted_;
  std::map<std::string, Grant, std::less<>> grants_;
  std::map<std::string, Link> links_;  // Grants share connections, where their options agree.
};

}  // namespace nunatak
