// Tells a watch which of its new files their writers have finished.
#pragma once

#include <map>

#include "rows/load/sources/source.h"

namespace nunatak {

class Arrivals {
 public:
  void begin_look() { before_ = std::exchange(now_, {}); }

  // Where nothing says whether a file is open, it must be the same as at the last look.
  bool is_finished(const Source& source);

 private:
  // By key: a file's size, time and ETag.
  std::map<std::string, std::string> before_;
  std::map<std::string, std::string> now_;
};

}  // namespace nunatak
