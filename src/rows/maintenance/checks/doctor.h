// Tries a catalog and its storage as a user would, to tell what works before anything depends on
// it.
#pragma once

#include "nunatak/catalog.h"

namespace nunatak {

struct Trial {
  enum class Outcome { kWorks, kLimited, kFails, kSkipped };

  std::string name;
  Outcome outcome = Outcome::kWorks;
  std::string detail;
  std::string advice;  // Which setting may mend it.
};

// Changes nothing, unless `scratch` names a table. That must not exist, in a namespace that does,
// and is created, written and purged.
void diagnose(const Catalog& catalog, const std::string& scratch,
              const std::function<void(const Trial&)>& report);

}  // namespace nunatak
