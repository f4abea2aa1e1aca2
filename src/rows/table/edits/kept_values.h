// For a partial upsert: the values of the columns that its rows lack.
#pragma once

#include <mutex>

#include "kernel/manifest/context.h"
#include "kernel/types/fields.h"
#include "rows/spill/spool.h"

namespace nunatak {

class KeptValues {
 public:
  KeptValues(Context context, Fields columns);

  const Fields& columns() const { return columns_; }

  // `old` are rows of those columns, and `numbers` say which of the upsert's rows replaces each.
  // Any thread may call it.
  void add(const Batch& old, const std::vector<int64_t>& numbers);

  // Puts the columns after those of all the upsert's rows, in order. A row that replaces none takes
  // their write defaults. This object must outlive the result.
  BatchSource append_to(BatchSource rows) const;

 private:
  Context context_;
  Fields columns_;
  std::mutex mutex_;
  Spool old_;
};

}  // namespace nunatak
