// Rows cross to and from Python as Arrow PyCapsules.
#pragma once

#include "apps/python/calls.h"
#include "nunatak/schema.h"
#include "rows/arrow/batch.h"

namespace nunatak::python {

// Rows that one reader may read, once. Copies share them.
class Stream {
 public:
  explicit Stream(ArrowStream rows);

  const arrow::Schema& schema() const;
  // Any number of these may ask for the schema. The first that asks for rows gets them all.
  ArrowStream reader() const;
  // The next rows for Python's own iteration; null at the end.
  Batch next() const;
  // At least so many rows from the start, if there are and no reader has begun. They stay to be
  // read.
  std::vector<Batch> peek(int64_t rows) const;
  int64_t rows_read() const;  // So far. It never waits.
  // Throws what ended a reader, since Arrow's interface carries only its message.
  void rethrow() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// As value.h has it, with every string as bytes.
nb::object to_python(const Value& value);
std::string schema_json(const Schema& schema);
Schema parse_schema(const std::string& json);

}  // namespace nunatak::python
