// Files as rows, by the rules of a load into a new table, for a query that names them.
#pragma once

#include "rows/load/reading.h"

namespace nunatak {

// False for Parquet, which DuckDB reads faster, unless it has dates of the old calendar.
bool is_read_as_loaded(const Context& context, const std::string& path);

class FileRows : public std::enable_shared_from_this<FileRows> {
 public:
  // `format` may be empty. A file that is larger than a sample is read once here, to be sure of its
  // types.
  FileRows(Context context, const std::string& path, const std::string& format);

  const Fields& fields() const { return target_.fields; }
  int64_t bytes() const { return sources_.bytes(); }

  const SourceList& sources() const { return sources_; }

  // Any thread may call it, any number of times.
  BatchSource read() const;

 private:
  Reading reading(const Target* target) const { return {context_, options_, notes_, target}; }

  Context context_;
  LoadOptions options_;
  mutable Notes notes_;
  SourceList sources_;
  Target target_;
};

}  // namespace nunatak
