// Cuts sorted runs into stretches of keys, each of which can be sorted by itself.
#pragma once

#include "rows/arrow/row_keys.h"

namespace nunatak {

class RunMerge {
 public:
  // It holds one batch of each run, and none may be empty.
  RunMerge(std::vector<BatchSource> runs, KeysOf keys_of);

  struct Stretch {
    std::vector<Batch> batches;  // Run by run. None at the end.
    int runs = 0;                // That have a part in it.
  };
  // The lowest rows that are left: about so many bytes, and up to a batch more of each run. Equal
  // keys go in the order of their runs.
  Stretch next(int64_t bytes);

 private:
  struct Cursor {
    BatchSource rest;
    Batch batch;  // Null at the end.
    int64_t at = 0;
    std::string last_key;
    std::vector<Batch> taken;
  };

  std::string key_at(const Batch& batch, int64_t row) const;
  void advance(Cursor& cursor) const;
  void take_up_to(Cursor& cursor, const std::string& bound, bool takes_equal) const;

  KeysOf keys_of_;
  std::vector<Cursor> cursors_;
};

}  // namespace nunatak
