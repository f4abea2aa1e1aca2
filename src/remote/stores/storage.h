// Local files and object stores, told apart by a location's scheme.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kernel/base/runtime.h"
#include "nunatak/file_io.h"

namespace nunatak {

class Storage : public FileIO {
 public:
  // Lays `settings`, such as vended credentials, over the usual ones for the paths below `prefix`.
  // The longest prefix wins, and one like "s3" stands for the whole scheme. `refresh` may be empty.
  // Any thread may call it, shortly before the credentials expire or once they are refused, and
  // what it gives is laid over `settings`. It is kept, so it should not own this Storage.
  virtual void grant(const std::string& prefix, Properties settings,
                     std::function<Properties()> refresh) = 0;
};

// Checks the settings. Credentials are looked for, and connections made, at first use.
std::shared_ptr<Storage> make_storage(const Properties& settings, std::shared_ptr<Runtime> runtime);

}  // namespace nunatak
